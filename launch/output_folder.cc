#include "launch/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

#include "launch/folder_notes.h"
#include "traces/binary/folder.h"
#include "traces/binary/rank_list.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Refuse(const fs::path& folder, const std::string& cause) {
  throw InputError("cannot record into " + folder.string() + ": " + cause);
}

fs::path Create(const fs::path& path) {
  std::error_code error;
  const bool created = fs::create_directories(path, error);
  if (error) Refuse(path, error.message());
  // A trace may hold the program's data. Some file systems have no permissions to set.
  if (created)
    fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                    error);
  fs::path absolute = fs::canonical(path, error);
  if (error) Refuse(path, error.message());
  if (access(absolute.c_str(), W_OK | X_OK) != 0) Refuse(path, std::strerror(errno));
  return absolute;
}

[[noreturn]] void RefuseForeign(const fs::path& folder, const fs::path& entry) {
  Refuse(folder, "it holds " + entry.filename().string() +
                     ", which is not part of a trace; choose a new or empty folder with -o");
}

// A job's folder is named by its number or its stamp.
bool IsNamedAsJob(const std::string& name) {
  const std::string_view prefix = kJobFolderPrefix;
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of(
             name.size() == prefix.size() + kStampLength ? "0123456789abcdef" : "0123456789",
             prefix.size()) == std::string::npos;
}

// In an order in which they can be removed. `shown` is the folder as the user has named it.
void ListTraceFiles(const fs::path& folder, const fs::path& shown, std::vector<fs::path>& files) {
  const FolderContents contents = ListFolder(folder);
  const std::vector<fs::path> jobs = ListJobFolders(folder);
  files.insert(files.end(), contents.trace_files.begin(), contents.trace_files.end());
  for (const fs::path& entry : contents.other_files) {
    if (std::ranges::find(jobs, entry) != jobs.end() && IsNamedAsJob(entry.filename())) {
      ListTraceFiles(entry, shown / entry.filename(), files);
    } else if (!IsNote(entry)) {
      RefuseForeign(shown, entry);
    }
    files.push_back(entry);
  }
}

// Only on this host can a claim be known to have outlived its process.
void Claim(const fs::path& note, const fs::path& shown) {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  std::string holders_host;
  pid_t holder = 0;
  if (std::ifstream(note) >> holder >> holders_host && holders_host == host && holder > 0 &&
      kill(holder, 0) != 0 && errno == ESRCH) {
    unlink(note.c_str());
  }
  const Descriptor file(open(note.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0) {
    Refuse(shown, errno != EEXIST ? std::strerror(errno)
                                  : "another rmacheck has claimed it; choose another folder with "
                                    "-o, or if that one has ended, remove " +
                                        note.string());
  }
  dprintf(file.get(), "%d %s\n", getpid(), host);
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path)
    : path_(Create(path)), lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (lock_.get() < 0) Refuse(path, std::strerror(errno));
  const bool locked = flock(lock_.get(), LOCK_EX | LOCK_NB) == 0;
  if (!locked && errno == EWOULDBLOCK)
    Refuse(path, "another rmacheck is recording there; choose another folder with -o");
  std::vector<fs::path> files;
  ListTraceFiles(path_, path, files);
  if (!locked) Claim(claim_ = NotePath(path_, kClaimNote), path);
  for (const fs::path& file : files) {
    if (file != claim_ && std::remove(file.c_str()) != 0 && errno != ENOENT)
      Refuse(path, std::strerror(errno));
  }
}

OutputFolder::~OutputFolder() {
  if (!claim_.empty()) unlink(claim_.c_str());
}

fs::path JoinOutputFolder(const fs::path& path) {
  // Every rank does this, so it opens no file and reads only so many names.
  constexpr int kMostNames = 256;
  fs::path folder = Create(path);
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  for (int seen = 0; !error && entry != end(entry) && seen < kMostNames; ++seen) {
    const std::string name = entry->path().filename();
    if (!binary::RankOfFile(name) && name != binary::kManifestName && !IsNote(name) &&
        !IsNamedAsJob(name))
      RefuseForeign(path, name);
    entry.increment(error);
  }
  return folder;
}

}  // namespace rmacheck
