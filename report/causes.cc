#include "report/causes.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck {

std::vector<CauseOfFindings> ListCauses(const Result& result) {
  std::vector<CauseOfFindings> causes;
  for (std::size_t number = 0; number < result.findings.size(); ++number) {
    const std::optional<Cause>& cause = result.findings[number].cause;
    if (!cause) continue;
    // The jobs of a suite may be different programs that share the line.
    const auto known = std::ranges::find_if(causes, [&](const CauseOfFindings& each) {
      return each.cause.change == cause->change && each.cause.verified == cause->verified &&
             Describe(each.cause.line) == Describe(cause->line);
    });
    (known != causes.end() ? *known : causes.emplace_back(CauseOfFindings{*cause}))
        .findings.push_back(number);
  }
  return causes;
}

std::string DescribeCause(const Report& report, const Cause& cause) {
  return fmt::format("{}: {}{}", report.sources.Where(cause.line), cause.change,
                     cause.verified ? "" : " (not verified)");
}

std::string DescribeProof(const Report& report, const CauseOfFindings& each) {
  if (!each.cause.verified)
    return "not verified: it takes the fault out of its witness, but there was no time to check "
           "more";
  const std::size_t count = each.findings.size();
  const std::size_t all = report.result.findings.size();
  const std::string gone = all == 1                 ? "the finding goes"
                           : count == 2 && all == 2 ? "both findings go"
                           : count == all           ? fmt::format("all {} findings go", all)
                                          : fmt::format("{} of the {} findings go{}", count, all,
                                                        count == 1 ? "es" : "");
  return fmt::format("verified: in {} with this change, {} and no new one comes",
                     each.cause.searched ? "a new search" : "a check of the same run", gone);
}

}  // namespace rmacheck
