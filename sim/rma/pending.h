// One-sided operations in flight: when each may land, and when it has to (rules 5, 6, 18 and 20).
//
// In a passive epoch an operation may wait at its origin until "the ensuing synchronization call"
// enables it (MPI 4.1, One-Sided Communications, "Progress"). MPICH's ch3 and Open MPI's pt2pt do
// so.
#pragma once

#include <string_view>
#include <vector>

#include "sim/core/state.h"

namespace rmacheck::sim {

struct PendingOperation {
  Access access;  // only its place and its manner, until it has begun
  Clock past;
  bool enabled = true;         // MPI has to carry it out
  std::uint32_t unlanded = 0;  // once it has begun, a bit for each part that lands by itself

  // For the call that the machine enters next.
  void Issue(const State& state, const Event& call);
  // Its lock has been granted, or its target exposed.
  void Begin(const Access& begun, const StartClocks& before, int parts = 1);
  // Whether it has to land after `earlier` wherever the two overlap.
  [[nodiscard]] bool IsOrderedAfter(const PendingOperation& earlier) const;

  // Likewise wherever they lie, because of a fence or a signal.
  [[nodiscard]] bool IsDeliveredAfter(const PendingOperation& earlier) const;
  [[nodiscard]] Rank origin() const { return access.place.rank; }
  [[nodiscard]] LockName lock() const { return {access.kind.object, access.kind.target}; }
};

// Whether leaving `call` completes the target access, which has to have landed by then.
bool Completes(const State& state, const Event& call, const Access& access);

// Whether `call` enables the operation at `target` that its rank has issued before, in `issue`.
bool Enables(const State& state, const Event& call, const CallInstance& issue, LockName target);

// Marks the operations that `call` enables, and calls named(operation) for those that it names.
// They come newest first, and are PendingOperations that can tell whether they overlap.
template <typename Iterator, typename Named>
void Enable(const State& state, const Event& call, Iterator newest, Iterator end,
            const Named& named) {
  // An atomic whose request is waited for takes with it those that it has to follow.
  std::vector<Iterator> awaited;
  for (Iterator each = newest; each != end; ++each) {
    if (each->enabled) continue;
    if (Enables(state, call, each->access.place, each->lock())) {
      named(*each);
    } else if (std::ranges::none_of(awaited, [&](Iterator later) {
                 return later->IsOrderedAfter(*each) && later->Overlaps(*each);
               })) {
      continue;
    }
    each->enabled = true;
    if (FamilyOf(call.op) == Family::kCompletion) awaited.push_back(each);
  }
}

// For reports: what follows the name of an operation that nothing has enabled, and the remedy.
inline constexpr std::string_view kNeverFlushed = "is not flushed, so MPI need not carry it out";
inline constexpr std::string_view kFlushBeforeWaiting =
    "call MPI_Win_flush on the operation's target before waiting for the answer to it";

// The first update at each target that the process has issued and not enabled, oldest first.
// `call` is the one that it is in, or null.
std::vector<CallInstance> UnflushedUpdates(const State& state, Rank process, const Event* call);

}  // namespace rmacheck::sim
