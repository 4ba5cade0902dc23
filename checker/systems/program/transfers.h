// The one-sided operations that ranks have issued, and that the library has not been given yet.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "checker/systems/program/shadow_machine.h"
#include "sim/core/move.h"
#include "sim/rma/pending.h"

namespace rmacheck::steering {

// How finely a step is steered.
struct Granularity {
  bool divisible = false;    // it lands several atomic elements at once
  bool held_back = false;    // it had to wait for atomics that MPI lets it overtake
  std::int64_t element = 0;  // the size of an atomic element, if that is known
};

struct Transfer : sim::PendingOperation {
  std::int64_t id = 0;    // as its rank knows it
  std::int64_t call = 0;  // its number among its rank's calls
  Op op = Op::kPut;
  Form form = Form::kPlain;  // unless it is OpenSHMEM's
  SiteId site = 0;
  MemoryRange target;
  sim::Footprint footprint;

  Granularity granularity;
  bool passive = false;

  bool contested = false;  // an atomic between fences, whose place among others matters
  std::optional<std::size_t> admitted_by;  // the step that granted its lock, or exposed its target

  // A wait may see any of OpenSHMEM's puts, so each lands by itself as an atomic does.
  [[nodiscard]] bool atomic() const { return IsAtomic(op) || IsShmem(form); }
  [[nodiscard]] bool fetches() const { return Fetches(access.place.op); }
  // Only the rank, operation and site.
  [[nodiscard]] Event event() const {
    return {.op = op, .form = form, .rank = origin(), .site = site};
  }
  // Nobody else can tell when it lands.
  [[nodiscard]] bool exclusive() const { return access.kind.lock == sim::LockMode::kExclusive; }
  [[nodiscard]] bool begun() const { return unlanded != 0; }
  [[nodiscard]] bool Overlaps(const Transfer& other) const {
    return target.bytes.begin < other.target.bytes.end &&
           other.target.bytes.begin < target.bytes.end && target.rank == other.target.rank;
  }
  [[nodiscard]] bool MustFollow(const Transfer& earlier) const {
    return (Overlaps(earlier) && IsOrderedAfter(earlier)) || IsDeliveredAfter(earlier);
  }
};

class Transfers {
 public:
  // Of one rank's atomics, only the oldest few can land next.
  static constexpr std::size_t kMostInFlight = 64;

  explicit Transfers(const ShadowMachine& shadow)
      : shadow_(shadow), ranks_(shadow.state().ranks.size()) {}

  // Before the shadow enters the call. Null if it moves nothing, or is not valid.
  Transfer* Add(const Message& call, std::int64_t number);
  void Admit(const sim::Access& access, const sim::StartClocks& past,
             std::optional<std::size_t> step);
  // The origin makes this call, which may enable some of its transfers.
  void Enable(const Event& call);
  Transfer Take(Rank origin, std::int64_t call);

  // Each list is in the order of issue. This one has the atomics that can land now.
  [[nodiscard]] std::vector<const Transfer*> Landable(Rank origin) const;
  // Those in passive epochs that have to land before the rank's current call can end.
  [[nodiscard]] std::vector<const Transfer*> Due(Rank origin) const;
  // Those that could land, and for which no move is listed. `in_call` leaves out the due ones.
  [[nodiscard]] std::vector<const Transfer*> Idle(Rank origin, bool in_call) const;
  // Those in the active epoch that the rank's current call ends.
  [[nodiscard]] std::vector<const Transfer*> Closed(Rank origin) const;
  // The updates that nothing has enabled.
  [[nodiscard]] std::vector<const Transfer*> Unflushed(Rank origin) const;
  [[nodiscard]] const Transfer& at(Rank origin, std::int64_t call) const {
    return ranks_[origin].by_call.at(call);
  }

  // All members are in a fence. If the order of some atomics matters, each is to land by itself.
  void MarkContested(sim::ContextId window);
  [[nodiscard]] bool IsContested(sim::ContextId window) const {
    return contested_.contains(window);
  }

 private:
  struct OfRank {
    std::map<std::int64_t, Transfer> by_call;
    std::map<std::int64_t, std::int64_t> unadmitted;  // calls, by the simulator's index
    std::vector<Transfer*> unflushed;                 // passive, and not enabled
    std::set<std::int64_t> atomics;                   // that land by moves of their own
  };

  void AddAtomic(Transfer& atomic);
  template <typename Wanted>
  std::vector<const Transfer*> Select(Rank origin, const Wanted& wanted) const;

  const ShadowMachine& shadow_;
  std::vector<OfRank> ranks_;
  std::map<sim::ContextId, std::int64_t> contested_;  // how many are left
};

}  // namespace rmacheck::steering
