// One partial run of an slice's calls in another order. It stays valid as long as each rank
// receives what it received in the recorded run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "checker/systems/trace/rematch.h"
#include "checker/witness/trace_slice.h"
#include "checker/witness/witness.h"
#include "sim/core/deadlock.h"
#include "sim/core/move.h"

namespace rmacheck {

// What all reorderings of one slice share.
struct Script {
  Script(const TraceSlice& slice, const Outcomes& outcomes);

  const TraceSlice& slice;
  const Outcomes& outcomes;
  Rematcher rematcher;
  std::vector<std::vector<const RecordedCall*>> calls;  // by rank
};

// A move is a rank's next step, where the order of such steps matters. For an ambiguous receive it
// is a kMatch, with the tag in `which` and the source in `option`.
using sim::Move;

class Reordering final : sim::Observer {
 public:
  // It watches the two calls of `race`, if given, and keeps the first access from ending until the
  // other has begun, or for a deadlock keeps both calls from returning.
  Reordering(const Script& script, const Race* race, sim::Buffering buffering);

  // Takes every step that closes no other way. Returns how many it took.
  std::int64_t Settle();
  // Those of the recorded order come first.
  [[nodiscard]] std::vector<Move> Moves() const;
  void Make(const Move& move);

  [[nodiscard]] bool valid() const { return valid_ && !machine_.state().halted; }
  [[nodiscard]] bool ShowsRace() const;
  [[nodiscard]] std::optional<sim::Finding> Deadlock() const;
  [[nodiscard]] std::uint64_t Digest() const;
  // Of the parts that grow with the run, roughly.
  [[nodiscard]] std::int64_t Bytes() const;
  // Of those that grow with the square of the ranks.
  [[nodiscard]] std::int64_t BytesOfWindows() const;
  [[nodiscard]] Schedule ToSchedule() const;

 private:
  struct Cursor {
    std::size_t next = 0;
    bool entered = false;
    std::shared_ptr<const RecordedCall> rematched;  // stands in for the next call
  };

  // The calls that have returned, in order.
  struct Trail {
    std::vector<const RecordedCall*> calls;
    std::vector<std::shared_ptr<const RecordedCall>> rematched;
  };

  [[nodiscard]] const RecordedCall* Current(Rank rank) const;
  [[nodiscard]] bool EntryIsChoice(const RecordedCall& call) const;
  [[nodiscard]] bool ReturnIsChoice(const RecordedCall& call) const;
  [[nodiscard]] bool HasReached(const sim::Clock& clock, Rank except) const;
  [[nodiscard]] bool CanEnter(const RecordedCall& call) const;
  [[nodiscard]] bool CanReturn(const RecordedCall& call) const;
  [[nodiscard]] bool IsHeldBack(const RecordedCall& call) const;
  [[nodiscard]] bool IsTooLate(const sim::Send& send) const;
  [[nodiscard]] bool IsNeverReceived(Rank rank) const;
  [[nodiscard]] bool HasEnded(Rank rank) const;
  [[nodiscard]] bool IsBystander(Rank thread) const;

  void Began(const sim::Access& access, const sim::StartClocks& past,
             const sim::Holds& holds) override;
  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& holds) override;
  void Matched(const sim::Send& send, const sim::Receive& receive) override;
  void Fetched(const sim::CallInstance& place, const sim::Reading& reading) override;

  const Script* script_;
  const Race* race_;
  replay::Replayer machine_;
  std::vector<Cursor> cursors_;
  Claims claims_;
  Trail trail_;
  std::optional<PastAccess> sides_[2];
  bool valid_ = true;
  bool raced_ = false;
};

}  // namespace rmacheck
