#include <fmt/core.h>

#include <iostream>
#include <sstream>

#include "cli/commands/commands.h"
#include "report/kinds.h"
#include "traces/suggestion.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

void WriteParagraph(std::string_view text) {
  constexpr std::size_t kWidth = 80;
  std::istringstream words{std::string(text)};
  std::string line;
  for (std::string word; words >> word; line += (line.empty() ? "" : " ") + word) {
    if (line.size() + word.size() >= kWidth) std::cout << '\n' << std::exchange(line, "");
  }
  std::cout << '\n' << line << '\n';
}

void Explain(sim::Kind kind) {
  const KindDescription& description = DescriptionOf(kind);
  std::cout << sim::Name(kind) << ": " << description.summary << '\n';
  WriteParagraph(description.meaning);
  std::cout << "\nFor example:\n";
  std::istringstream lines{std::string(description.example)};
  for (std::string line; std::getline(lines, line);) std::cout << "    " << line << '\n';
  WriteParagraph(description.cure);
}

ExitStatus ExplainCommand(const std::string& wanted) {
  const std::vector<std::string> names = KindNames();
  for (int number = 0; number < sim::kKindCount; ++number) {
    const auto kind = static_cast<sim::Kind>(number);
    if (wanted.empty())
      std::cout << fmt::format("{:20}{}\n", names[number], DescriptionOf(kind).summary);
    if (wanted != names[number]) continue;
    Explain(kind);
    return kExitClean;
  }
  if (wanted.empty()) return kExitClean;
  const std::string* closest = FindClosest(wanted, names);
  throw InputError(fmt::format(
      "'{}' is not a kind of finding; {}", wanted,
      closest != nullptr ? "did you mean '" + *closest + "'?" : "rmacheck explain lists them"));
}

}  // namespace

Command DeclareExplain() {
  Command command{"explain", "Say what a kind of finding means, or list the kinds",
                  "explain rma-race"};
  command.Add("KIND", &command.Bind(ExplainCommand), "The word in brackets after error or warning");
  return command;
}

}  // namespace rmacheck
