// Runs the user's compiler. These throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rmacheck {

struct Compiler {
  bool clang = false;  // or else GCC
  int version = 0;
  bool loads_plugin = false;
};

inline constexpr char kGccPlugin[] = "loop_ranges.so";

struct Answer {
  std::string output;
  bool succeeded = false;
};

// One of the installation's files that `rmacheck cc` gives to compilers.
std::filesystem::path FindInstrumentFile(const std::string& name);

Compiler ProbeCompiler(const std::vector<std::string>& driver);

// Replaces this process.
[[noreturn]] void Become(std::vector<std::string> command);

}  // namespace rmacheck
