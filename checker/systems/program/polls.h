// The calls whose outcome depends on what has happened so far: waits, tests, probes and cancels.
#pragma once

#include <optional>
#include <vector>

#include "checker/systems/program/shadow_machine.h"

namespace rmacheck::steering {

inline constexpr std::int64_t kNothing = -1;

class Poll {
 public:
  // Of more complete requests, MPI_Waitsome and MPI_Testsome find only one, or all.
  static constexpr std::size_t kMostInSubsets = 8;

  static bool Is(const Message& call);

  // Both have to outlive it.
  Poll(const ShadowMachine& shadow, const Message& call) : shadow_(shadow), call_(call) {}

  // What it could find now: the positions of requests, or the sources of messages. Of n
  // requests, n + k stands for all k complete ones, and 2n + m for those of them in the bit mask m.
  [[nodiscard]] std::vector<std::int64_t> Findings(bool unbuffered = false) const;
  [[nodiscard]] bool OmitsSubsets(bool unbuffered) const;
  // Whether it returns at once, with kNothing if need be.
  [[nodiscard]] bool Tests() const;
  // Whether a library may fail to see the findings yet.
  [[nodiscard]] bool MayOverlook() const;
  [[nodiscard]] bool IsKnownToBeComplete(Handle request) const;
  [[nodiscard]] bool Cancels() const { return call_.manner == Manner::kCancel; }
  // It waits, and there is only one thing that it can find.
  [[nodiscard]] bool IsForced() const;
  // Finding something tells the rank nothing of the others.
  [[nodiscard]] bool IsOnOwnOperations() const;
  // Whether one of its requests, or its epoch, has yet to become complete.
  [[nodiscard]] bool CanFindMore() const;
  // What has to happen before it can find this, as far as messages show it.
  [[nodiscard]] sim::Clock CauseOf(std::int64_t finding) const;
  // Of a probe: what it asks for, and the member that it calls rank 0.
  [[nodiscard]] std::optional<sim::Envelope> Pattern() const;
  [[nodiscard]] sim::Member FirstPeer() const;

  struct Outcome {
    Event stand_in;
    std::vector<std::int64_t> numbers;  // for the rank
  };
  [[nodiscard]] Outcome OutcomeOf(std::int64_t finding) const;

 private:
  [[nodiscard]] bool Probes() const { return FamilyOf(call_.event.op) == Family::kMessage; }
  [[nodiscard]] Event Probe() const;
  [[nodiscard]] bool IsComplete(Handle request, bool unbuffered) const;
  [[nodiscard]] std::vector<std::int64_t> CompletePositions(bool unbuffered) const;
  [[nodiscard]] bool ExposureCanEnd() const;

  const ShadowMachine& shadow_;
  const Message& call_;
};

}  // namespace rmacheck::steering
