// Happens-before, as vector clocks (Fidge, 1988; Mattern, 1989) that tell forced order from lucky
// order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/order/tick_tree.h"
#include "traces/event.h"

namespace rmacheck::sim {

constexpr Tick EnterTick(std::int64_t index) { return 2 * index + 1; }
constexpr Tick LeaveTick(std::int64_t index) { return 2 * index + 2; }
constexpr std::int64_t IndexOfTick(Tick tick) { return (tick - 1) / 2; }

// A moment in one rank's life. The default is "not yet".
struct Stamp {
  Rank rank = 0;
  Tick tick = 0;

  explicit operator bool() const { return tick != 0; }
};

// Copies share their storage, and a rank's own tick stands apart from it, so taking a copy at every
// call costs the same at any number of ranks.
class Clock {
 public:
  Clock() = default;
  explicit Clock(Rank owner) : owner_(owner) {}

  [[nodiscard]] Tick Forced(Rank rank) const {
    return rank == owner_ ? own_ : others_.At(rank).forced;
  }
  // Forced or lucky.
  [[nodiscard]] Tick Observed(Rank rank) const {
    return rank == owner_ ? own_ : others_.At(rank).observed;
  }
  [[nodiscard]] bool Forces(Stamp stamp) const { return stamp && Forced(stamp.rank) >= stamp.tick; }
  [[nodiscard]] bool Observes(Stamp stamp) const {
    return stamp && Observed(stamp.rank) >= stamp.tick;
  }
  [[nodiscard]] bool empty() const { return others_.empty() && own_ == 0; }
  // Whether all that this clock has observed lies at or before `frontier`, a tick for each rank.
  [[nodiscard]] bool Behind(const std::vector<Tick>& frontier) const;

  // Whether it forces all that `other` does, on the first `ranks` ranks.
  [[nodiscard]] bool Includes(const Clock& other, Rank ranks) const;

  void Advance(Tick tick) { own_ = tick; }
  void Join(const Clock& other, Order order = Order::kForced);
  void Observe(Stamp stamp) { Raise(stamp.rank, {0, stamp.tick}, Order::kLucky); }
  void Force(Stamp stamp) { Raise(stamp.rank, {stamp.tick, stamp.tick}, Order::kForced); }
  void Clear() { *this = Clock(); }
  // Joins a clock that is known to include this one, and shares its storage.
  void Adopt(const Clock& later);

  // For each of the first `ranks` ranks, the latest tick that all the clocks force.
  static std::vector<Tick> ForcedByAll(const std::vector<const Clock*>& clocks, Rank ranks);

 private:
  friend class ClockUnion;

  void Raise(Rank rank, Ticks ticks, Order order);
  void JoinOthers(const Clock& other, Order order);
  void Disown();

  TickTree others_;  // the owner's entry is ignored, and is at most `own_`
  Rank owner_ = -1;
  Tick own_ = 0;
};

// All that happens before an access starts: its issue, and for a target access the synchronisation
// that lets it in. Asking both is cheaper than joining them for every operation.
struct StartClocks {
  const Clock& issue;
  const Clock* gate = nullptr;
  const Clock* call = nullptr;    // of a file access, which counts as starting before its call
  const Clock* opened = nullptr;  // likewise: what any rank knew as it entered the collective open

  [[nodiscard]] bool Forces(Stamp stamp) const {
    return issue.Forces(stamp) || (gate != nullptr && gate->Forces(stamp));
  }
  [[nodiscard]] bool Observes(Stamp stamp) const {
    return issue.Observes(stamp) || (gate != nullptr && gate->Observes(stamp));
  }
  [[nodiscard]] Tick Forced(Rank rank) const {
    return std::max(issue.Forced(rank), gate != nullptr ? gate->Forced(rank) : 0);
  }
};

// Joins many clocks. Those that share storage, as all do after a barrier, are joined in O(1).
class ClockUnion {
 public:
  void Add(const Clock& clock);
  [[nodiscard]] const Clock& clock() const { return total_; }

 private:
  Clock total_;
  TickTree last_added_;
};

}  // namespace rmacheck::sim
