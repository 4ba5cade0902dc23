#include <fmt/core.h>

#include <iostream>
#include <optional>

#include "checker/races/sharded_scan.h"
#include "cli/checking/check_model.h"
#include "cli/checking/check_recording.h"
#include "cli/checking/team.h"
#include "cli/checking/verdict.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "traces/binary/bytes.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

struct CheckCommandOptions : CheckingOptions, ModelOptions, ReportOptions {
  std::string subject;  // IsModel tells a model from a trace
  bool distributed = false;
  std::string library;
};

Inputs InputsOf(const CheckCommandOptions& options) {
  return {.subject = options.subject,
          .other_traces = {options.model_input},
          .other_files = {options.library}};
}

// A trace's folder holds nothing else, or it could not be recorded into again.
bool SavesWitnesses(const CheckCommandOptions& options) {
  std::error_code unrelated;
  return !std::filesystem::equivalent(options.subject, options.output, unrelated);
}

ExitStatus CheckAndReport(const CheckCommandOptions& options, const Reporter& reporter,
                          const Trace& trace, Helpers helpers) {
  Result result =
      CheckJob(options, trace, options.subject,
               {.timeout_seconds = options.timeout_seconds, .helpers = std::move(helpers)});
  return reporter.Conclude(trace.info(), std::move(result), SavesWitnesses(options), std::cout);
}

std::string Encode(const std::string& error, const ShardScan& shard_scan) {
  binary::ByteWriter out;
  out.String(error);
  out.Byte(shard_scan.finished ? 1 : 0);
  out.Varint(shard_scan.events);
  out.Byte(shard_scan.needs_values ? 1 : 0);
  out.Varint(shard_scan.racy.latest_call);
  out.Varint(shard_scan.racy.stripes.size());
  for (const Stripe& stripe : shard_scan.racy.stripes) {
    out.Varint(stripe.space);
    out.Varint(stripe.number);
  }
  return std::move(out.bytes);
}

ShardScan Decode(const std::string& answer, std::size_t member) {
  binary::ByteReader in(answer);
  if (const std::string error = in.String(); !error.empty())
    throw InputError(fmt::format("--distributed: process {}: {}", member, error));
  const auto number = [&] { return static_cast<std::int64_t>(in.Varint()); };
  ShardScan shard_scan{.finished = in.Byte() != 0, .events = number()};
  shard_scan.needs_values = in.Byte() != 0;
  shard_scan.racy.latest_call = number();
  for (std::size_t left = in.Count(); left > 0; --left)
    shard_scan.racy.stripes.insert({static_cast<sim::Space>(number()), number()});
  return shard_scan;
}

// The work of a process other than 0. What goes wrong is left to process 0 to report.
void HelpToCheck(Team& team, const CheckCommandOptions& options) {
  auto opening = std::async(std::launch::async, OpenJob, std::cref(options), options.subject);
  if (!team.Start(false)) return;
  team.Answer(std::async(std::launch::async, [&] {
    try {
      const std::unique_ptr<Trace> trace = opening.get();
      return Encode(
          "", ScanShard(*View(*trace, Layer::kCalls), AddressShard(team.member(), team.size()),
                        Deadline(options.timeout_seconds)));
    } catch (const std::bad_alloc&) {
      return Encode("out of memory", {});
    } catch (const std::exception& error) {
      return Encode(error.what(), {});
    }
  }));
}

// The other processes, as process 0 sees them.
Helpers HelpersIn(Team& team) {
  return {team.size() - 1, [&team] {
            std::vector<ShardScan> shard_scans;
            for (const std::string& answer : team.Collect())
              shard_scans.push_back(Decode(answer, shard_scans.size() + 1));
            return shard_scans;
          }};
}

// With --distributed, process 0 checks and reports as ever, and the others screen their shares.
ExitStatus CheckAsTeam(const CheckCommandOptions& options) {
  Team team(options.library);
  if (team.member() != 0) {
    HelpToCheck(team, options);
    return kExitClean;
  }
  std::unique_ptr<Trace> trace;
  std::optional<Reporter> reporter;
  try {
    reporter.emplace(options, InputsOf(options));
    trace = OpenJob(options, options.subject);
  } catch (const InputError&) {
    team.Start(false);
    throw;
  }
  team.Start(team.size() > 1);
  return CheckAndReport(options, *reporter, *trace, HelpersIn(team));
}

ExitStatus CheckCommand(CheckCommandOptions& options) {
  const auto threads = LimitThreads(options);
  options.shows_seconds = !options.distributed;
  if (!options.distributed) EndChecksOnInterrupt();
  if (IsModel(options.subject) && options.separate)
    throw InputError(options.subject + ": --separate is for traces; a model's windows are unified");
  if (IsModel(options.subject) && !options.file_model.empty())
    throw InputError(options.subject + ": --file-model is for traces; a model's files are MPI's");
  if (IsModel(options.subject) && options.distributed)
    throw InputError(options.subject +
                     ": --distributed is for traces; a model is shared out by -j");
  if (IsModel(options.subject))
    return CheckModelFile(options.subject, options, options.timeout_seconds,
                          Reporter(options, InputsOf(options)));
  if (options.has_model_option) {
    throw InputError(options.subject + ": these options are for a model, whose name ends in .rma");
  }
  if (options.distributed) return CheckAsTeam(options);
  const Reporter reporter(options, InputsOf(options));
  if (!IsSuite(options.subject))
    return CheckAndReport(options, reporter, *OpenJob(options, options.subject), {});
  Account suite = CheckSuite(options, options.subject);
  return reporter.Conclude(suite.info, std::move(suite.result), SavesWitnesses(options), std::cout);
}

}  // namespace

Command DeclareCheck() {
  Command command{"check", "Check a trace in its own schedule and in others, or a model in all",
                  "check app.trace"};
  CheckCommandOptions& options = command.Bind(CheckCommand);
  AddOutput(command, options, "Where to keep the witnesses");
  AddReportOptions(command, options);
  AddLimitOptions(command, options);
  command.Add("TRACE|MODEL", &options.subject, "A recorded folder, a .rmt trace or a .rma model",
              {.required = true});
  AddConsistencyOptions(command, options);
  AddExpectAbort(command, options);
  command.Add("--distributed", &options.distributed,
              "Share the trace out among the processes that mpiexec or srun has started");
  AddLibrary(command, options.library, {.needs = "--distributed"});
  AddModelOptions(command, options);
  AddTriageOptions(command, options);
  return command;
}

}  // namespace rmacheck
