#include "launch/output_folder.h"

#include <algorithm>
#include <set>

#include "launch/folder_notes.h"
#include "traces/binary/folder.h"
#include "traces/binary/rank_list.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

void MoveRanks(const fs::path& from, const fs::path& to) {
  fs::create_directory(to, from);
  for (const fs::path& path : binary::ListEntries(from)) {
    const std::string name = path.filename();
    if (binary::RankOfFile(name) || name.starts_with(kEndingNote)) fs::rename(path, to / name);
  }
}

// Its ranks are scattered where they could not agree on a folder.
bool IsOneJob(const std::vector<fs::path>& folders) {
  std::set<Rank> seen;
  for (const fs::path& folder : folders) {
    for (const Rank rank : binary::ListRanks(folder)) {
      if (!seen.insert(rank).second) return false;
    }
  }
  return true;
}

std::vector<fs::path> Number(const fs::path& folder, const std::vector<fs::path>& jobs) {
  std::vector<std::pair<std::chrono::nanoseconds, fs::path>> by_start;
  by_start.reserve(jobs.size());
  for (const fs::path& job : jobs) by_start.emplace_back(OriginOf(job).started, job);
  std::ranges::sort(by_start);
  std::vector<fs::path> numbered;
  for (const auto& [start, job] : by_start) {
    numbered.push_back(folder / (kJobFolderPrefix + std::to_string(numbered.size() + 1)));
    job == folder ? MoveRanks(job, numbered.back()) : fs::rename(job, numbered.back());
  }
  return numbered;
}

}  // namespace

std::vector<fs::path> ArrangeJobs(const fs::path& folder) {
  try {
    const std::vector<fs::path> jobs = ListJobs(folder);
    if (jobs.size() > 1 && !IsOneJob(jobs)) return Number(folder, jobs);
    for (const fs::path& part : ListJobFolders(folder)) {
      MoveRanks(part, folder);
      fs::remove(part);
    }
    return ListJobs(folder);
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot move " + error.path1().string() + ": " + error.code().message());
  }
}

}  // namespace rmacheck
