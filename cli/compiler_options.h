// What `rmacheck cc` adds to a compiler's command line.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace rmacheck {

struct CompilerCommand {
  std::vector<std::string> driver;  // the words that choose the compiler
  std::vector<std::string> openmp_libraries;
  bool has_input = false;
  bool links = true;
  bool has_debug_option = false;
  bool static_openmp = false;
};

struct Compiler {
  bool clang = false;  // or else GCC
  int version = 0;
  bool loads_plugin = false;
};

inline constexpr char kGccPlugin[] = "loop_ranges.so";

// These two throw InputError.
CompilerCommand ParseCompilerCommand(const std::vector<std::string>& words);
// From what `probe` printed.
Compiler IdentifyCompiler(const std::vector<std::string>& probe, const std::string& output);

// `companion` finds a file of the installation.
std::vector<std::string> InstrumentingOptions(
    const CompilerCommand& command, const Compiler& compiler,
    const std::function<std::filesystem::path(const std::string&)>& companion);

}  // namespace rmacheck
