// The machine for a driver that makes the choices itself, rather than reading them from a trace:
// who is granted a lock, when an atomic lands, and which message a wildcard takes. The driver holds
// the bytes, and reports every load and store that matters.
#pragma once

#include <vector>

#include "sim/core/machine.h"
#include "sim/order/symmetric_hash.h"

namespace rmacheck::sim {

struct LockRequest {
  ContextId window = kNoContext;
  Member origin = 0;
  Member target = 0;
  Place opened;
  LockMode mode = LockMode::kNone;
  bool needed = false;     // an operation or a call waits for it
  bool grantable = false;  // nobody is in the way
};

class SteeredMachine : public Machine {
 public:
  explicit SteeredMachine(const TraceInfo& info);

  // No lock on the window will be exclusive, so its locks are granted without asking.
  void PromiseSharedLocks(Handle window);

  // Appends the locks that `process` has asked for and not been granted.
  void ListLockRequests(Rank process, std::vector<LockRequest>& requests) const;
  // Returns what has to precede the grant.
  Clock Grant(const LockRequest& request, Observer& observer);

  void Pair(Rank process, Pairing pairing, Observer& observer);
  // Cancels the request's receive, which has not been matched.
  void Withdraw(Rank process, Handle request);

  // Whether leaving `call` completes the target access, which has to have landed by then.
  [[nodiscard]] bool Completes(const Event& call, const Access& access) const;

  // Nothing can refer to the block any more.
  void ForgetBlock(Rank process, std::int64_t address);

  // Adds order that this schedule has by luck.
  void Observe(Rank actor, const Clock& clock) {
    state_.ranks[actor].observes = true;
    state_.ranks[actor].clock.Join(clock, Order::kLucky);
  }

  // These three give all of the state that bears on what can yet happen, except memory, signals
  // and the handles' names, which the driver knows better.
  void MarkMoments(Sketch& sketch) const;
  void AddTo(Sketch& sketch) const;
  void AddRequestTo(Sketch& sketch, std::uint64_t name, Rank actor, Handle request) const;
};

}  // namespace rmacheck::sim
