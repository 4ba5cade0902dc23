#include "tests/checker/findings.h"

#include <algorithm>
#include <sstream>

#include "traces/text/text.h"

namespace rmacheck {

std::set<int> LinesOf(const Trace& trace, const sim::Finding& finding) {
  std::set<int> lines;
  for (const sim::Location& side : finding.sides) {
    lines.insert(UserFrame(trace.info().sites[side.place.site]).line);
  }
  return lines;
}

std::string Label(const Trace& trace, const sim::Finding& finding) {
  std::string label(sim::Name(finding.kind));
  for (const int line : LinesOf(trace, finding)) label += " " + std::to_string(line);
  return label;
}

bool WitnessReproduces(const Trace& trace, const ReportedFinding& reported) {
  const std::unique_ptr<Trace> witness = ParseText(reported.witness, "witness.rmt");
  return std::ranges::any_of(
      Check(*witness, {.other_schedules = false}).findings, [&](const ReportedFinding& again) {
        return again.finding.severity == reported.finding.severity &&
               Label(*witness, again.finding) == Label(trace, reported.finding);
      });
}

std::vector<std::string> ErrorsOf(std::string_view text) {
  const std::unique_ptr<Trace> trace = ParseText(text, "test.rmt");
  const Result result = Check(*trace);
  std::vector<std::string> errors;
  for (const ReportedFinding& reported : result.findings) {
    if (!WitnessReproduces(*trace, reported)) errors.emplace_back("bad witness");
    if (reported.finding.severity != sim::Severity::kError) continue;
    errors.push_back(std::string(sim::Name(reported.finding.certainty)) + " " +
                     Label(*trace, reported.finding));
  }
  if (std::ranges::any_of(result.gaps, &Gap::fatal)) errors.emplace_back("inconclusive");
  std::ranges::sort(errors);
  return errors;
}

std::string WholeReport(const Trace& trace, const Result& result) {
  std::ostringstream out;
  out << result.coverage.events << " calls, " << result.coverage.one_sided_operations << '\n';
  for (const ReportedFinding& reported : result.findings) {
    const sim::Finding& finding = reported.finding;
    out << Label(trace, finding) << sim::Name(finding.severity) << sim::Name(finding.certainty)
        << finding.message << reported.count << '\n';
    for (const auto* locations : {&finding.sides, &finding.context}) {
      for (const sim::Location& location : *locations)
        out << location.place.serial << location.detail << '\n';
    }
    out << reported.witness;
  }
  for (const Gap& gap : result.gaps) out << gap.what << gap.fatal << gap.count;
  return out.str();
}

Result CheckInShares(const Trace& trace, int shares) {
  const auto collect = [&] {
    std::vector<ShardScan> shard_scans;
    for (int part = 1; part < shares; ++part)
      shard_scans.push_back(ScanShard(trace, AddressShard(part, shares), {}));
    return shard_scans;
  };
  return Check(trace, {.helpers = {shares - 1, collect}});
}

}  // namespace rmacheck
