#include "checker/folding.h"

#include <algorithm>
#include <string>

namespace rmacheck {

Lines::Lines(const TraceInfo& info) {
  std::map<std::string, std::uint32_t> numbers;
  for (const Site& site : info.sites) {
    by_site_.push_back(numbers.emplace(Describe(UserFrame(site)), numbers.size()).first->second);
  }
}

FindingKey Lines::KeyOf(const sim::Finding& finding) const {
  FindingKey key{finding.kind, {}};
  for (const sim::Location& side : finding.sides) key.lines.push_back(Of(side.place));
  std::ranges::sort(key.lines);
  key.lines.erase(std::unique(key.lines.begin(), key.lines.end()), key.lines.end());
  return key;
}

FindingKey Lines::KeyOf(sim::Kind kind, const sim::Place& a, const sim::Place& b) const {
  if (Of(a) == Of(b)) return {kind, {Of(a)}};
  return {kind, {std::min(Of(a), Of(b)), std::max(Of(a), Of(b))}};
}

bool FindingSet::Covers(const FindingKey& key, sim::Severity severity) const {
  const auto found = findings_.find(key);
  return found != findings_.end() && (found->second.finding.severity == sim::Severity::kError ||
                                      severity == sim::Severity::kWarning);
}

bool FindingSet::Repeat(const FindingKey& key, sim::Severity severity) {
  if (!Covers(key, severity)) return false;
  ++findings_.at(key).count;
  return true;
}

void FindingSet::Continue(const sim::Place& side, const sim::Location& sequel, std::int64_t now) {
  const auto is_side = [&](const sim::Location& other) { return other.place.SameCall(side); };
  for (auto& [key, folded] : findings_) {
    if (std::ranges::none_of(folded.finding.sides, is_side)) continue;
    folded.finding.context.push_back(sequel);
    folded.found_at = now;
  }
}

void FindingSet::Add(const FindingKey& key, sim::Finding finding, std::int64_t found_at) {
  if (Repeat(key, finding.severity)) return;
  FoldedFinding& entry = findings_[key];
  entry = {std::move(finding), entry.count + 1, found_at};
}

}  // namespace rmacheck
