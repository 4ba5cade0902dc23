// How often each rank runs each line. That rules out most collective calls without a check.
#pragma once

#include <map>
#include <vector>

#include "checker/causes/repair.h"

namespace rmacheck::causes {

class LineCounts {
 public:
  explicit LineCounts(const Trace& trace);

  // False if the repair adds a collective call that the ranks cannot all make equally often.
  [[nodiscard]] bool MayMatch(const Repair& repair) const;

 private:
  const TraceInfo& info_;
  std::vector<std::map<std::pair<SiteId, Op>, std::int64_t>> counts_;  // by rank
};

}  // namespace rmacheck::causes
