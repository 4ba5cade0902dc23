#include <iostream>

#include "cli/checking/check_recording.h"
#include "cli/checking/steered_launch.h"
#include "cli/checking/sweep.h"
#include "cli/checking/verdict.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "cli/recording/recording.h"
#include "traces/open_trace.h"

namespace rmacheck {
namespace {

struct RunOptions : ProgramOptions, ReportOptions {
  std::string schedule;
  bool confirm = false;
};

Account RunAndCheck(const RunOptions& options, const std::filesystem::path& folder) {
  if (options.schedule.empty())
    return CheckRecording(options, Record(options, options.timeout_seconds, folder), folder);
  return LaunchForced(options, {.trace_folder = folder, .timeout_seconds = options.timeout_seconds},
                      *OpenTrace(options.schedule), options.schedule)
      .account;
}

// The report goes to standard error, since standard output is the program's.
ExitStatus RunCommand(RunOptions& options) {
  if (OwnRank(options)) {
    throw InputError(
        "run goes before the launcher; after it, use rmacheck record -o DIR, and then rmacheck "
        "check DIR");
  }
  const auto threads = LimitThreads(options);
  const Descriptor claim = ClaimOutput(options.output, options.output_chosen);
  options.shows_seconds = true;
  EndChecksOnInterrupt();
  const std::filesystem::path folder = std::filesystem::path(options.output) / "trace";
  const Inputs inputs{.subject = options.schedule, .launcher = options.launcher};
  WithTriageLists(inputs, options).RequireOutsideTrace(folder);
  const Reporter reporter(options, inputs);
  Account account = SweepRanks(options, reporter, [&] { return RunAndCheck(options, folder); });
  if (options.confirm) Confirm(options, options.output, account);
  return reporter.Conclude(account.info, std::move(account.result), true, std::cerr);
}

}  // namespace

Command DeclareRun() {
  Command command{"run", "Record the command after --, then check it",
                  "run -- mpiexec -n 4 ./app\nOr without a launcher: rmacheck run -n 4 -- ./app"};
  RunOptions& options = command.Bind(RunCommand);
  command.trailing = {&options.launcher, "run -- mpiexec -n 4 ./app"};
  AddOwnMpiOptions(command, options,
                   "Run it on rmacheck's own MPI, with this many ranks; 2..8 or 2,4,64 tries each");
  AddOutput(command, options, "Where to keep the trace and the witnesses");
  AddReportOptions(command, options);
  AddLimitOptions(command, options, "End the job after this long; checking gets as long again");
  AddDepthOptions(command, options);
  AddConsistencyOptions(command, options);
  AddExpectAbort(command, options);
  command.Add("--schedule WITNESS", &options.schedule, "Force the schedule of this witness");
  command.Add("--confirm", &options.confirm,
              "Rerun the program to make each predicted finding happen");
  AddTriageOptions(command, options);
  return command;
}

}  // namespace rmacheck
