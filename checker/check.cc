#include "checker/check.h"

#include <algorithm>

#include "checker/death.h"
#include "checker/library/data/check_bytes.h"
#include "checker/library/deep/check_library.h"
#include "traces/views.h"

namespace rmacheck {

Result Check(const Trace& trace, const CheckOptions& options) {
  const TraceInfo& info = trace.info();
  const Deadline deadline(options.timeout_seconds);
  Result result = CheckCalls(*View(trace, Layer::kCalls), options);
  if (info.death) ExplainDeath(trace, result);
  if (info.has_data) CheckBytes(trace, deadline, result);
  if (info.deep) CheckLibrary(trace, {deadline.Remaining(), options.other_schedules}, result);
  std::ranges::stable_sort(result.findings, {}, [](const ReportedFinding& reported) {
    return reported.finding.severity;
  });
  result.seconds = deadline.Elapsed();
  return result;
}

}  // namespace rmacheck
