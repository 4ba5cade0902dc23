#include "checker/check.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/distributed.h"
#include "cli/files.h"
#include "cli/verdict.h"
#include "traces/open_trace.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

std::unique_ptr<Trace> Open(const Options& options) {
  std::unique_ptr<Trace> trace = OpenTrace(options.input);
  return options.separate ? UnderSeparateModel(std::move(trace)) : std::move(trace);
}

ExitStatus CheckAndReport(const Options& options, const Trace& trace, Helpers helpers) {
  // A trace's folder holds nothing else, or it could not be recorded into again.
  std::error_code unrelated;
  const bool save_witnesses =
      !std::filesystem::equivalent(options.input, options.output, unrelated);
  const Result result =
      Check(trace, {.timeout_seconds = options.timeout_seconds, .helpers = std::move(helpers)});
  return Conclude(options, trace.info(), result, save_witnesses, std::cout);
}

ExitStatus CheckAsTeam(const Options& options) {
  Team team(options.library);
  if (team.member() != 0) {
    HelpToCheck(team, options, [&] { return Open(options); });
    return kExitClean;
  }
  std::unique_ptr<Trace> trace;
  try {
    PrepareReport(options);
    trace = Open(options);
  } catch (const InputError&) {
    team.Start(false);
    throw;
  }
  team.Start(team.size() > 1);
  return CheckAndReport(options, *trace, HelpersIn(team));
}

}  // namespace

ExitStatus CheckCommand(const Options& options) {
  if (IsModel(options.input) && options.separate)
    throw InputError(options.input + ": --separate is for traces; a model's windows are unified");
  if (IsModel(options.input) && options.distributed)
    throw InputError(options.input + ": --distributed is for traces; a model is shared out by -j");
  if (IsModel(options.input)) return CheckModelCommand(options);
  if (options.has_model_option) {
    throw InputError(options.input + ": these options are for a model, whose name ends in .rma");
  }
  if (options.distributed) return CheckAsTeam(options);
  PrepareReport(options);
  return CheckAndReport(options, *Open(options), {});
}

}  // namespace rmacheck
