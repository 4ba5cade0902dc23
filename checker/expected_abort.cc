
#include <algorithm>

#include "checker/death.h"
#include "traces/launchers.h"

namespace rmacheck {
namespace {

// A launcher's status is its job's. That of any other command may stand for more, and a timeout or
// an unrecorded process is no abort.
bool IsFailureOfTheJob(const TraceInfo& info) {
  const std::string_view failure = info.failure;
  if (failure.find(';') != failure.npos) return false;
  const bool of_rank = failure.starts_with("rank ");
  return (of_rank || IsLauncher(info.command.substr(0, info.command.find(' ')))) &&
         (failure.find(kExitedWith) != failure.npos || failure.find(kKilledBy) != failure.npos);
}

// An illegal call that was its rank's last, and so is what the job tests.
bool IsAbortedCall(const sim::Finding& finding, const Result& result) {
  return finding.kind == sim::Kind::kArgumentMisuse &&
         std::ranges::any_of(result.gaps, [&](const Gap& gap) {
           return gap.of_early_end && gap.place &&
                  gap.place->site == finding.sides.front().place.site;
         });
}

}  // namespace

void ExcuseAbort(const TraceInfo& info, Result& result) {
  if (std::ranges::none_of(result.gaps, &Gap::of_early_end)) return;
  std::erase_if(result.findings, [&](const ReportedFinding& reported) {
    return IsDeath(reported.finding) || IsAbortedCall(reported.finding, result);
  });
  std::erase_if(result.gaps, [&](const Gap& gap) {
    return gap.of_early_end || (gap.what == info.failure && IsFailureOfTheJob(info));
  });
  result.gaps.push_back({.what = "what would have followed an expected abort"});
}

}  // namespace rmacheck
