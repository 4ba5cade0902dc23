// Which wildcard receives could have taken another message without the program noticing.
//
// Receives that cannot tell their messages apart form a series. One is *open* if a message that a
// later receive took could have come in its place. Once a receive is not open, all of the series'
// messages so far must have been sent, whichever receive took which. That is known only afterwards,
// so a pass assumes that a receive is not open unless an earlier pass found that it is.
//
// If a receive outside the series took the rival message, another match shifts the messages of all
// receives up to that one. Those are *unsettled*, even if they name their source.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "checker/replay/premises.h"
#include "sim/core/observer.h"

namespace rmacheck {

using replay::CallSet;

struct OpenReceive {
  sim::CallInstance place;
  // The rank waits for something else before the series goes on, so another match may deadlock.
  bool interrupted = false;
  bool outside = false;  // it took a rival message, and is no part of that series
};

class Wildcards {
 public:
  Wildcards(Rank ranks, const CallSet& known_open) : known_open_(known_open), waits_(ranks) {}

  sim::Clock Posted(const sim::Receive& receive, const sim::Clock& clock);
  void Matched(const sim::Send& send, const sim::Receive& receive);
  sim::Clock Completed(const sim::Receive& receive, sim::Tick when);
  void Awaited(Rank rank) { ++waits_[rank]; }

  [[nodiscard]] std::vector<OpenReceive> Open() const;

 private:
  struct Seen {
    sim::CallInstance place;
    sim::Member source = kAny;
    sim::Tick completed = 0;
    std::int64_t waits = 0;  // by its rank, up to its completion
  };

  // Messages from `source` that any of the receives from `begin` to `end` could have taken.
  struct Rivalry {
    std::size_t begin = 0;
    std::size_t end = 0;
    sim::Member source = 0;
    sim::CallInstance taker;
  };

  struct Series {
    std::vector<Seen> receives;
    std::vector<Rivalry> rivalries;
    sim::ClockUnion sends;
    sim::Clock first_posted;  // since the latest receive that is not open
  };

  using Key = std::pair<sim::Envelope, std::int64_t>;  // the pattern and the payload

  static std::size_t PositionIn(const Series& series, const sim::CallInstance& place);
  static void AddRival(Series& series, const sim::Send& send, const sim::CallInstance& taker);
  static void CollectOpen(const Series& series, std::vector<OpenReceive>& open);
  sim::Clock JoinSeries(const Key& key, const sim::CallInstance& place, const sim::Clock& clock);

  const CallSet& known_open_;
  std::map<Key, Series> series_;
  std::set<Key> ending_open_;  // the series whose latest receive is open
  // By rank and index, with the payloads that may have shifted.
  std::map<CallSet::value_type, std::set<std::int64_t>> unsettled_;
  std::vector<std::int64_t> waits_;
};

}  // namespace rmacheck
