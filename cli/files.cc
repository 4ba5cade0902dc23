#include "cli/files.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Fail(const fs::path& path, int error) {
  throw InputError(path.string() + ": cannot be written: " + std::strerror(error));
}

// Such as /dev/stdout, a pipe or a link, which renaming would replace.
bool IsSpecial(const fs::path& path) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path, missing);
  return fs::exists(status) && !fs::is_regular_file(status);
}

// Returns 0, or the error.
int Write(const fs::path& path, std::string_view contents, int flags, mode_t mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
  if (descriptor < 0) return errno;
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written >= 0) contents.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

}  // namespace

bool IsModel(const fs::path& path) { return strcasecmp(path.extension().c_str(), ".rma") == 0; }

std::string ReadWholeFile(const fs::path& path, std::size_t most_bytes) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  int error = descriptor < 0 ? errno : 0;
  std::string text;
  for (char block[1 << 14]; error == 0 && text.size() <= most_bytes;) {
    const ssize_t size = read(descriptor, block, sizeof block);
    if (size == 0) break;
    if (size > 0) text.append(block, size);
    if (size < 0 && errno != EINTR) error = errno;
  }
  if (descriptor >= 0) close(descriptor);
  if (text.size() > most_bytes) {
    throw InputError(path.string() + ": the file is larger than the limit of " +
                     std::to_string(most_bytes >> 20) + " MiB");
  }
  if (error != 0) throw InputError("cannot read " + path.string() + ": " + std::strerror(error));
  return text;
}

void CreateFolder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw InputError(path.string() + ": " + error.message());
}

void ClearForWriting(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing)) Fail(path, EISDIR);
  if (IsSpecial(path)) return;
  WriteWholeFile(path, "");
  fs::remove(path, missing);
}

void WriteWholeFile(const fs::path& path, std::string_view contents, bool owner_only) {
  const mode_t mode = owner_only ? 0600 : 0666;
  if (IsSpecial(path)) {
    if (const int error = Write(path, contents, O_TRUNC, mode)) Fail(path, error);
    return;
  }
  const fs::path draft = path.string() + "." + std::to_string(getpid()) + ".part";
  int error = Write(draft, contents, O_EXCL, mode);
  if (error == 0 && rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  Fail(path, error);
}

}  // namespace rmacheck
