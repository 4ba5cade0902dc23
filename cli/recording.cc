#include "cli/recording.h"

#include <algorithm>
#include <cctype>
#include <iostream>
#include <mutex>
#include <string_view>

#include "checker/check.h"
#include "report/report.h"
#include "traces/launcher/endings.h"
#include "traces/launcher/job.h"
#include "traces/launcher/output_folder.h"
#include "traces/launcher/preload.h"
#include "traces/open_trace.h"
#include "traces/symbols/symbolizer.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

std::string QuotedForShell(const std::string& word) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("/._-+@:,=%").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

void Append(std::string& list, std::string_view separator, const std::string& item) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace

std::filesystem::path OwnExecutable() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

Recording Record(const Options& options, const std::filesystem::path& trace_folder) {
  return RecordJob({options.launcher, CurrentEnvironment(), options.timeout_seconds}, trace_folder,
                   DepthOf(options));
}

Account CheckRecording(const Options& options, const Recording& recording,
                       const std::filesystem::path& trace_folder) {
  Account unchecked;
  std::vector<Gap>& gaps = unchecked.result.gaps;
  if (!recording.failure.empty()) gaps.push_back({.what = recording.failure, .fatal = true});
  std::unique_ptr<Trace> trace;
  try {
    if (recording.saw_mpi) trace = OpenTrace(trace_folder);
  } catch (const InputError& error) {
    gaps.push_back({.what = error.what(), .fatal = true});
  }
  if (!recording.saw_mpi) gaps.push_back({.what = kNoMpiSeen, .fatal = true});
  if (!trace) return unchecked;
  if (options.separate) trace = UnderSeparateModel(std::move(trace));
  return {trace->info(), Check(*trace, {.timeout_seconds = options.timeout_seconds})};
}

Depth DepthOf(const Options& options) {
  return {options.data ? options.data_megabytes : 0, options.deep};
}

// Reading debug information takes longer than a short run, so it is kept from run to run.
std::vector<Frame> ResolveFrame(const RawFrame& frame) {
  static std::mutex mutex;
  static Symbolizer symbolizer;
  static std::map<RawFrame, std::vector<Frame>> resolved;
  const std::lock_guard guard(mutex);
  const auto [entry, is_new] = resolved.try_emplace(frame);
  if (is_new) entry->second = symbolizer.Resolve(frame.module, frame.offset);
  return entry->second;
}

void CompleteTrace(const std::filesystem::path& folder, const std::set<std::string>& complaints,
                   RunSummary& summary) {
  for (const std::string& complaint : complaints) Append(summary.failure, "; ", complaint);
  for (const RawFrame& frame : ListRawFrames(folder)) {
    if (!summary.frames.contains(frame)) summary.frames[frame] = ResolveFrame(frame);
  }
  WriteManifest(folder, summary);
}

ExitStatus TellOfRecording(const std::string& failure, const std::string& gap,
                           const std::string& folder) {
  for (const std::string& problem : {failure, gap}) {
    if (!problem.empty()) std::cerr << "rmacheck: " << Printable(problem) << '\n';
  }
  if (!folder.empty() && LacksRanks(folder)) {
    std::cerr << "rmacheck: if " << folder
              << " is local to each node, copy those folders and join them with rmacheck merge\n";
  } else if (!folder.empty()) {
    std::cerr << "rmacheck: recorded; next: rmacheck check " << folder << '\n';
  }
  return failure.empty() && gap.empty() ? kExitClean : kExitInconclusive;
}

Recording RecordJob(Job job, const std::filesystem::path& trace_folder, Depth depth,
                    const Helm* helm) {
  const std::filesystem::path recorder = FindRecorder(OwnExecutable());
  const OutputFolder folder(trace_folder);
  const Preload preload(recorder, folder.path());
  const std::vector<std::string> command = job.command;
  preload.ApplyTo(job, depth);
  if (helm != nullptr) job.environment[kSteeringVariable] = helm->channel;
  RunningJob running(job);
  const std::string stop = helm != nullptr ? helm->steer(running) : "";
  const Outcome outcome = running.Wait();

  RunSummary summary{.failure = stop.empty() ? DescribeFailure(job, outcome) : stop,
                     .death = TakeDeath(folder.path(), outcome)};
  const std::set<std::string> complaints = folder.TakeComplaints();
  for (const std::string& word : command) Append(summary.command, " ", QuotedForShell(word));
  CompleteTrace(folder.path(), complaints, summary);
  return {.saw_mpi = !ListFolder(folder.path()).ranks.empty(),
          .outcome = outcome,
          .failure = summary.failure,
          .complete = complaints.empty()};
}

}  // namespace rmacheck
