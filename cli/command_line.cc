#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <string_view>

#include "traces/printable.h"
#include "traces/suggestion.h"
#include "traces/trace.h"
#include "traces/version.h"

namespace rmacheck {
namespace {

template <typename Value>
CLI::Option* AddTyped(CLI::App& parser, const Option& option, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return parser.add_flag(option.names, value, option.meaning);
  } else {
    CLI::Option* added = parser.add_option(option.names, value, option.meaning);
    if (std::is_same_v<Value, double>) added->check(CLI::Range(0.0, 1e9).description(""));
    if (std::is_same_v<Value, std::int64_t>)
      added->check(CLI::Range(option.traits.least, option.traits.most).description(""));
    return added->type_name(option.value_name);
  }
}

void AddOption(CLI::App& parser, const Option& option) {
  CLI::Option* added =
      std::visit([&](auto* value) { return AddTyped(parser, option, *value); }, option.target);
  const OptionTraits& traits = option.traits;
  added->group(traits.group)->required(traits.required);
  if (added->nonpositional()) added->allow_extra_args(false);
  if (traits.shows_default) added->capture_default_str();
  if (!traits.choices.empty()) added->check(CLI::IsMember(traits.choices));
  if (traits.needs != nullptr) added->needs(traits.needs);
  if (bool* given = traits.given) added->each([given](const std::string&) { *given = true; });
}

void RefuseMistyped(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  const auto refuse = [](const std::string& word, const std::vector<std::string>& known,
                         const std::string& what) {
    const std::string* closest = FindClosest(word, known);
    if (closest == nullptr || *closest == word) return;
    throw InputError("'" + word + "' is not " + what + "; did you mean '" + *closest + "'?");
  };
  if (words.empty()) return;
  std::vector<std::string> verbs = {"--help", "--version"};
  for (const Command& command : commands) {
    verbs.push_back(command.name);
    for (const std::string& word : words) {
      if (command.name != words[0] || !word.starts_with('-') || word.size() < 4) continue;
      refuse(word.substr(0, word.find('=')), LongOptionsOf(command), "an option of " + words[0]);
    }
  }
  refuse(words[0], verbs, "a command");
}

}  // namespace

std::vector<std::string> LongOptionsOf(const Command& command) {
  std::vector<std::string> names = {"--help"};
  for (const Option& option : command.options) {
    if (const std::size_t dashes = option.names.find("--"); dashes != std::string::npos)
      names.push_back(option.names.substr(dashes));
  }
  return names;
}

int RunCommandLine(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("Finds races and ownership errors in one-sided MPI and MPI-IO programs.",
               "rmacheck");
  app.require_subcommand(1)->footer(kStatuses);
  app.set_version_flag("--version", std::string("rmacheck ") + kRelease);
  const Command* chosen = nullptr;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.purpose);
    parser.footer("Example: rmacheck " + command.example)->callback([&] { chosen = &command; });
    for (const Option& option : command.options) AddOption(parser, option);
  }

  char** const end = argv + argc;
  const auto verb = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Command::name);
  const TrailingCommand trailing = verb != commands.end() ? verb->trailing : TrailingCommand();
  if (!trailing.after_dashes && argc > 2 && argv[2][0] != '-') {
    trailing.words->assign(argv + 2, end);
    return verb->run();
  }
  const bool wants_dashes = trailing.words != nullptr && trailing.after_dashes;
  char** const dashes = wants_dashes ? std::find(argv, end, std::string_view("--")) : end;
  if (dashes != end) trailing.words->assign(dashes + 1, end);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (chosen->trailing.words != nullptr && chosen->trailing.words->empty())
      throw CLI::RequiredError(chosen->trailing.description);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) RefuseMistyped(commands, {argv + std::min(argc, 1), dashes});
    if (argc == 1) std::cerr << app.help();
    if (wants_dashes && dashes == end && error.get_exit_code() != 0)
      std::cerr << "Put your command after --, as in: rmacheck "
                << (trailing.example != nullptr ? trailing.example : verb->example) << '\n';
    return app.exit(error) == 0 ? kExitClean : kExitBadInput;
  }
  return chosen->run();
}

int ReportingErrors(const std::function<int()>& run) {
  try {
    return run();
  } catch (const InputError& error) {
    std::cerr << "rmacheck: " + Printable(error.what()) + '\n';
    return kExitBadInput;
  } catch (const std::bad_alloc&) {
    std::cerr << "rmacheck: inconclusive: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "rmacheck: inconclusive: internal error: " << error.what() << '\n';
  }
  return kExitInconclusive;
}

}  // namespace rmacheck
