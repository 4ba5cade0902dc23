#include "traces/launcher/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "traces/binary/folder.h"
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
  return absolute;
}

std::vector<fs::path> ComplaintFiles(const fs::path& folder) {
  std::vector<fs::path> files = ListFolder(folder).other_files;
  std::erase_if(files, [](const fs::path& file) {
    std::error_code ignored;
    return !file.filename().string().starts_with("unrecorded-") ||
           !fs::is_regular_file(file, ignored);
  });
  return files;
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path)
    : path_(Create(path)), lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (lock_.get() < 0 || access(path_.c_str(), W_OK | X_OK) != 0)
    Refuse(path, std::strerror(errno));
  // A file system without locks is still used.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Refuse(path, "another rmacheck is recording there; choose another folder with -o");
  }
  const FolderContents contents = ListFolder(path_);
  if (!contents.other_files.empty()) {
    Refuse(path, "it holds " + contents.other_files.front().filename().string() +
                     ", which is not part of a trace; choose a new or empty folder with -o");
  }
  for (const fs::path& file : contents.trace_files) {
    if (unlink(file.c_str()) != 0) Refuse(path, std::strerror(errno));
  }
}

std::set<std::string> OutputFolder::TakeComplaints() const {
  std::set<std::string> complaints = ReadComplaints(path_);
  std::error_code ignored;
  for (const fs::path& file : ComplaintFiles(path_)) fs::remove(file, ignored);
  return complaints;
}

std::set<std::string> ReadComplaints(const fs::path& folder) {
  std::set<std::string> complaints;
  for (const fs::path& file : ComplaintFiles(folder)) {
    std::string text;
    std::getline(std::ifstream(file), text, '\0');
    text.erase(text.find_last_not_of(" \n") + 1);
    complaints.insert(text.empty() ? "an MPI process was not recorded" : text);
  }
  return complaints;
}

}  // namespace rmacheck
