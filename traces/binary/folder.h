// A trace folder as a whole: what the launcher does to it before and after a run.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/binary/rank_writer.h"
#include "traces/trace.h"

namespace rmacheck {

// Every function here throws InputError if the folder cannot be read or written.

struct FolderContents {
  // Regular files with both the name and the first bytes of a trace's. Removing these, and only
  // these, removes the trace.
  std::vector<std::filesystem::path> trace_files;
  std::vector<std::filesystem::path> other_files;  // everything else, folders and links included
  std::vector<Rank> ranks;                         // those that have a file, in order

  [[nodiscard]] bool is_trace() const { return !trace_files.empty(); }
};

FolderContents ListFolder(const std::filesystem::path& folder);

// The folders within that are named as those of a suite's jobs, in order.
std::vector<std::filesystem::path> ListJobFolders(const std::filesystem::path& folder);
// Those of them that hold ranks, after the folder itself if it does.
std::vector<std::filesystem::path> ListJobs(const std::filesystem::path& folder);

// As far as the first rank that has a file can tell.
struct TraceOrigin {
  std::string program;
  std::chrono::nanoseconds started{};  // since 1970
};
TraceOrigin OriginOf(const std::filesystem::path& folder);

// The distinct frames of all ranks' sites, in order. A damaged file gives those of its sound part.
std::vector<RawFrame> ListRawFrames(const std::filesystem::path& folder);

// What only the launcher knows of a run.
struct RunSummary {
  std::string command;
  std::string failure;  // as in TraceInfo
  // Innermost first, and several where calls were inlined. A frame that is left out reads as its
  // module and offset.
  std::map<RawFrame, std::vector<Frame>> frames;
  std::optional<Death> death;
  std::size_t jobs = 0;  // of a suite, whose own folder has no ranks
};

// The failure of a run that has no summary.
std::string DescribeMissingManifest(const std::filesystem::path& folder);

// Completes the trace, once no rank is running. From then on, any change to its files is noticed.
void WriteManifest(const std::filesystem::path& folder, const RunSummary& summary);

// Whether some rank of the job has no file here.
bool LacksRanks(const std::filesystem::path& folder);

// Why a rank's file is missing or cannot be read to its end, for the first such rank. It reads no
// events, so it serves to tell whether a recording worked and not whether a copy is sound.
std::optional<std::string> FindCut(const std::filesystem::path& folder);

}  // namespace rmacheck
