#include "report/triage.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck {
namespace {

// `covering` gives what covers a finding, or an empty string.
template <typename Covering>
void MoveAside(Result& result, std::vector<Triage::SetAside>& aside, Covering covering) {
  std::vector<ReportedFinding> kept;
  for (ReportedFinding& reported : result.findings) {
    if (std::string by = covering(reported); by.empty()) {
      kept.push_back(std::move(reported));
    } else {
      aside.push_back({std::move(reported), std::move(by)});
    }
  }
  result.findings = std::move(kept);
  // The search of a model does not go on past an error, so nothing is known of what lies behind
  // one.
  const bool has_error =
      std::ranges::any_of(aside, [](const auto& each) { return IsError(each.reported); });
  const bool stopped = result.model ? has_error || !result.model->exhaustive
                                    : result.exploration && !result.exploration->finished &&
                                          !result.exploration->deviations;
  if (stopped && !aside.empty() && std::ranges::none_of(result.gaps, &Gap::fatal)) {
    result.gaps.push_back(
        {.what = "the rest of the search, which a finding that is set aside may have ended",
         .fatal = true});
  }
}

}  // namespace

void Triage::Suppress(const std::vector<Suppression>& entries, const TraceInfo& info,
                      Result& result) {
  std::vector<bool> used(entries.size());
  MoveAside(result, suppressed, [&](const ReportedFinding& reported) {
    std::string by;
    for (std::size_t number = entries.size(); number-- > 0;) {
      if (!entries[number].Matches(info, reported.finding)) continue;
      used[number] = true;
      by = entries[number].where;
    }
    return by;
  });
  for (std::size_t number = 0; number < entries.size(); ++number) {
    if (!used[number]) unused.push_back(entries[number].where);
  }
}

void Triage::Subtract(const Baseline& baseline, const std::string& name, const TraceInfo& info,
                      Result& result) {
  // A line that names no callers stands for one finding with any.
  const auto fingerprint_of = [&](const ReportedFinding& reported) {
    const std::string exact = FingerprintOf(info, reported.finding);
    return baseline.contains(exact) ? exact
                                    : FingerprintOf(info, reported.finding, Callers::kWithout);
  };
  Baseline now;
  for (const ReportedFinding& reported : result.findings) ++now[fingerprint_of(reported)];
  for (const auto& [fingerprint, count] : baseline) gone += std::max(count - now[fingerprint], 0);
  MoveAside(result, known, [&](ReportedFinding& reported) -> std::string {
    const auto before = baseline.find(fingerprint_of(reported));
    if (before == baseline.end()) return "";
    if (now[before->first] <= before->second) return name;
    reported.finding.notes.push_back({fmt::format(
        "the baseline has {} like this, and the run has {}; it cannot tell which is new",
        before->second, now[before->first])});
    return "";
  });
}

}  // namespace rmacheck
