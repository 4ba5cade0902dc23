#include <iostream>

#include "cli/checking/check_recording.h"
#include "cli/checking/exploration.h"
#include "cli/checking/sweep.h"
#include "cli/commands/commands.h"
#include "cli/files/files.h"
#include "cli/files/own_files.h"
#include "cli/recording/own_mpi.h"
#include "launch/output_folder.h"

namespace rmacheck {

namespace {

namespace fs = std::filesystem;

ExitStatus ExploreCommand(ExploreOptions& options) {
  if (options.has_bound && options.random_runs > 0)
    throw InputError("give either --bound or --random, not both");
  if (options.resume && CountsOfRanks(options).size() > 1)
    throw InputError("--resume needs one number of ranks");
  const auto threads = LimitThreads(options);
  // A search is resumed from its folder, so it must not wander to another.
  const Descriptor claim = ClaimOutput(options.output, /*chosen=*/true);
  const fs::path folder = options.output;
  const Inputs inputs{.launcher = options.launcher};
  WithTriageLists(inputs, options).RequireOutsideTrace(folder / "trace");
  const Reporter reporter(options, inputs,
                          {{folder / kJournalName, FileKind::kJournal},
                           {folder / kProgramOutputName, FileKind::kProgramOutput}});
  // It refuses now, and not after the search, a folder that holds other things.
  static_cast<void>(OutputFolder(folder / "trace"));
  std::error_code missing;
  fs::remove(folder / kProgramOutputName, missing);
  NoteProgramOutput(folder / kProgramOutputName);
  Account account;
  {
    const InterruptRelay interrupts;
    const std::string program = options.launcher.front();
    account = SweepRanks(options, reporter, [&] { return Explore(options, program, reporter); });
    Confirm(options, options.output, account);
  }
  return reporter.Conclude(account.info, std::move(account.result), true, std::cerr);
}

}  // namespace

Command DeclareExplore() {
  Command command{
      "explore", "Rerun the command after -- under its other schedules",
      "explore -n 3 -- ./app\nOr on its own MPI library: rmacheck explore -- mpiexec -n 3 ./app"};
  ExploreOptions& options = command.Bind(ExploreCommand);
  command.trailing = {&options.launcher, "explore -- mpiexec -n 3 ./app"};
  AddOwnMpiOptions(command, options,
                   "Run it on rmacheck's own MPI, with this many ranks; 2..8 or 2,4,64 tries each");
  AddOutput(command, options, "Where to keep the search, its last run and the witnesses");
  AddReportOptions(command, options);
  AddLimitOptions(command, options, "Stop after this long, as inconclusive",
                  "Runs side by side; the default is as many as there are cores for");
  command.Add("--bound K", &options.bound, "Finish after the schedules with at most K deviations",
              {.least = 0, .given = &options.has_bound});
  command.Add("--random RUNS", &options.random_runs,
              "Make this many runs that choose at random, and no others");
  command.Add("--fail", &options.fail,
              "Also make each allocation, attach, open, read and write fail in turn");
  command.Add("--runs N", &options.runs, "Stop after this many runs, as inconclusive");
  command.Add("--resume", &options.resume, "Go on with the search in the output folder");
  AddDepthOptions(command, options);
  AddConsistencyOptions(command, options);
  AddTriageOptions(command, options);
  return command;
}

}  // namespace rmacheck
