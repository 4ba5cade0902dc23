#include "checker/systems/model/check_model.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "checker/deadline.h"
#include "checker/systems/model/read_input.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/progress.h"
#include "cli/sweep.h"
#include "cli/verdict.h"
#include "models/compiler/compile.h"
#include "report/report.h"
#include "traces/open_trace.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

constexpr std::size_t kLargestModel = 16 << 20;
constexpr std::int64_t kMegabyte = 1'000'000;
constexpr double kLeastTimeout = 1e-6;

Result CheckOnce(const model::Program& program, const Options& options, double seconds_spent) {
  Progress line;
  return explore::CheckModel(
      program,
      {.partial_order = !options.no_reduction,
       .symmetry = !options.no_symmetry,
       .caching = !options.stateless,
       .strict = options.strict,
       .random_runs = options.random_runs,
       .seed = options.seed,
       .timeout_seconds = options.timeout_seconds > 0
                              ? std::max(options.timeout_seconds - seconds_spent, kLeastTimeout)
                              : 0,
       .most_bytes = options.megabytes * kMegabyte,
       .show_progress = [&](const explore::Progress& progress) {
         if (progress.seconds < 1) return;
         line.Show(fmt::format("rmacheck: {} states, {} moves, {} MB, {:.0f} s", progress.states,
                               progress.moves, progress.bytes / kMegabyte, progress.seconds));
       }});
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

ExitStatus CheckModelCommand(const Options& options) {
  const Deadline deadline(options.timeout_seconds);
  const Reporter reporter(options);
  const std::vector<Definitions> combinations = ExpandDefinitions(options.definitions);
  const model::Source source(options.input, ReadWholeFile(options.input, kLargestModel));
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
      throw InputError(options.input + ": --input is given, but the model never reads `input`");
    }
    Result result = CheckOnce(program, options, deadline.Elapsed());
    const Verdict verdict = result.verdict(options.strict);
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
    result.gaps.insert(result.gaps.begin(), obstacles.begin(), obstacles.end());
    result.model->sweep = std::move(sweep);
    return reporter.Conclude(program.info, std::move(result), true, std::cout);
  }
}

}  // namespace rmacheck
