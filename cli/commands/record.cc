#include <chrono>
#include <iostream>
#include <thread>

#include "cli/commands/commands.h"
#include "cli/files/inputs.h"
#include "cli/recording/completion.h"
#include "cli/recording/own_mpi.h"
#include "cli/recording/recording.h"
#include "launch/folder_notes.h"
#include "launch/output_folder.h"
#include "launch/program_file.h"
#include "traces/binary/rank_list.h"
#include "traces/printable.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct RecordOptions : LaunchOptions {
  std::string output;
  double timeout_seconds = 0;
};

std::string FindCutInAnyJob(const fs::path& folder) {
  for (const fs::path& job : ListJobs(folder)) {
    if (std::optional<std::string> cut = FindCut(job)) return *cut;
  }
  return "";
}

// Returns its failure, which it also leaves in a note.
std::string RunRank(const RecordOptions& options, const fs::path& folder, Rank rank) {
  Job job{options.launcher, CurrentEnvironment(), options.timeout_seconds};
  const Preload preload(FindRecorder(OwnExecutable()), folder);
  preload.ApplyTo(job, DepthOf(options));
  std::string failure = DescribeFailure(job, RunJob(job));
  try {
    WriteNote(NotePath(folder, kFinishedNote, std::to_string(rank)), failure);
  } catch (const InputError& error) {
    // If this rank failed for that, the launcher would end the others. The trace shows the lack.
    std::cerr << "rmacheck: " + Printable(error.what()) + '\n';
  }
  return failure;
}

// Gives up on a rank that takes longer than `patience` after the one before it.
bool AwaitRanks(const fs::path& folder, const std::vector<Rank>& ranks,
                std::chrono::seconds patience) {
  for (const Rank rank : ranks) {
    const fs::path note = NotePath(folder, kFinishedNote, std::to_string(rank));
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (std::error_code unknown; !fs::exists(note, unknown); std::this_thread::sleep_for(20ms)) {
      if (std::chrono::steady_clock::now() > deadline) return false;
    }
  }
  return true;
}

// Where it cannot complete the trace, the notes stay for `check` or `merge` to read.
ExitStatus RecordFirstRank(const RecordOptions& options) {
  const OutputFolder folder(options.output);
  WarnIfUnmappable(options.output);
  const std::string failure = RunRank(options, folder.path(), 0);
  const std::vector<Rank> ranks = binary::ListRanks(folder.path());
  if (ranks.empty()) {
    const std::string cause = DescribeObstacle(
        options.launcher[0], ExamineProgram(FindProgram(options.launcher[0], ".")));
    return TellOfRecording(failure, ExplainAbsence(folder.path(), cause), "");
  }
  // A launcher ends the other ranks only once it has seen this one fail.
  const bool finished = AwaitRanks(folder.path(), ranks, failure.empty() ? 30s : 1s);
  if (LacksRanks(folder.path())) return TellOfRecording(failure, "", options.output);
  if (!finished) return TellOfRecording(failure, FindCutInAnyJob(options.output), options.output);
  RunSummary summary = SummariseUncompleted(folder.path(), {folder.path()});
  try {
    CompleteTrace(folder.path(), {}, summary);
  } catch (const InputError& error) {
    AddFailure(error.what(), summary);
  }
  return TellOfRecording(summary.failure, FindCutInAnyJob(options.output), options.output);
}

ExitStatus RecordCommand(RecordOptions& options) {
  const std::vector<Rank> counts = CountsOfRanks(options);
  if (counts.size() > 1)
    throw InputError("-n " + options.ranks + ": record takes one number of ranks");
  if (!counts.empty()) options.launcher = OnOwnMpi(options, counts.front());
  const std::optional<LaunchedRank> self = OwnRank(options);
  if (!self || self->rank == 0)
    Inputs{.launcher = options.launcher}.RequireOutsideTrace(options.output);
  if (self) {
    if (self->rank == 0) return RecordFirstRank(options);
    const std::string failure = RunRank(options, JoinOutputFolder(options.output), self->rank);
    return TellOfRecording(
        failure.empty() ? "" : "rank " + std::to_string(self->rank) + ": " + failure, "", "");
  }
  const Recording recording = Record(options, options.timeout_seconds, options.output);
  if (!recording.absence.empty()) return TellOfRecording(recording.failure, recording.absence, "");
  return TellOfRecording(recording.failure, FindCutInAnyJob(options.output), options.output);
}

}  // namespace

Command DeclareRecord() {
  Command command{"record", "Record the command after --, to be checked anywhere",
                  "record -o app.trace -- mpiexec -n 4 ./app\n"
                  "Or once for each rank: srun rmacheck record -o app.trace -- ./app"};
  RecordOptions& options = command.Bind(RecordCommand);
  command.trailing = {&options.launcher, "run -- mpiexec -n 4 ./app"};
  command.Add("-o,--output DIR", &options.output, "The folder for the trace", {.required = true});
  AddOwnMpiOptions(command, options, "Run it on rmacheck's own MPI, with this many ranks");
  command.Add("--timeout SECONDS", &options.timeout_seconds, "End the job after this long");
  AddDepthOptions(command, options);
  return command;
}

}  // namespace rmacheck
