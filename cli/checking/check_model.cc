#include "cli/checking/check_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <map>
#include <set>

#include "checker/causes/model_causes.h"
#include "checker/deadline.h"
#include "checker/systems/model/check_model.h"
#include "checker/systems/model/read_input.h"
#include "cli/checking/progress.h"
#include "cli/files/files.h"
#include "models/compiler/compile.h"
#include "report/report.h"
#include "traces/open_trace.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

using Definitions = std::map<std::string, std::int64_t>;

constexpr std::size_t kMostCombinations = 100'000;
constexpr std::size_t kLargestModel = 16 << 20;
constexpr std::int64_t kMegabyte = 1'000'000;

explore::Options SearchOptions(const ModelOptions& options, bool strict, const Deadline& deadline) {
  return {.partial_order = !options.no_reduction,
          .symmetry = !options.no_symmetry,
          .caching = !options.stateless,
          .fair = options.fair,
          .strict = strict,
          .random_runs = options.random_runs,
          .seed = options.seed,
          .timeout_seconds = deadline.Remaining(),
          .most_bytes = options.megabytes * kMegabyte};
}

Result CheckOnce(const model::Program& program, explore::Options options) {
  Progress line;
  options.show_progress = [&](const explore::Progress& progress) {
    if (progress.seconds < 1) return;
    line.Show(fmt::format("rmacheck: {} states, {} moves, {} MB, {:.0f} s", progress.states,
                          progress.moves, progress.bytes / kMegabyte, progress.seconds));
  };
  return explore::CheckModel(program, options);
}

[[noreturn]] void RefuseDefinition(const std::string& argument, const std::string& cause) {
  throw InputError("-D " + argument + ": " + cause);
}

std::int64_t Number(const std::string& argument, std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  const bool hex = text.starts_with("0x");
  std::int64_t number = 0;
  const auto [end, error] =
      std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
  if (error == std::errc() && end == text.end()) return number;
  RefuseDefinition(argument, "'" + std::string(text) +
                                 "' is not an integer; write NAME=3, NAME=2..6 or NAME=2,4,8");
}

// A sweep has both of its ends.
std::set<std::int64_t> Values(const std::string& argument, std::string_view text) {
  std::set<std::int64_t> values;
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    const std::string_view item = text.substr(0, comma);
    const std::size_t dots = item.find("..");
    const std::int64_t first = Number(argument, item.substr(0, dots));
    const std::int64_t last =
        dots == item.npos
            ? first
            : Number(argument, item.substr(dots + (item.substr(dots).starts_with("..=") ? 3 : 2)));
    if (last < first) RefuseDefinition(argument, "the range is empty");
    for (std::int64_t value = last; values.insert(value), value > first; --value) {
      if (values.size() > kMostCombinations)
        RefuseDefinition(argument, "these are too many values");
    }
  }
  return values;
}

// Every combination of the values that -D gives, smallest first.
std::vector<Definitions> ExpandDefinitions(const std::vector<std::string>& arguments) {
  // Each with how far its values lie from their least.
  std::vector<std::pair<std::size_t, Definitions>> combinations(1);
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    if (name.empty()) RefuseDefinition(argument, "write NAME=VALUE");
    if (combinations[0].second.contains(name)) RefuseDefinition(argument, name + " is given twice");
    const std::set<std::int64_t> values =
        equals == std::string::npos
            ? std::set<std::int64_t>{1}
            : Values(argument, std::string_view(argument).substr(equals + 1));
    if (combinations.size() * values.size() > kMostCombinations)
      RefuseDefinition(argument, "these are too many values");
    for (auto [distance, definitions] : std::exchange(combinations, {})) {
      for (const std::int64_t value : values) {
        definitions[name] = value;
        combinations.emplace_back(distance++, definitions);
      }
    }
  }
  std::ranges::stable_sort(combinations, {}, &decltype(combinations)::value_type::first);
  std::vector<Definitions> all;
  all.reserve(combinations.size());
  for (auto& [distance, definitions] : combinations) all.push_back(std::move(definitions));
  return all;
}

// In a sweep, an error may be one of only some values.
model::Program CompileInSweep(const model::Source& source, const Definitions& definitions,
                              const std::shared_ptr<const model::Input>& input) {
  try {
    return model::Compile(source, definitions, input);
  } catch (const model::ModelError& error) {
    std::string message = std::string(error.what()) + "\n      = note: the sweep had come to";
    for (const auto& [name, value] : definitions) message += fmt::format(" -D {}={}", name, value);
    throw model::ModelError(message);
  }
}

}  // namespace

void AddModelOptions(Command& command, ModelOptions& options) {
  const auto add = [&](const char* syntax, Option::Target target, const char* meaning) {
    command.Add(syntax, target, meaning,
                {.group = "Options for models", .given = &options.has_model_option});
  };
  add("-D NAME=VALUE", &options.definitions,
      "Set a parameter; 2..6 or 2,4,8 tries each value in turn");
  add("--input TRACE", &options.model_input, "A recorded run for the model to read");
  add("--memory MB", &options.megabytes, "Stop at this resident size, as inconclusive");
  add("--random RUNS", &options.random_runs, "Hunt with this many random runs, and prove nothing");
  add("--seed N", &options.seed, "For --random");
  add("--fair", &options.fair, "Also look for starvation and livelock on fair schedules");
  add("--stateless", &options.stateless, "Store no states, and count the runs that differ");
  add("--no-symmetry", &options.no_symmetry, "Tell all ranks and threads apart");
  add("--no-reduction", &options.no_reduction, "Interleave every call, load and store");
}

ExitStatus CheckModelFile(const std::string& path, const ModelOptions& options,
                          double timeout_seconds, const Reporter& reporter) {
  const Deadline deadline(timeout_seconds);
  const std::vector<Definitions> combinations = ExpandDefinitions(options.definitions);
  const model::Source source(path, ReadWholeFile(path, kLargestModel));
  std::shared_ptr<const model::Input> input;
  if (!options.model_input.empty()) {
    input = std::make_shared<const model::Input>(model::ReadInput(
        *View(*OpenTrace(options.model_input), Layer::kCalls), options.model_input));
  }
  std::vector<std::pair<std::string, std::string>> sweep;
  std::vector<Gap> obstacles;
  for (std::size_t next = 0;;) {
    const model::Program program = combinations.size() > 1
                                       ? CompileInSweep(source, combinations[next], input)
                                       : model::Compile(source, combinations[next], input);
    ++next;
    if (input && !program.reads_input) {
      throw InputError(path + ": --input is given, but the model never reads `input`");
    }
    Result result = CheckOnce(program, SearchOptions(options, reporter.strict(), deadline));
    const Verdict verdict = result.verdict(reporter.strict());
    if (combinations.size() > 1) sweep.emplace_back(result.model->parameters, Name(verdict));
    const bool last = next == combinations.size();
    if (!last && verdict != Verdict::kFindings && !deadline.Passed()) {
      for (const Gap& gap : result.gaps) {
        if (gap.fatal)
          obstacles.push_back({.what = result.model->parameters + ": " + gap.what, .fatal = true});
      }
      continue;
    }
    if (!last && verdict != Verdict::kFindings) {
      obstacles.push_back(
          {.what = "the time limit ran out before the rest of the sweep", .fatal = true});
    }
    const auto compile = [&](const model::Source& repaired) {
      return model::Compile(repaired, combinations[next - 1], input);
    };
    causes::FindCausesInModel(source, program, compile,
                              SearchOptions(options, reporter.strict(), deadline), result);
    result.gaps.insert(result.gaps.begin(), obstacles.begin(), obstacles.end());
    result.model->sweep = std::move(sweep);
    return reporter.Conclude(program.info, std::move(result), true, std::cout);
  }
}

}  // namespace rmacheck
