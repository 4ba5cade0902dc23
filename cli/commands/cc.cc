// Runs a compiler with the options that make the program report its loads and stores.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <string_view>

#include "cli/commands/commands.h"
#include "cli/recording/compiler_probe.h"
#include "recorder/instrument/hooks.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

using Words = std::vector<std::string>;

struct CompilerCommand {
  std::vector<std::string> driver;  // the words that choose the compiler
  std::vector<std::string> openmp_libraries;
  bool has_input = false;
  bool links = true;
  bool has_debug_option = false;
  bool static_openmp = false;
};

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
#ifdef __x86_64__
  // Its debug information misplaces variables while a call's arguments are pushed.
  options.insert(options.end(), {"-mllvm", "-no-x86-call-frame-opt"});
#endif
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

Words InstrumentingOptions(const CompilerCommand& command, const Compiler& compiler) {
  // Link-time optimisation would put off the instrumenting to a step that lacks these options.
  Words options = {"-fno-lto", "-idirafter", FindInstrumentFile("rmacheck.h").parent_path()};
  if (!command.has_debug_option) options.emplace_back("-g");
  if (compiler.clang) {
    AddClangOptions(compiler.version, options);
  } else {
    AddGccOptions(compiler.version, FindInstrumentFile("gcc.specs"), options);
    if (compiler.loads_plugin)
      options.push_back("-fplugin=" + FindInstrumentFile(kGccPlugin).string());
  }
  if (command.links) AddLinkOptions(command, FindInstrumentFile("librmacheck_cc.a"), options);
  return options;
}

// Becomes the compiler, and so returns only by throwing.
ExitStatus CcCommand(std::vector<std::string>& command) {
  if (const CompilerCommand parsed = ParseCompilerCommand(command); parsed.has_input) {
    const Compiler compiler = ProbeCompiler(parsed.driver);
    for (std::string& option : InstrumentingOptions(parsed, compiler))
      command.push_back(std::move(option));
  }
  Become(std::move(command));
}

}  // namespace

Command DeclareCc() {
  Command command{"cc", "Run the compiler that follows, so that loads and stores are recorded too",
                  "cc mpicc -g -O2 app.c -o app"};
  command.trailing = {.words = &command.Bind(CcCommand),
                      .after_dashes = false,
                      .description = "A compiler, as in: rmacheck cc mpicc app.c,"};
  return command;
}

}  // namespace rmacheck
