// The files that a command is given to read or to run. No output may take the place of one.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/commands.h"

namespace rmacheck {

class Inputs {
 public:
  // Any word of the command after "--" that names a file counts as an input.
  explicit Inputs(const Options& options);

  // Whether it is one of them, under any name.
  [[nodiscard]] bool Contains(const std::filesystem::path& file) const;

  // Both throw InputError if writing there would change an input.
  void RequireOutsideFile(const std::filesystem::path& file) const;
  void RequireOutsideTrace(const std::filesystem::path& folder) const;

 private:
  std::vector<std::filesystem::path> files_;
  std::vector<std::filesystem::path> trace_folders_;
};

}  // namespace rmacheck
