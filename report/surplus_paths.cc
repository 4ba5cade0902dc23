#include "report/surplus_paths.h"

#include <fmt/core.h>

#include <map>
#include <vector>

#include "checker/folding.h"
#include "report/report.h"

namespace rmacheck {

void FoldSurplusPaths(const TraceInfo& info, Result& result) {
  if (result.findings.size() < 2) return;
  const Lines lines(info);
  PathQuota quota;
  std::vector<ReportedFinding> kept;
  std::map<FindingKey::Group, std::size_t> firsts;
  std::map<std::size_t, std::int64_t> folded;  // by position in `kept`
  for (ReportedFinding& reported : result.findings) {
    const FindingKey key = lines.KeyOf(reported.finding);
    const std::size_t first = firsts.try_emplace(key.group(), kept.size()).first->second;
    if (quota.Admit(key)) {
      kept.push_back(std::move(reported));
    } else {
      kept[first].count += reported.count;
      ++folded[first];
    }
  }
  for (const auto& [first, count] : folded) {
    kept[first].finding.notes.push_back({fmt::format(
        "it stands for {} at the same lines, with other callers", Count(count, "more finding"))});
  }
  result.findings = std::move(kept);
}

}  // namespace rmacheck
