// A command and its options, as data. Only command_line.cc sees the parser, which compiles slowly.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace rmacheck {

enum ExitStatus : int {
  kExitClean = 0,
  kExitFindings = 1,
  kExitBadInput = 2,
  kExitInconclusive = 3,
};

struct OptionTraits {
  bool required = false;
  bool shows_default = false;
  std::int64_t least = 1;                     // of a signed integer
  std::int64_t most = std::int64_t{1} << 40;  // this leaves room for arithmetic
  std::vector<std::string> choices;
  const char* needs = nullptr;  // an earlier option
  const char* group = "Options";
  bool* given = nullptr;  // set if the option is used
};

struct Option {
  // A bool is a flag, and a double is in seconds.
  using Target = std::variant<bool*, std::int64_t*, std::uint64_t*, double*, std::string*,
                              std::vector<std::string>*>;

  std::string names;
  std::string value_name;
  Target target;
  const char* meaning;
  OptionTraits traits;
};

// The user's own command at the end of the line, which the parser must not interpret.
struct TrailingCommand {
  std::vector<std::string>* words = nullptr;  // null if none is taken
  const char* example = nullptr;  // shown if "--" is missing; null for the command's own
  bool after_dashes = true;       // or else right after the verb
  const char* description = "A command after --";
};

struct Command {
  // Makes `function` the command's work, and returns the options that it will be given.
  template <typename Options>
  auto& Bind(ExitStatus (*function)(Options&)) {
    const auto values = std::make_shared<std::remove_const_t<Options>>();
    run = [function, values] { return function(*values); };
    return *values;
  }

  // `syntax` is such as "--strict", "-o,--output DIR" or, for a positional argument, "TRACE".
  void Add(const std::string& syntax, Option::Target target, const char* meaning,
           OptionTraits traits = {}) {
    const std::size_t space = syntax.find(' ');
    options.push_back({syntax.substr(0, space),
                       space == syntax.npos ? "" : syntax.substr(space + 1), target, meaning,
                       std::move(traits)});
  }

  std::string name;
  std::string purpose;
  std::string example;
  std::vector<Option> options;
  TrailingCommand trailing;
  std::function<ExitStatus()> run;  // throws InputError for bad input
};

}  // namespace rmacheck
