#include <iostream>
#include <optional>

#include "cli/check_recording.h"
#include "cli/commands.h"
#include "cli/distributed.h"
#include "cli/files.h"
#include "cli/verdict.h"

namespace rmacheck {
namespace {

std::unique_ptr<Trace> Open(const Options& options) { return OpenJob(options, options.input); }

// A trace's folder holds nothing else, or it could not be recorded into again.
bool SavesWitnesses(const Options& options) {
  std::error_code unrelated;
  return !std::filesystem::equivalent(options.input, options.output, unrelated);
}

ExitStatus CheckAndReport(const Options& options, const Reporter& reporter, const Trace& trace,
                          Helpers helpers) {
  Result result =
      CheckJob(options, trace, options.input,
               {.timeout_seconds = options.timeout_seconds, .helpers = std::move(helpers)});
  return reporter.Conclude(trace.info(), std::move(result), SavesWitnesses(options), std::cout);
}

ExitStatus CheckAsTeam(const Options& options) {
  Team team(options.library);
  if (team.member() != 0) {
    HelpToCheck(team, options, [&] { return Open(options); });
    return kExitClean;
  }
  std::unique_ptr<Trace> trace;
  std::optional<Reporter> reporter;
  try {
    reporter.emplace(options);
    trace = Open(options);
  } catch (const InputError&) {
    team.Start(false);
    throw;
  }
  team.Start(team.size() > 1);
  return CheckAndReport(options, *reporter, *trace, HelpersIn(team));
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
  const Reporter reporter(options);
  if (!IsSuite(options.input)) return CheckAndReport(options, reporter, *Open(options), {});
  Account suite = CheckSuite(options, options.input);
  return reporter.Conclude(suite.info, std::move(suite.result), SavesWitnesses(options), std::cout);
}

}  // namespace rmacheck
