#include "cli/recording/completion.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <iostream>
#include <mutex>

#include "launch/endings.h"
#include "launch/folder_notes.h"
#include "traces/binary/rank_list.h"
#include "traces/printable.h"
#include "traces/shell_words.h"
#include "traces/symbols/symbolizer.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using Notes = std::map<std::string, std::string>;

Notes ReadAll(const std::vector<fs::path>& parts, std::string_view kind) {
  Notes notes;
  for (const fs::path& part : parts) notes.merge(ReadNotes(part, kind));
  return notes;
}

// A launcher interrupts the other ranks once one has failed, so their word comes second.
std::string FailureOfRanks(const Notes& finished, Rank ranks) {
  std::string lesser;
  for (Rank rank = 0; rank < ranks; ++rank) {
    const auto note = finished.find(std::to_string(rank));
    if (note != finished.end() && note->second.empty()) continue;
    const bool is_known = note != finished.end();
    std::string failure =
        fmt::format("rank {}: {}", rank, is_known ? note->second : "nothing says how it ended");
    if (is_known && (note->second.starts_with(kExitedWith) || note->second.starts_with(kKilledBy)))
      return failure;
    if (lesser.empty()) lesser = std::move(failure);
  }
  return lesser;
}

// A program that has been built again would give the wrong lines.
bool HasChanged(const std::string& module, std::chrono::nanoseconds since) {
  struct stat status {};
  return stat(module.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_mtim.tv_sec) +
                 std::chrono::nanoseconds(status.st_mtim.tv_nsec) >
             since;
}

}  // namespace

void AddFailure(const std::string& failure, RunSummary& summary) {
  summary.failure += (summary.failure.empty() ? "" : "; ") + failure;
}

std::set<std::string> ReadComplaints(const fs::path& folder) {
  std::set<std::string> complaints;
  for (auto& [process, text] : ReadNotes(folder, kUnrecordedNote)) {
    text.erase(text.find_last_not_of(" \n") + 1);
    complaints.insert(text.empty() ? "an MPI process was not recorded" : text);
  }
  return complaints;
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

void CompleteTrace(const fs::path& folder, const std::set<std::string>& complaints,
                   RunSummary& summary) {
  for (const std::string& complaint : complaints) AddFailure(complaint, summary);
  for (const RawFrame& frame : ListRawFrames(folder)) {
    if (!summary.frames.contains(frame)) summary.frames[frame] = ResolveFrame(frame);
  }
  WriteManifest(folder, summary);
  RemoveNotes(folder);
}

RunSummary SummariseUncompleted(const fs::path& folder, const std::vector<fs::path>& parts) {
  const Rank ranks = binary::CountRanks(folder);
  const TraceOrigin origin = OriginOf(folder);
  const Notes finished = ReadAll(parts, kFinishedNote);
  RunSummary summary{.command = origin.program,
                     .failure = finished.empty() ? DescribeMissingManifest(parts.front())
                                                 : FailureOfRanks(finished, std::max(ranks, 1)),
                     .death = FindDeath(ReadAll(parts, kEndingNote), ranks,
                                        /*ended_from_outside=*/true, ResolveFrame)};
  std::set<std::string> complaints;
  for (const fs::path& part : parts) complaints.merge(ReadComplaints(part));
  for (const std::string& complaint : complaints) AddFailure(complaint, summary);
  for (const RawFrame& frame : ListRawFrames(folder)) {
    summary.frames[frame] =
        HasChanged(frame.module, origin.started) ? std::vector<Frame>() : ResolveFrame(frame);
  }
  return summary;
}

ExitStatus TellOfRecording(const std::string& failure, const std::string& gap,
                           const std::string& folder) {
  for (const std::string& problem : {failure, gap}) {
    if (!problem.empty()) std::cerr << "rmacheck: " + Printable(problem) + '\n';
  }
  if (!folder.empty() && LacksRanks(folder)) {
    std::cerr << "rmacheck: if " << folder
              << " is local to each node, copy those folders and join them with rmacheck merge; if "
                 "the launcher dropped LD_PRELOAD there, put rmacheck record after the launcher\n";
  } else if (!folder.empty()) {
    std::cerr << "rmacheck: recorded; next: rmacheck check " << QuotedForShell({folder}) << '\n';
  }
  return failure.empty() && gap.empty() ? kExitClean : kExitInconclusive;
}

}  // namespace rmacheck
