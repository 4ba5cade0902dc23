// The files that a command is given to read or to run. No output may take the place of one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rmacheck {

struct Inputs {
  // Whether it is one of them, under any name.
  [[nodiscard]] bool Contains(const std::filesystem::path& file) const;

  // Both throw InputError if writing there would change an input.
  void RequireOutsideFile(const std::filesystem::path& file) const;
  void RequireOutsideTrace(const std::filesystem::path& folder) const;

  std::string subject;  // the trace, witness or model that the command works on
  std::vector<std::string> other_traces;
  std::vector<std::string> other_files;
  std::vector<std::string> launcher;  // any word that names a file counts
};

}  // namespace rmacheck
