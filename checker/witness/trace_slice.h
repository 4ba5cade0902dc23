// The second pass: it takes from a trace the stretches that witnesses and searches are made of.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "checker/races/race_scan.h"
#include "checker/replay/replayer.h"
#include "traces/trace.h"

namespace rmacheck {

// A call, and what the recorded run made of it.
struct RecordedCall {
  Event event;
  sim::CallInstance place;
  sim::Clock left;  // its rank's clock when it returned; empty if it had not
  // Likewise once it was entered, for a call that takes its order from others by that alone.
  sim::Clock entered;
};

// What calls sent, received and fetched in the recorded run, by rank and index.
struct Outcomes {
  template <typename Value>
  using ByCall = std::map<std::pair<Rank, std::int64_t>, Value>;

  ByCall<sim::Send> sends;
  ByCall<sim::Receive> receives;
  ByCall<sim::Send> matches;  // by the receive
  ByCall<std::uint64_t> writers;
  std::set<std::uint64_t> initial_values;  // as in sim::Reading
};

struct SliceRequest {
  std::int64_t begin = 0;  // the serial of the first call to enter
  std::int64_t end = 0;
  std::set<std::int64_t> pinned;  // calls before `begin` that have to be kept
  bool for_search = false;
  const Race* race = nullptr;  // whose accesses to follow
};

struct TraceSlice {
  std::vector<Event> prologue;                    // rebuilds the state at the beginning
  std::shared_ptr<const replay::Replayer> start;  // for a search
  std::span<const RecordedCall> calls;            // in the order that they returned
  std::vector<RecordedCall> unfinished;           // entered by the end, and not left
  std::vector<bool> ended;                        // by rank
  std::optional<PastAccess> sides[2];             // of the race
};

struct TraceSlices {
  std::vector<TraceSlice> slices;  // in the order asked for
  std::vector<RecordedCall> log;
  Outcomes outcomes;
  Outcomes::ByCall<sim::CallInstance> places;
};

// It runs just as `scan` did. `places` are calls to look up.
TraceSlices TakeSlices(const Trace& trace, const RaceScan& scan,
                       std::span<const SliceRequest> requests, const CallSet& places);

}  // namespace rmacheck
