// Tries repairs on whatever was checked, and gives each finding the best one that holds.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "checker/causes/repair.h"

namespace rmacheck::causes {

// In calls and states.
inline std::int64_t WorkOf(const Result& result) { return result.coverage.events + result.states; }

struct Recheck {
  std::int64_t work = 0;
  std::optional<Account> account;  // none if the repair cannot be applied, or makes a rank hang
  bool finished = true;            // in the time that it was given
};

// A trace or a model.
struct Subject {
  const TraceInfo& info;
  // None if no small change could remove the finding of this number.
  std::function<std::vector<Repair>(std::size_t finding)> candidates;
  std::function<Recheck(const Repair& repair, double seconds)> check;
  bool searches = false;  // as in Cause
};

// It takes as long as the check did, `result.seconds`, or a little longer after a very short one.
// It ends within `most_seconds`, unless that is 0.
void FindCauses(const Subject& subject, double most_seconds, Result& result);

}  // namespace rmacheck::causes
