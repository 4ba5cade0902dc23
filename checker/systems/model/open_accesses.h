// The accesses of a model's run that can still race. They are part of its state: few, and dropped
// as soon as they can be, so that runs which differ only in their past come to the same state.
#pragma once

#include <functional>
#include <vector>

#include "checker/races/race_detector.h"
#include "checker/systems/model/summarised_list.h"
#include "models/interpreter/model_state.h"

namespace rmacheck::explore {

class OpenAccesses {
 public:
  // The return of a flush that would have ended an access, had another thread's not been first.
  struct OtherEnd {
    sim::Stamp when;
    bool full = false;  // and not just its early end
  };

  struct Entry {
    PastAccess past;
    model::Watch watch;
    bool early_end_is_known = false;
    std::vector<OtherEnd> other_ends;
    sim::Clock before;  // all that precedes its start, if asked for
  };

  // Calls race(earlier, conflict) for each access that this one races with.
  void Began(const model::ModelState& snapshot, const sim::Access& access,
             const sim::StartClocks& past, const model::Watch& watch, bool keep_past,
             const std::function<void(const Entry&, const sim::Conflict&)>& race);
  void Completed(sim::CompletionGroup completion, sim::Stamp when);
  void Flushed(const sim::RankState& thread, sim::LockName target, bool remotely);
  void Forget(Rank arena, std::int32_t slot);
  // As with Retire, another schedule puts the delivery later.
  void Delivered(const model::Program& program, const sim::Access& write, model::Precedence follows,
                 std::int64_t bytes);

  // Others may now have learned of the accesses so far.
  void EndRun() { run_ = {}; }
  // A move has come after `clock`, and so after these accesses. Whatever follows in this schedule
  // follows them; another schedule puts that move later, and shows the race if there is one.
  // Returns whether an access to a file is among them, which only a sync can retire.
  bool Retire(const sim::Clock& clock);
  // Drops those that every actor knows to be over.
  void Tidy(const model::ModelState& snapshot);

  void MarkMoments(const model::Program& program, sim::SymmetricHash& hasher) const;
  void AddTo(const model::ModelState& snapshot, sim::SymmetricHash& hasher) const;

 private:
  // Consecutive calls of one actor that are all loads and stores.
  struct Run {
    Rank actor = -1;
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  // Of some entries. Without it, many transfers between two barriers would take quadratic time.
  struct Summary {
    explicit Summary(const Entry& entry);
    void Add(const Summary& other);

    ByteRange bytes;
    std::int32_t last_slot;
    bool unfinished;
  };

  [[nodiscard]] bool Extends(const Entry& old, const sim::Access& access) const;

  SummarisedList<Entry, Summary> entries_;
  Run run_;
  std::size_t size_before_tidying_ = 64;
};

}  // namespace rmacheck::explore
