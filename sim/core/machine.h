// The memory model as a step machine. A call is entered, which is always possible, and then left,
// which is possible once nothing blocks it. Whoever drives the machine chooses the order.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/observer.h"
#include "sim/core/operation.h"
#include "sim/core/step.h"
#include "traces/trace.h"

namespace rmacheck::sim {

enum class Buffering : std::uint8_t {
  kUnlimited,  // a call blocks only where it has to: the most that can race
  kNone,       // a call blocks wherever it may: the most that can deadlock (rule 18)
};

// A copy is a snapshot. Each method is given the rank's current call.
class Machine : public Driver {
 public:
  explicit Machine(const TraceInfo& info, Buffering buffering = Buffering::kUnlimited);

  void Enter(const Event& event, Observer& observer);
  // A rank that has to move before the call can be left, or kAny if one of several will do.
  [[nodiscard]] std::optional<Rank> Blocker(const Event& event) const;
  [[nodiscard]] std::optional<Rank> Blocker(const Event& event, Buffering buffering) const;
  void Leave(const Event& event, Observer& observer);

  // The rank has no more calls.
  void Finish(Rank rank, Observer& observer);

  // All that the call could be waiting for in a run that hangs.
  [[nodiscard]] Wait WaitsFor(const Event& event) const;

  void set_buffering(Buffering buffering) { state_.unbuffered = buffering == Buffering::kNone; }

  [[nodiscard]] const State& state() const { return state_; }

 protected:
  Step StepOf(const Event& event, Observer& observer);

  State state_;

 private:
  void Collect(const Event& event, Wait& wait) const;
};

}  // namespace rmacheck::sim
