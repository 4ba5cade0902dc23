// The machine for a driver that makes the choices itself, rather than reading them from a trace:
// who is granted a lock, when an atomic lands, and which message a wildcard takes. The driver holds
// the bytes, and reports every load and store that matters.
#pragma once

#include <vector>

#include "sim/core/machine.h"
#include "sim/core/move.h"
#include "sim/order/symmetric_hash.h"

namespace rmacheck::sim {

// A move that is MPI's to make. For kGrant, `which` is the window and `option` the target. For
// kMatch they are the index of the receiving call and the member that sends.
struct Choice {
  Move move;
  CallInstance call;  // that asked for the lock, or posted the receive
  Footprint footprint;
  bool needed = true;    // an operation or a call waits for it
  bool possible = true;  // no other holder of the lock is in the way
  Pairing pairing;
};

class Executor : public Machine {
 public:
  explicit Executor(const TraceInfo& info);

  // No lock on the window will be exclusive, so its locks are granted without asking.
  void PromiseSharedLocks(Handle window);

  // These append the locks that `process` has yet to be granted, and the messages that its open
  // receives can take.
  void ListGrants(Rank process, std::vector<Choice>& choices) const;
  void ListMatches(Rank process, std::vector<Choice>& choices) const;
  // All that has to precede a match.
  [[nodiscard]] Clock CauseOf(const Choice& match) const;
  // For a grant, it returns what precedes the operations that it lets in.
  Clock Make(const Choice& choice, Observer& observer);
  // A receive that names its source has no choice. False if the process has none that can match.
  bool MakeForcedMatch(Rank process, Observer& observer);
  // Cancels the request's receive, which has not been matched.
  void Withdraw(Rank process, Handle request);

  // Nothing can refer to the block any more.
  void ForgetBlock(Rank process, std::int64_t address);

  // Adds order that this schedule has by luck.
  void Observe(Rank actor, const Clock& clock) {
    state_.ranks[actor].observes = true;
    state_.ranks[actor].clock.Join(clock, Order::kLucky);
  }

  // These three give all of the state that bears on what can yet happen, except memory, signals
  // and the handles' names, which the driver knows better.
  void MarkMoments(SymmetricHash& hasher) const;
  void AddTo(SymmetricHash& hasher) const;
  void AddRequestTo(SymmetricHash& hasher, std::uint64_t name, Rank actor, Handle request) const;
};

}  // namespace rmacheck::sim
