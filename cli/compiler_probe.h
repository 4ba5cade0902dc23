// Runs the user's compiler. These throw InputError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/compiler_options.h"

namespace rmacheck {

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
