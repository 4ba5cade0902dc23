#include "checker/races/quick_scan.h"

#include <algorithm>

namespace rmacheck {
namespace {

// A witness of a short run holds all of it, so its order has to fit its values.
bool NeedsValues(const RaceScan& scan) {
  return scan.HasRaces() || !scan.deadlocks.kept.empty() ||
         std::ranges::any_of(scan.gaps, &Gap::fatal) ||
         (!scan.findings.all().empty() && scan.coverage.events <= kWholeRun);
}

}  // namespace

RaceScan ScanQuickly(const Trace& trace, const Lines& lines, const Deadline& deadline,
                     const ScanScope& scope) {
  if (trace.info().failure.empty()) {
    ScanScope without = scope;
    without.premises.follows_values = false;
    without.goes_on = [&](ScanProgress so_far) {
      return !so_far.has_races && (!scope.goes_on || scope.goes_on(so_far));
    };
    RaceScan scan = ScanTrace(trace, lines, deadline, without);
    if (!NeedsValues(scan)) return scan;
  }
  return ScanTrace(trace, lines, deadline, scope);
}

}  // namespace rmacheck
