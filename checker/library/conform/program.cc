#include "checker/library/conform/program.h"

#include <algorithm>

#include "checker/predict/check_calls.h"
#include "checker/races/race_scan.h"
#include "traces/views.h"

namespace rmacheck::conform {

std::unique_ptr<Trace> ToTrace(const Program& program, const std::string& library,
                               bool big_endian) {
  TraceInfo info{.ranks = program.ranks,
                 .has_accesses = true,
                 .has_data = true,
                 .library = library,
                 .big_endian = big_endian};
  std::vector<Event> events = program.events;
  for (Event& event : events) {
    event.site = static_cast<SiteId>(info.sites.size());
    info.sites.push_back({{{.file = "program", .line = static_cast<int>(event.site)}}});
  }
  return MakeTrace(std::move(info), std::move(events));
}

bool IsLegal(const Program& program) {
  const std::unique_ptr<Trace> trace = ToTrace(program);
  const RaceScan scan = ScanTrace(*View(*trace, Layer::kCalls), Lines(trace->info()), {});
  return std::ranges::none_of(scan.gaps, &Gap::fatal) &&
         std::ranges::none_of(scan.findings.all(), [](const auto& entry) {
           return entry.second.finding.severity == sim::Severity::kError;
         });
}

bool CanDeadlock(const Program& program) {
  const Result result = CheckCalls(*View(*ToTrace(program), Layer::kCalls), {});
  return std::ranges::any_of(result.findings, [](const ReportedFinding& reported) {
    return reported.finding.kind == sim::Kind::kDeadlock;
  });
}

}  // namespace rmacheck::conform
