// The folder that a job's ranks record into.
#pragma once

#include <filesystem>

#include <vector>
#include "launch/descriptor.h"

namespace rmacheck {

// While it lives, no other rmacheck can claim the folder.
class OutputFolder {
 public:
  // Creates the folder, or removes an earlier trace from it. Throws InputError, and leaves the
  // folder as it was, if it holds anything else or is in use.
  explicit OutputFolder(const std::filesystem::path& path);
  OutputFolder(const OutputFolder&) = delete;
  ~OutputFolder();

  // Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // False if the file system refuses locks, so that a note claims the folder.
  [[nodiscard]] bool is_locked() const { return claim_.empty(); }

 private:
  std::filesystem::path path_;
  Descriptor lock_;
  std::filesystem::path claim_;
};

// For a rank whose job's OutputFolder is held by another. It creates the folder, or refuses it as
// that one will, and returns its absolute path.
std::filesystem::path JoinOutputFolder(const std::filesystem::path& path);

// Leaves one job in the folder itself, or several in job-1, job-2 and so on, in the order of their
// starts. Returns the folder of each. Throws InputError.
std::vector<std::filesystem::path> ArrangeJobs(const std::filesystem::path& folder);

}  // namespace rmacheck
