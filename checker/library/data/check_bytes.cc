#include "checker/library/data/check_bytes.h"

#include <fmt/core.h>

#include <set>

#include "checker/folding.h"
#include "checker/library/data/scan_bytes.h"
#include "checker/library/deep/misplaced_bytes.h"
#include "traces/views.h"

namespace rmacheck {

void CheckBytes(const Trace& trace, const Deadline& deadline, Result& result) {
  const std::unique_ptr<Trace> view = View(trace, Layer::kData);
  const bytes::ByteScan scan = bytes::ScanBytes(*view, deadline);
  const Lines lines(trace.info());
  std::set<std::uint32_t> at_fault;
  for (const ReportedFinding& reported : result.findings) {
    const sim::Finding& finding = reported.finding;
    if (finding.kind == sim::Kind::kLeak || finding.kind == sim::Kind::kAssertion) continue;
    for (const sim::Location& side : finding.sides) at_fault.insert(lines.Of(side.place));
  }
  for (const auto& [corruption, count] : scan.corruptions) {
    if ((corruption.writer && at_fault.contains(lines.Of(*corruption.writer))) ||
        (corruption.fetched && at_fault.contains(lines.Of(corruption.call))) ||
        (!corruption.writer && !corruption.fetched && !at_fault.empty())) {
      continue;
    }
    sim::Finding finding = bytes::ToFinding(corruption, trace.info());
    std::string witness = bytes::WriteWitness(*view, corruption, finding);
    result.findings.push_back({std::move(finding), count, std::move(witness)});
    result.findings.back().wrong_bytes = {corruption.address - corruption.base, corruption.expected,
                                          corruption.actual};
    if (trace.info().deep) library::TraceWrongBytes(trace, corruption, result.findings.back());
  }
  result.gaps.insert(result.gaps.end(), scan.gaps.begin(), scan.gaps.end());
  Coverage& coverage = result.coverage;
  coverage.compared = scan.compared;
  const std::int64_t others =
      coverage.one_sided_operations + coverage.file_accesses - scan.compared;
  if (others <= 0) return;
  result.gaps.push_back(
      {.what =
           fmt::format("the bytes of {} of the operations: they move none, were overwritten, or "
                       "may have met a store of the program's before they could be looked at",
                       others)});
}

}  // namespace rmacheck
