#include "cli/compiler_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <string_view>

#include "recorder/instrument/hooks.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

using Words = std::vector<std::string>;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool TakesOperand(std::string_view option) {
  return IsOneOf(option, {"-o",
                          "-x",
                          "-I",
                          "-L",
                          "-D",
                          "-U",
                          "-J",
                          "-B",
                          "-MF",
                          "-MT",
                          "-MQ",
                          "-include",
                          "-isystem",
                          "-idirafter",
                          "-iquote",
                          "-Xlinker",
                          "-Xclang",
                          "-Xassembler",
                          "-Xpreprocessor",
                          "-mllvm",
                          "-target",
                          "--param"});
}

bool IsOpenMpLibrary(const std::string& word) {
  const std::string name = std::filesystem::path(word).filename();
  return IsOneOf(word, {"-lgomp", "-lomp", "-liomp5"}) || name.starts_with("libgomp.") ||
         name.starts_with("libomp.") || name.starts_with("libiomp5.");
}

void Notice(const std::string& word, CompilerCommand& command) {
  if (word.starts_with("-fsanitize=") && word.find("undefined") == std::string::npos) {
    throw InputError(word +
                     ": rmacheck cc uses the compiler's hooks for sanitizers itself; build "
                     "with one or the other");
  }
  command.has_input |= word == "-" || !word.starts_with('-');
  command.has_debug_option |= word.starts_with("-g");
  if (IsOneOf(word, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"})) command.links = false;
  if (IsOpenMpLibrary(word)) command.openmp_libraries.push_back(word);
  command.static_openmp |= word == "-static" || (IsOpenMpLibrary(word) && word.ends_with(".a"));
}

// Build tools pass long command lines as @FILE.
Words Expanded(Words::const_iterator word, Words::const_iterator end) {
  Words words;
  for (; word != end; ++word) {
    std::ifstream file(word->starts_with('@') ? word->substr(1) : "");
    if (!file) words.push_back(*word);
    for (std::string inner; file >> std::quoted(inner);) words.push_back(inner);
  }
  return words;
}

void AddGccOptions(int version, const std::filesystem::path& specs, Words& options) {
  // The specs turn the sanitizer on behind the driver's back, so that it does not link its runtime.
  // They also keep memcpy a call, as GCC does not instrument what it expands that to.
  options.push_back("-specs=" + specs.string());
  // Code that stands for two places of the source has the line of one, or of neither.
  options.insert(options.end(), {"-fno-crossjumping", "-fno-tree-tail-merge", "-fno-code-hoisting",
                                 "-fno-ipa-icf"});
  // A function's variables end only if it stays a function. Those declared inline need not.
  options.insert(options.end(), {"-fno-inline-functions", "-fno-inline-small-functions",
                                 "-fno-inline-functions-called-once"});
  // Two variables at one address would look like one.
  options.emplace_back("-fstack-reuse=none");
  if (version >= 11)
    options.insert(options.end(), {"--param=tsan-distinguish-volatile=1", "-Wno-tsan"});
  // It tells the bytes of a stack buffer that were never written.
  if (version >= 12) options.emplace_back("-ftrivial-auto-var-init=pattern");
}

void AddClangOptions(int version, Words& options) {
  // Vectors of over 16 bytes would go unreported.
  options.insert(options.end(),
                 {"-Qunused-arguments", "-fsanitize=thread", "-fno-sanitize-link-runtime",
                  "-fno-vectorize", "-fno-slp-vectorize"});
  options.insert(options.end(), {"-finline-hint-functions", "-fno-builtin-memcmp"});
  if (version < 12) return;
  options.insert(options.end(), {"-mllvm", "-no-stack-coloring"});
  options.insert(options.end(), {"-mllvm", "-tsan-distinguish-volatile", "-mllvm",
                                 "-tsan-instrument-read-before-write"});
  // Code that stands for two places of the source has the line of neither.
  for (const char* merging : {"-enable-tail-merge=false", "-simplifycfg-sink-common=false",
                              "-simplifycfg-hoist-common=false"})
    options.insert(options.end(), {"-mllvm", merging});
}

void AddLinkOptions(const CompilerCommand& command, const std::filesystem::path& runtime,
                    Words& options) {
  // Static libraries that come later may need the wrappers too.
  std::string wraps = "-Wl,-u,__tsan_init,-u,__wrap_strlen";
  for (const char* name : {"memcpy", "memmove", "memset"})
    wraps += fmt::format(",--wrap={0},--wrap=__{0}_chk", name);
  for (const char* name : {"bzero", "memcmp", "strlen", "strcpy", "strncpy", "fread", "fwrite",
                           "read", "pread", "pread64", "write", "pwrite", "pwrite64"})
    wraps += fmt::format(",--wrap={}", name);
#define WRAP(name, role) ",--wrap=" #name
  if (!command.static_openmp) wraps += RMACHECK_OPENMP_FUNCTIONS(WRAP);
#undef WRAP
  options.insert(options.end(), {wraps, "-Xlinker", runtime.string(), "-ldl"});
  // Only the wrappers refer to it now, so the linker may have passed it over.
  for (const std::string& library : command.openmp_libraries)
    options.insert(options.end(), {"-Xlinker", library});
}

}  // namespace

CompilerCommand ParseCompilerCommand(const Words& words) {
  CompilerCommand command;
  auto first = words.begin();
  const auto is_launcher = [](const std::string& word) {
    return IsOneOf(std::filesystem::path(word).filename().native(),
                   {"ccache", "sccache", "distcc", "env"}) ||
           word.find('=') != std::string::npos;
  };
  while (first + 1 != words.end() && is_launcher(*first)) ++first;
  command.driver.assign(words.begin(), ++first);
  const Words rest = Expanded(first, words.end());
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    // MPICH's wrappers take these.
    if (IsOneOf(word->substr(0, word->find('=')), {"-cc", "-cxx", "-fc", "-f77", "-f90"}))
      command.driver.push_back(*word);
    Notice(*word, command);
    if (TakesOperand(*word) && word + 1 != rest.end()) ++word;
  }
  return command;
}

Compiler IdentifyCompiler(const Words& probe, const std::string& output) {
  const std::string first_line = output.substr(0, output.find('\n'));
  Compiler compiler{.clang = first_line.find("clang") != std::string::npos};
  if (!compiler.clang && output.find("Free Software Foundation") == std::string::npos) {
    throw InputError(fmt::format("rmacheck cc needs GCC, gfortran or Clang, but `{}` says {}",
                                 fmt::join(probe, " "),
                                 first_line.empty() ? "nothing" : "'" + first_line + "'"));
  }
  // GCC gives its packager's words in brackets before the version.
  std::istringstream words(first_line.substr(compiler.clang ? 0 : first_line.find(')') + 1));
  for (std::string word; words >> word;) {
    if (int minor = 0; std::sscanf(word.c_str(), "%d.%d", &compiler.version, &minor) == 2) break;
  }
  return compiler;
}

Words InstrumentingOptions(
    const CompilerCommand& command, const Compiler& compiler,
    const std::function<std::filesystem::path(const std::string&)>& companion) {
  // Link-time optimisation would put off the instrumenting to a step that lacks these options.
  Words options = {"-fno-lto", "-idirafter", companion("rmacheck.h").parent_path()};
  if (!command.has_debug_option) options.emplace_back("-g");
  if (compiler.clang) {
    AddClangOptions(compiler.version, options);
  } else {
    AddGccOptions(compiler.version, companion("gcc.specs"), options);
    if (compiler.loads_plugin) options.push_back("-fplugin=" + companion(kGccPlugin).string());
  }
  if (command.links) AddLinkOptions(command, companion("librmacheck_cc.a"), options);
  return options;
}

}  // namespace rmacheck
