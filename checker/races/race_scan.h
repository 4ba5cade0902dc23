// One streaming pass over a trace in its recorded order: what went wrong in it, and what might in
// another.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "checker/deadline.h"
#include "checker/folding.h"
#include "checker/races/race_detector.h"
#include "checker/races/wildcards.h"
#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck {

// Something that only a search over other schedules can settle.
struct Candidate {
  sim::CallInstance first;  // the earliest call concerned
  std::int64_t found_at = 0;
  std::optional<Race> race;  // for a deadlock, a lock held while waiting and a request for it
  sim::Finding finding;      // what to report if the race can happen
};

struct Candidates {
  std::vector<Candidate> kept;
  std::int64_t count = 0;  // with those that were not kept
};

// Where the accesses race, or might.
struct RacyStripes {
  std::set<Stripe> stripes;
  std::int64_t latest_call = 0;  // how many had been entered when the last was found
};

struct RaceScan {
  FindingSet findings;
  std::map<FindingKey, Candidates> races;
  Candidates deadlocks;
  RacyStripes racy;
  std::vector<Gap> gaps;
  Coverage coverage;
  CallSet open_receives;      // as this pass assumed
  replay::Premises premises;  // likewise
  // For the premises of another pass.
  std::set<SiteId> evidence;
  CallSet late_unlocks;
  replay::Reliance reliance;
  bool finished = false;  // before the deadline

  [[nodiscard]] bool HasRaces() const;
};

struct ScanProgress {
  std::int64_t calls = 0;
  std::int64_t plain_accesses = 0;  // of those, the loads, stores and calls in a series
  std::int64_t kept_accesses = 0;   // that can still race
  bool has_races = false;           // or suspects some
};

struct ScanScope {
  AddressShard shard;
  // Asked now and then, if given. False leaves the scan unfinished.
  std::function<bool(ScanProgress so_far)> goes_on;
  replay::Premises premises;
  std::int64_t calls_before_thinning = kWholeRun;
};

// Repeats the pass where wildcard receives call for it.
RaceScan ScanTrace(const Trace& trace, const Lines& lines, const Deadline& deadline,
                   const ScanScope& scope = {});

}  // namespace rmacheck
