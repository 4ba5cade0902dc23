#include "cli/checking/steered_launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "checker/merge.h"
#include "checker/systems/program/drivers/decisions.h"
#include "checker/systems/program/drivers/witness_driver.h"
#include "cli/checking/check_recording.h"
#include "cli/files/file_guard.h"
#include "cli/files/files.h"
#include "cli/recording/completion.h"
#include "cli/recording/recording.h"
#include "report/report.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using steering::RunOutcome;

// After a rank has died, its launcher gets this long to end the job.
constexpr double kSecondsOfGrace = 5;

void TellOfSilence(const steering::RankCall& call_site) {
  const Site site = steering::ResolveSite(call_site.frames, ResolveFrame);
  std::cerr
      << Printable(fmt::format(
             "rmacheck: waiting for rank {}, which has made no MPI call since {} at {}. If it "
             "spins on memory there, put MPI_Win_sync into the loop.",
             call_site.rank, ProgramName(call_site.op, call_site.form),
             Sources("").Where(UserFrame(site))))
      << '\n';
}

// Returns why it has stopped the job, if it has.
std::string AwaitOrStop(const RunOutcome& outcome, steering::SocketChannel& channel,
                        const RunningJob& job) {
  const bool gave_up = channel.failure() && channel.failure()->gave_up;
  if (outcome.end == RunOutcome::End::kFinished) {
    channel.Linger(0);
    return "";
  }
  if (outcome.end == RunOutcome::End::kDisconnected && !gave_up) {
    // Without its channel each rank exits, and the launcher has no choice.
    if (channel.Linger(kSecondsOfGrace)) return "";
    channel.HangUp();
    if (channel.Linger(kSecondsOfGrace)) return "";
  } else if (isatty(STDIN_FILENO) != 0 && channel.debugged()) {
    std::cerr << "rmacheck: no rank can go on. The job is left to the debugger.\n";
    if (channel.Linger(0)) return "the job was ended where no rank could go on";
  }
  job.Stop();
  return gave_up ? "rmacheck ended a run that it could not steer"
                 : "rmacheck ended the job, as no rank could go on";
}

}  // namespace

Job JobOf(const ProgramOptions& options, const LaunchRequest& request) {
  Job job{options.launcher, CurrentEnvironment(), request.timeout_seconds, request.output};
  job.environment.erase(kUndoVariable);
  job.environment.erase(kFailVariable);
  if (!request.undo_folder.empty()) job.environment[kUndoVariable] = request.undo_folder;
  job.environment.erase(kRepairVariable);
  if (!options.repair.empty()) job.environment[kRepairVariable] = options.repair;
  if (request.may_fail) job.environment[kFailVariable] = "1";
  return job;
}

Launched LaunchSteered(const ProgramOptions& options, const LaunchRequest& request,
                       steering::SocketChannel& channel, steering::Driver& driver) {
  steering::RunEnding run{
      .channel = &channel, .passing = request.passing, .is_set_aside = request.is_set_aside};
  bool gathered = false;
  bool stopped = false;
  channel.on_silence = TellOfSilence;
  const SteeringHook hook{channel.path(), [&](const RunningJob& job) {
                            try {
                              channel.Gather(job.end());
                              gathered = true;
                              run.outcome = steering::ControlRun(channel, driver, request.loops);
                            } catch (const steering::Disconnected&) {
                              run.outcome.end = RunOutcome::End::kDisconnected;
                            }
                            std::string stop = AwaitOrStop(run.outcome, channel, job);
                            stopped = !stop.empty();
                            return stop;
                          }};
  if (!request.output.empty()) WriteWholeFile(request.output, "");
  const Recording recording =
      RecordJob(JobOf(options, request), request.trace_folder, DepthOf(options), &hook);
  Launched launched{
      .executables = channel.executables(),
      .cut_short = recording.outcome.timed_out || (recording.outcome.interrupt != 0 && !stopped),
      .lost = run.outcome.end == RunOutcome::End::kMisuse ||
              (channel.failure() && channel.failure()->gave_up)};
  if (!run.outcome.probed) {
    launched.account = CheckRecording(options, recording, request.trace_folder);
    if (!launched.cut_short && recording.complete) {
      run.failure = channel.failure();
      if (!gathered && !run.failure) run.failure = steering::Unreached();
      run.failed = gathered && !stopped && !recording.failure.empty();
    }
    run.threaded = channel.threaded();
    launched.ending = run.DescribeEnding(launched.account.info);
    if (launched.account.info.ranks > 0) steering::Judge(run, ResolveFrame, launched.account);
  }
  launched.outcome = std::move(run.outcome);
  return launched;
}

Launched LaunchForced(const ProgramOptions& options, LaunchRequest request, const Trace& witness,
                      const std::string& name) {
  std::vector<steering::Move> moves = steering::DecisionsOf(witness, name);
  std::unique_ptr<steering::Driver> driver;
  if (moves.empty()) {
    driver = std::make_unique<steering::WitnessDriver>(witness);
  } else {
    driver = std::make_unique<steering::ScheduleDriver>(std::move(moves));
  }
  request.may_fail = driver->fault != steering::Fault();
  steering::SocketChannel channel;
  Launched launched = LaunchSteered(options, request, channel, *driver);
  const Rank ranks = launched.account.info.ranks;
  if (ranks != 0 && ranks != witness.info().ranks) {
    launched.account.result.gaps.push_back(
        {.what = fmt::format("the witness's schedule, which is of {} and not of {}",
                             Count(witness.info().ranks, "rank"), ranks),
         .fatal = true});
  }
  return launched;
}

void Confirm(const ProgramOptions& options, const std::filesystem::path& output, Account& account) {
  if (!account.result.jobs.empty()) {
    account.result.gaps.push_back({.what = "--confirm, which needs a command that starts one job"});
    return;
  }
  const InterruptRelay interrupts;
  for (ReportedFinding& reported : account.result.findings) {
    sim::Finding& finding = reported.finding;
    if (finding.certainty != sim::Certainty::kPredicted || InterruptRelay::Latest() != 0) continue;
    const ScratchFolder scratch(output, "confirm-");
    FileGuard files(output);
    const LaunchRequest request{scratch.path() / "trace", scratch.path() / "output.txt",
                                options.timeout_seconds, nullptr, files.folder()};
    const Launched rerun =
        LaunchForced(options, request, *ParseText(reported.witness, "witness"), "witness");
    files.PutBack();
    const std::vector<ReportedFinding>& seen = rerun.account.result.findings;
    const auto same = std::ranges::find_if(seen, [&](const ReportedFinding& other) {
      // A rank may hang in a later call than the one that asked for the lock.
      const bool hangs = finding.kind == sim::Kind::kDeadlock && other.finding.kind == finding.kind;
      return other.finding.certainty == sim::Certainty::kConfirmed &&
             (hangs || KeyOf(rerun.account.info, other.finding) == KeyOf(account.info, finding));
    });
    if (same == seen.end()) {
      finding.notes.push_back({"it did not happen when the program was steered towards it"});
    } else {
      finding.certainty = sim::Certainty::kConfirmed;
      if (!rerun.ending.empty()) finding.notes.push_back({"in this schedule, " + rerun.ending});
    }
  }
}

}  // namespace rmacheck
