#include "cli/files/files.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <optional>

#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Fail(const fs::path& path, int error) {
  throw InputError(path.string() + ": cannot be written: " + std::strerror(error));
}

constexpr int kMostLinks = 40;

// The number of the open file that this entry of /proc/self/fd stands for.
std::optional<int> DescriptorAt(const fs::path& entry) {
  std::error_code unrelated;
  if (!fs::equivalent(entry.parent_path(), "/proc/self/fd", unrelated)) return std::nullopt;
  const std::string name = entry.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

// Follows the links of the last part, as far as an open file's entry.
fs::path FollowLinks(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMostLinks && !DescriptorAt(path) && fs::is_symlink(path, error);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

fs::path DraftOf(const fs::path& file) {
  return file.string() + "." + std::to_string(getpid()) + ".part";
}

// Closes the file too. Returns 0, or the error.
int WriteAndClose(int descriptor, std::string_view contents) {
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written >= 0) contents.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

// To open /dev/stdout again would write over what a file behind it holds.
int OpenStream(const fs::path& path) {
  const std::optional<int> descriptor = DescriptorAt(FollowLinks(path));
  return descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0)
                    : open(path.c_str(), O_WRONLY | O_CLOEXEC);
}

int CreateDraft(const fs::path& draft, bool owner_only) {
  return open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only ? 0600 : 0666);
}

}  // namespace

bool IsModel(const fs::path& path) { return strcasecmp(path.extension().c_str(), ".rma") == 0; }

bool IsStream(const fs::path& path) {
  std::error_code missing;
  return DescriptorAt(FollowLinks(path)) || fs::is_fifo(path, missing) ||
         fs::is_character_file(path, missing);
}

fs::path Resolve(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(FollowLinks(path), error), error);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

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

void RequireWritable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) Fail(path, EISDIR);
  const fs::path file = FollowLinks(path);
  if (const std::optional<int> descriptor = DescriptorAt(file)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) Fail(path, EBADF);
  } else if (fs::is_symlink(file, error)) {
    Fail(path, ELOOP);
  } else if (!IsStream(file)) {
    const int draft = CreateDraft(DraftOf(file), /*owner_only=*/true);
    if (draft < 0) Fail(path, errno);
    close(draft);
    unlink(DraftOf(file).c_str());
  }
}

void WriteWholeFile(const fs::path& path, std::string_view contents, bool owner_only) {
  const bool is_stream = IsStream(path);
  const fs::path file = FollowLinks(path);
  const fs::path draft = DraftOf(file);
  const int descriptor = is_stream ? OpenStream(path) : CreateDraft(draft, owner_only);
  if (descriptor < 0) Fail(path, errno);
  int error = WriteAndClose(descriptor, contents);
  if (!is_stream && error == 0 && rename(draft.c_str(), file.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (!is_stream) unlink(draft.c_str());
  Fail(path, error);
}

Descriptor ClaimOutput(std::string& folder, bool chosen) {
  const std::string wanted = folder;
  for (int number = 2;; folder = wanted + '.' + std::to_string(number++)) {
    CreateFolder(folder);
    Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // Without locks, the trace's folder is still claimed while it is recorded.
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
      if (folder != wanted)
        std::cerr << "rmacheck: " + wanted + " is in use, so this run uses " + folder + '\n';
      return lock;
    }
    if (chosen) throw InputError(folder + ": another rmacheck is using it; choose another with -o");
  }
}

ScratchFolder::ScratchFolder(const fs::path& parent, const std::string& prefix) {
  CreateFolder(parent);
  std::string name = Resolve(parent) / (prefix + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw InputError("cannot write in " + parent.string() + ": " + std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

}  // namespace rmacheck
