// Shortens the start of a long run to the calls that its state still rests on: the creations of
// live objects, open epochs, and messages and collectives under way. Those calls, made again,
// rebuild the state, so a witness needs no other form of snapshot.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/core/observer.h"

namespace rmacheck {

class PrefixMinimiser {
 public:
  // `pinned` holds the serial of every call that a later Minimise may ask for.
  explicit PrefixMinimiser(std::set<std::int64_t> pinned) : pinned_(std::move(pinned)) {}

  // A call that has been left, with the sync points that it arrived at.
  void Add(const Event& event, const sim::CallInstance& place,
           std::span<const sim::SyncPoint> sync_points);
  [[nodiscard]] std::vector<Event> Minimise(const std::set<std::int64_t>& wanted) const;

 private:
  // Names a set of calls that stand or fall together, such as a lock and its unlock.
  using CallGroup = std::uint64_t;
  // Names a place that one group at a time is open in, such as a handle or a lock's target.
  using Slot = std::uint64_t;

  struct Call {
    Event event;
    std::int64_t serial = 0;
    std::vector<CallGroup> part_of;
    std::vector<CallGroup> needs;
  };

  void Open(Call& call, Slot slot);
  void Join(Call& call, Slot slot, bool closes);
  void Need(Call& call, Slot slot);
  void BindHandles(Call& call);
  void BindEpochs(Call& call);
  [[nodiscard]] std::vector<bool> Needed(const std::set<std::int64_t>& wanted) const;

  std::set<std::int64_t> pinned_;
  std::vector<Call> calls_;
  std::unordered_map<Slot, CallGroup> slots_;
  std::unordered_map<CallGroup, std::int32_t> awaited_parties_;  // of the sync points under way
  std::size_t size_before_dropping_ = 1 << 12;
};

}  // namespace rmacheck
