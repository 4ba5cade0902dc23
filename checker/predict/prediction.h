// Settles a scan's candidates: a finding with a witness, nothing, or a gap in the verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "checker/predict/schedules.h"
#include "checker/witness/trace_slice.h"

namespace rmacheck {

// The stretch of the run in which to look for other schedules.
SliceRequest SearchRequest(const Candidate& candidate, std::int64_t events);

struct Prediction {
  std::optional<ReportedFinding> finding;
  std::optional<Gap> gap;
  std::int64_t states = 0;
};

struct PredictionInput : ScheduleCheck {
  const Outcomes& outcomes;
  std::int64_t events;  // in the whole run
};

// `slices` has one for each kept candidate. The candidates are all races or all deadlocks.
Prediction Predict(const PredictionInput& input, const Candidates& candidates,
                   std::span<const TraceSlice> slices);

}  // namespace rmacheck
