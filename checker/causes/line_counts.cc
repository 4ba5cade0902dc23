#include "checker/causes/line_counts.h"

#include <algorithm>

#include "checker/causes/repaired_trace.h"
#include "traces/views.h"

namespace rmacheck::causes {

LineCounts::LineCounts(const Trace& trace) : info_(trace.info()), counts_(info_.ranks) {
  for (Rank actor = 0; actor < info_.actors(); ++actor) {
    auto& counts = counts_[info_.ProcessOf(actor)];
    ForEachEvent(trace, actor, [&](const Event& event) { ++counts[{event.site, event.op}]; });
  }
}

bool LineCounts::MayMatch(const Repair& repair) const {
  // The ranks of a run that failed have stopped at different points.
  if (std::ranges::none_of(repair.front().calls, IsCollective) || !info_.failure.empty())
    return true;
  std::vector<std::int64_t> calls(counts_.size());
  for (const Edit& edit : repair) {
    const std::vector<bool> at_line = SitesAtLine(info_, edit);
    for (std::size_t rank = 0; rank < calls.size(); ++rank) {
      for (const auto& [call, count] : counts_[rank]) {
        if (at_line[call.first] && edit.of.value_or(call.second) == call.second)
          calls[rank] += count;
      }
    }
  }
  const std::ptrdiff_t absent = std::ranges::count(calls, 0);
  const Edit& edit = repair.front();
  if (!edit.origin.frames.empty())
    return edit.calls.front() == Op::kFileSync || absent + 1 < info_.ranks || absent == 0;
  return absent == 0 && (!edit.of || std::ranges::count(calls, calls.front()) == info_.ranks);
}

}  // namespace rmacheck::causes
