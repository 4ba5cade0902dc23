// The folder that a job's ranks record into.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "traces/launcher/descriptor.h"

namespace rmacheck {

// While it lives, no other rmacheck can claim the folder.
class OutputFolder {
 public:
  // Creates the folder, or removes an earlier trace from it. Throws InputError, and leaves the
  // folder as it was, if it holds anything else or is in use.
  explicit OutputFolder(const std::filesystem::path& path);

  // Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // As ReadComplaints, and removes the files that hold them.
  [[nodiscard]] std::set<std::string> TakeComplaints() const;

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

// The reasons why MPI processes went unrecorded.
std::set<std::string> ReadComplaints(const std::filesystem::path& folder);

}  // namespace rmacheck
