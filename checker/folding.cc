#include "checker/folding.h"

#include <algorithm>
#include <string>

namespace rmacheck {
namespace {

constexpr int kAlwaysAdmitted = 10;
constexpr int kMostAdmitted = 50;

void SortUniquely(std::vector<std::uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

std::vector<std::uint32_t> SortedPair(std::uint32_t a, std::uint32_t b) {
  if (a == b) return {a};
  return {std::min(a, b), std::max(a, b)};
}

}  // namespace

Lines::Lines(const TraceInfo& info) {
  using Path = std::vector<std::string>;
  std::map<std::string, std::uint32_t> lines;
  std::map<Path, std::uint32_t> paths;
  std::vector<const std::uint32_t*> numbers;
  for (const Site& site : info.sites) {
    of_model_ |= !site.frames.empty() && site.frames.front().file.ends_with(".rma");
    Path path;
    for (const Frame& frame : CallPath(site)) path.push_back(Describe(frame));
    by_site_.push_back(lines.emplace(path.front(), lines.size()).first->second);
    numbers.push_back(&paths.emplace(std::move(path), paths.size()).first->second);
  }
  // The recorder cuts a deep stack short. Such a path counts as the first one that continues it.
  const std::pair<const Path, std::uint32_t>* next = nullptr;
  for (auto entry = paths.rbegin(); entry != paths.rend(); next = &*entry++) {
    const Path& path = entry->first;
    if (next != nullptr && std::ranges::mismatch(path, next->first).in1 == path.end())
      entry->second = next->second;
  }
  for (const std::uint32_t* number : numbers) path_by_site_.push_back(*number);
}

FindingKey Lines::KeyOf(const sim::Finding& finding) const {
  FindingKey key{.kind = finding.kind};
  for (const sim::Location& side : finding.sides) {
    key.lines.push_back(Of(side.place));
    key.paths.push_back(path_by_site_[side.place.site]);
  }
  // A model's report totals what each allocating line loses.
  if (of_model_ && finding.kind == sim::Kind::kLeak) key.paths.clear();
  SortUniquely(key.lines);
  SortUniquely(key.paths);
  return key;
}

FindingKey Lines::KeyOf(sim::Kind kind, const sim::CallInstance& a,
                        const sim::CallInstance& b) const {
  return {kind, SortedPair(Of(a), Of(b)), SortedPair(path_by_site_[a.site], path_by_site_[b.site])};
}

bool PathQuota::Admit(const FindingKey& key) {
  Admitted& group = groups_[key.group()];
  const bool has_new_path = !std::ranges::includes(group.paths, key.paths);
  if (group.findings >= (has_new_path ? kMostAdmitted : kAlwaysAdmitted)) return false;
  ++group.findings;
  group.paths.insert(key.paths.begin(), key.paths.end());
  return true;
}

bool FindingSet::Covers(const FindingKey& key, sim::Severity severity) const {
  const auto found = findings_.find(key);
  return found != findings_.end() && (found->second.finding.severity == sim::Severity::kError ||
                                      severity == sim::Severity::kWarning);
}

bool FindingSet::Repeat(const FindingKey& key, sim::Severity severity) {
  if (Covers(key, severity)) {
    ++findings_.at(key).count;
    return true;
  }
  const auto tally = tallies_.find({key.group(), severity});
  if (tally == tallies_.end() || tally->second.findings < kMostInGroup) return false;
  FoldedFinding& latest = findings_.at(tally->second.latest);
  ++latest.count;
  latest.has_other_paths = true;
  return true;
}

void FindingSet::Continue(const sim::CallInstance& side, const sim::Location& sequel,
                          std::int64_t now) {
  const auto is_side = [&](const sim::Location& other) { return other.place.SameCall(side); };
  for (auto& [key, folded] : findings_) {
    if (std::ranges::none_of(folded.finding.sides, is_side)) continue;
    folded.finding.context.push_back(sequel);
    folded.found_at = now;
  }
}

void FindingSet::Add(const FindingKey& key, sim::Finding finding, std::int64_t found_at) {
  if (Repeat(key, finding.severity)) return;
  Tally& tally = tallies_[{key.group(), finding.severity}];
  tally = {tally.findings + 1, key};
  FoldedFinding& entry = findings_[key];
  entry = {std::move(finding), entry.count + 1, found_at};
}

}  // namespace rmacheck
