// Settles a scan's candidates: a finding with a witness, nothing, or a gap in the verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "checker/deadline.h"
#include "checker/races/race_scan.h"
#include "checker/result.h"
#include "checker/witness/trace_slice.h"

namespace rmacheck {

// The stretch of the run in which to look for other schedules.
SliceRequest SearchRequest(const Candidate& candidate, std::int64_t events);

struct Prediction {
  std::optional<ReportedFinding> finding;
  std::optional<Gap> gap;
  std::int64_t states = 0;
};

struct PredictionInput {
  const TraceInfo& info;
  const Lines& lines;
  const Outcomes& outcomes;
  const Deadline& deadline;
  std::int64_t events;  // in the whole run
  std::int64_t work;    // see Budget
};

// `slices` has one for each kept candidate. The candidates are all races or all deadlocks.
Prediction Predict(const PredictionInput& input, const Candidates& candidates,
                   std::span<const TraceSlice> slices);

}  // namespace rmacheck
