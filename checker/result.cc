#include "checker/result.h"

#include <algorithm>

namespace rmacheck {

Verdict Result::verdict(bool strict) const {
  const auto counts = [&](const ReportedFinding& reported) { return strict || IsError(reported); };
  if (std::ranges::any_of(findings, counts)) return Verdict::kFindings;
  return std::ranges::any_of(gaps, &Gap::fatal) ? Verdict::kInconclusive : Verdict::kClean;
}

Verdict Result::VerdictOfJob(std::size_t job, bool strict) const {
  const auto counts = [&](const ReportedFinding& reported) {
    return (strict || IsError(reported)) && std::ranges::count(reported.jobs, job) > 0;
  };
  if (std::ranges::any_of(findings, counts)) return Verdict::kFindings;
  return jobs[job].complete ? Verdict::kClean : Verdict::kInconclusive;
}

}  // namespace rmacheck
