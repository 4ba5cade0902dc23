#include "traces/binary/folder.h"

#include <algorithm>
#include <set>
#include <system_error>

#include "traces/binary/bytes.h"
#include "traces/binary/manifest.h"
#include "traces/binary/rank_index.h"
#include "traces/binary/rank_list.h"
#include "traces/notes.h"

namespace rmacheck {
namespace {

using namespace binary;
namespace fs = std::filesystem;

// A rank that died at once, or met a full disk, leaves a file that is empty or still all zero.
bool BeginsAsTraceFile(const fs::path& path) {
  try {
    const InputFile file(path);
    const std::string start = file.Read(0, std::min<std::uint64_t>(file.size(), kMagic.size()));
    return kMagic.starts_with(start) ||
           (path.extension() == ".tail" && start == std::string(kMagic.size(), '\0'));
  } catch (const Damage&) {
    return false;
  }
}

}  // namespace

FolderContents ListFolder(const fs::path& folder) {
  FolderContents contents;
  for (const fs::path& path : ListEntries(folder)) {
    const std::string name = path.filename();
    const std::optional<Rank> rank = RankOfFile(name);
    std::error_code ignored;
    const bool ours = (rank || name == kManifestName) && !fs::is_symlink(path, ignored) &&
                      BeginsAsTraceFile(path);
    (ours ? contents.trace_files : contents.other_files).push_back(path);
    if (ours && rank && name == RankFileName(*rank)) contents.ranks.push_back(*rank);
  }
  std::ranges::sort(contents.ranks);
  return contents;
}

std::vector<fs::path> ListJobFolders(const fs::path& folder) {
  std::vector<fs::path> folders = ListEntries(folder);
  std::erase_if(folders, [](const fs::path& path) {
    std::error_code ignored;
    return !path.filename().native().starts_with(kJobFolderPrefix) ||
           !fs::is_directory(fs::symlink_status(path, ignored));
  });
  std::ranges::stable_sort(folders, {}, [](const fs::path& path) { return path.native().size(); });
  return folders;
}

std::vector<fs::path> ListJobs(const fs::path& folder) {
  std::vector<fs::path> jobs = ListJobFolders(folder);
  jobs.insert(jobs.begin(), folder);
  std::erase_if(jobs, [](const fs::path& job) { return ListRanks(job).empty(); });
  return jobs;
}

TraceOrigin OriginOf(const fs::path& folder) {
  const std::vector<Rank> ranks = ListRanks(folder);
  if (ranks.empty()) return {};
  const RankIndex index = IndexRank(folder, ranks.front());
  return {index.header ? index.header->program : "", index.started};
}

std::string DescribeMissingManifest(const fs::path& folder) {
  return (folder / kManifestName).string() +
         " is missing: the recording was interrupted, or copied only in part";
}

std::vector<RawFrame> ListRawFrames(const fs::path& folder) {
  std::set<RawFrame> frames;
  for (const Rank rank : ListRanks(folder)) {
    for (const auto& site : IndexRank(folder, rank).sites) frames.insert(site.begin(), site.end());
  }
  return {frames.begin(), frames.end()};
}

void WriteManifest(const fs::path& folder, const RunSummary& summary) {
  Manifest manifest{summary};
  const Rank ranks = CountRanks(folder);
  for (Rank rank = 0; rank < ranks; ++rank) {
    manifest.ranks.push_back(IndexRank(folder, rank).fingerprint);
  }
  SaveManifest(folder, manifest);
}

bool LacksRanks(const fs::path& folder) {
  return std::ssize(ListRanks(folder)) < CountRanks(folder);
}

std::optional<std::string> FindCut(const fs::path& folder) {
  const Rank ranks = CountRanks(folder);
  for (Rank rank = 0; rank < ranks; ++rank) {
    RankIndex index = IndexRank(folder, rank);
    RequireRankCount(index, ranks);
    if (!index.events.cut.empty()) return index.events.cut;
  }
  return std::nullopt;
}

}  // namespace rmacheck
