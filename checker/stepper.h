// Steps through one schedule, and tells what each call changes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "checker/library/data/contents.h"
#include "sim/core/describe.h"
#include "traces/trace.h"

namespace rmacheck {

struct ReplayStep {
  std::int64_t number = 0;  // from 1, in the order that the calls return
  const Event& event;
  std::vector<sim::Fact> ended;
  std::vector<sim::Fact> begun;
};

struct ReplayEnd {
  std::int64_t steps = 0;
  bool stopped = false;  // before the schedule was over
  std::vector<sim::Fact> facts;
  std::vector<Event> unfinished;  // the calls that ranks are stuck in
  std::vector<bytes::Snapshot> contents;
};

struct ReplayOptions {
  std::int64_t first_step = 1;
  std::optional<ByteRange> contents;  // the part of each window and file to take at the end
};

// Calls `show` from the first step on, until it returns false.
ReplayEnd Replay(const Trace& trace, const ReplayOptions& options,
                 const std::function<bool(const ReplayStep&)>& show);

}  // namespace rmacheck
