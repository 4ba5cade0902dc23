#include "cli/recording/recording.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <random>
#include <sstream>
#include <string_view>

#include "cli/recording/completion.h"
#include "launch/endings.h"
#include "launch/folder_notes.h"
#include "launch/output_folder.h"
#include "launch/program_file.h"
#include "traces/binary/rank_list.h"
#include "traces/shell_words.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNoMpiSeen = "no MPI process was seen";

std::string MakeStamp() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

// The launchers that were given an MPI program, and whose ranks the recorder never got into.
std::set<std::string> ExplainMissedLaunches(const fs::path& folder) {
  std::set<std::string> causes;
  for (const auto& [stamp, text] : ReadNotes(folder, kLaunchNote)) {
    std::istringstream in(text);
    std::string started_in;
    std::getline(in, started_in, '\0');
    std::vector<std::string> words;
    for (std::string word; std::getline(in, word, '\0');) words.push_back(word);
    causes.insert(ExplainMissedLaunch(words, started_in));
  }
  causes.erase("");
  return causes;
}

std::optional<Death> DeathIn(const fs::path& job, const Outcome& outcome) {
  return FindDeath(ReadNotes(job, kEndingNote), binary::CountRanks(job),
                   outcome.timed_out || outcome.interrupt != 0, ResolveFrame);
}

Recording Complete(const fs::path& folder, const Outcome& outcome, RunSummary summary) {
  std::set<std::string> complaints = ReadComplaints(folder);
  std::set<std::string> missed = ExplainMissedLaunches(folder);
  const std::vector<fs::path> jobs = ArrangeJobs(folder);
  Recording recording{.outcome = outcome};
  if (jobs.empty()) {
    // It stays out of the manifest: the ranks may have been recorded on their nodes' own disks.
    recording.absence = ExplainAbsence(folder, missed.empty() ? "" : *missed.begin());
  } else {
    complaints.merge(missed);
  }
  if (jobs.size() > 1) {
    summary.jobs = jobs.size();
    for (const fs::path& job : jobs) {
      RunSummary own{.command = OriginOf(job).program, .death = DeathIn(job, outcome)};
      CompleteTrace(job, {}, own);
    }
  }
  summary.death = DeathIn(folder, outcome);
  CompleteTrace(folder, complaints, summary);
  recording.failure = summary.failure;
  recording.complete = complaints.empty();
  return recording;
}

Recording RecordInto(const OutputFolder& folder, const fs::path& recorder, Job job, Depth depth,
                     const SteeringHook* hook, const std::string& stamp) {
  const Preload preload(recorder, folder.path());
  RunSummary summary{.command = QuotedForShell(job.command)};
  preload.ApplyTo(job, depth, stamp);
  if (hook != nullptr) job.environment[kSteeringVariable] = hook->channel;
  RunningJob running(job);
  const std::string stop = hook != nullptr ? hook->steer(running) : "";
  const Outcome outcome = running.Wait();
  summary.failure = stop.empty() ? DescribeFailure(job, outcome) : stop;
  try {
    return Complete(folder.path(), outcome, summary);
  } catch (const InputError& error) {
    // The job has run, and what it has left may still show a fault.
    AddFailure(error.what(), summary);
    return {.outcome = outcome,
            .failure = summary.failure,
            .absence = ListJobs(folder.path()).empty() ? "no rank has left a trace" : "",
            .complete = false};
  }
}

// The command itself may be a launcher that the recorder cannot get into.
void NoteLaunch(const fs::path& folder, const std::string& stamp,
                const std::vector<std::string>& command) {
  std::error_code unknown;
  std::string text = fs::current_path(unknown).string() + '\0';
  for (const std::string& word : command) text += word + '\0';
  try {
    WriteNote(NotePath(folder, kLaunchNote, stamp), text);
  } catch (const InputError&) {
    return;  // The ranks will say what is wrong with the folder.
  }
}

}  // namespace

fs::path OwnExecutable() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

Depth DepthOf(const LaunchOptions& options) {
  return {options.data ? options.data_megabytes : 0, options.deep};
}

std::optional<LaunchedRank> OwnRank(const LaunchOptions& options) {
  const std::optional<LaunchedRank> launched = FindLaunchedRank(environ);
  if (!launched || launched->ranks < 2 || IsLauncher(options.launcher.front())) return std::nullopt;
  return launched;
}

std::string ExplainAbsence(const fs::path& folder, const std::string& cause) {
  if (!ReadComplaints(folder).empty()) return kNoMpiSeen;  // they have said why themselves
  return fmt::format("{}: {}", kNoMpiSeen,
                     !cause.empty()
                         ? cause
                         : "the program must call MPI_Init, be linked dynamically to MPI, and get "
                           "LD_PRELOAD from its launcher; rmacheck doctor PROGRAM tells more");
}

void WarnIfUnmappable(const fs::path& folder) {
  if (CanMapFilesIn(folder)) return;
  std::cerr << "rmacheck: files in " << folder.string()
            << " cannot be mapped, so a rank that SIGKILL ends can lose its events since its last "
               "call that may block; its trace then reads as cut\n";
}

Recording RecordJob(Job job, const fs::path& trace_folder, Depth depth, const SteeringHook* hook) {
  const fs::path recorder = FindRecorder(OwnExecutable());
  return RecordInto(OutputFolder(trace_folder), recorder, std::move(job), depth, hook, "");
}

Recording Record(const LaunchOptions& options, double timeout_seconds,
                 const fs::path& trace_folder) {
  const fs::path recorder = FindRecorder(OwnExecutable());
  const OutputFolder folder(trace_folder);
  WarnIfUnmappable(trace_folder);
  const std::string stamp = MakeStamp();
  NoteLaunch(folder.path(), stamp, options.launcher);
  return RecordInto(folder, recorder, {options.launcher, CurrentEnvironment(), timeout_seconds},
                    DepthOf(options), nullptr, stamp);
}

}  // namespace rmacheck
