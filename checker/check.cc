#include "checker/check.h"

#include <algorithm>

#include "checker/causes/slips.h"
#include "checker/causes/trace_causes.h"
#include "checker/death.h"
#include "checker/library/data/check_bytes.h"
#include "checker/library/deep/check_library.h"
#include "traces/views.h"

namespace rmacheck {

Result Check(const Trace& trace, const CheckOptions& options) {
  const TraceInfo& info = trace.info();
  const Deadline deadline(options.timeout_seconds);
  const std::unique_ptr<Trace> calls = View(trace, Layer::kCalls);
  Result result = CheckCalls(*calls, options);
  causes::RecogniseSlips(info, result);
  result.seconds = deadline.Elapsed();
  if (options.causes && !deadline.Passed())
    causes::FindCausesInTrace(*calls, {deadline.Remaining(), options.other_schedules}, result);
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
