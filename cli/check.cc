#include <iostream>

#include "cli/check_recording.h"
#include "cli/commands.h"
#include "cli/distributed.h"
#include "cli/files.h"
#include "cli/verdict.h"

namespace rmacheck {
namespace {

std::unique_ptr<Trace> Open(const Options& options) { return OpenJob(options, options.input); }

ExitStatus Tell(const Options& options, const TraceInfo& info, const Result& result) {
  // A trace's folder holds nothing else, or it could not be recorded into again.
  std::error_code unrelated;
  const bool save_witnesses =
      !std::filesystem::equivalent(options.input, options.output, unrelated);
  return Conclude(options, info, result, save_witnesses, std::cout);
}

ExitStatus CheckAndReport(const Options& options, const Trace& trace, Helpers helpers) {
  return Tell(
      options, trace.info(),
      CheckJob(options, trace, options.input,
               {.timeout_seconds = options.timeout_seconds, .helpers = std::move(helpers)}));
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
  if (!IsSuite(options.input)) return CheckAndReport(options, *Open(options), {});
  const Account suite = CheckSuite(options, options.input);
  return Tell(options, suite.info, suite.result);
}

}  // namespace rmacheck
