// Joins what the steering saw of a run with what the check of its trace found.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checker/result.h"
#include "checker/systems/program/run_controller.h"
#include "traces/trace.h"

namespace rmacheck::steering {

using Resolver = std::function<std::vector<Frame>(const RawFrame&)>;

Site ResolveSite(const std::vector<RawFrame>& frames, const Resolver& resolve);

struct RunEnding {
  RunOutcome outcome;
  const Channel* channel = nullptr;
  std::optional<RankFailure> failure;
  bool failed = false;  // the job did, by itself and with every rank recorded
  bool threaded = false;
  const std::deque<std::vector<Move>>* passing = nullptr;  // some runs that had no error
  // Whether the errors so far are all suppressed or in the baseline. A failure then stands alone.
  std::function<bool(const Account&)> is_set_aside;

  // Empty unless a rank or the job failed.
  [[nodiscard]] std::string DescribeEnding(const TraceInfo& info) const;
};

// What the run showed by itself is confirmed, and its witness gets the run's decisions. A crash or
// a hang that nothing else explains becomes a finding.
void Judge(const RunEnding& run, const Resolver& resolve, Account& account);

}  // namespace rmacheck::steering
