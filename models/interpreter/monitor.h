// What a running model tells the one who explores it.
#pragma once

#include <cstdint>

#include "models/interpreter/assumptions.h"
#include "sim/core/access.h"
#include "sim/core/move.h"
#include "sim/core/state.h"

namespace rmacheck::model {

using sim::Footprint;
using sim::Move;

// Which of its origin's earlier writes to the same target a write lands after, by their starts.
struct Precedence {
  sim::Tick fence = 0;  // all up to this one
  sim::Tick put = 0;    // and this one, whose signal it is
};

// The block that an access lies in. Files and epochs have none, and are told apart by `variable`.
struct Watch {
  Rank arena = -1;
  std::int32_t slot = 0;
  std::int64_t base = 0;  // the block's address
  int variable = 0;
  Tracking tracking = Tracking::kNone;
  sim::LockName transfer;  // where the operation goes, for the accesses of a one-sided call
  Precedence follows;
};

// The bytes behind one leak or one uninitialised read, for a report that adds them up.
struct Loss {
  int variable = 0;
  ByteRange bytes;
};

class Monitor {
 public:
  virtual ~Monitor() = default;

  virtual void Began(const sim::Access& access, const sim::StartClocks& past,
                     const Watch& watch) = 0;
  virtual void Completed(sim::CompletionGroup completion, sim::Stamp when) = 0;
  // A thread has returned from a flush of `target`, which completes the operations of its rank that
  // it knows of, although another thread's flush may have done so first.
  virtual void Flushed(const sim::RankState& thread, sim::LockName target, bool remotely) = 0;
  // The block is gone for good, and its slot may be used again.
  virtual void Forget(Rank arena, std::int32_t slot) = 0;

  // The current move comes after all that `clock` has observed. The first such clock of a move
  // holds only what had to happen for the move to be asked for.
  virtual void Stepped(const sim::Clock& clock) = 0;
  // The current move has taken along an eager atomic, which comes after all this.
  virtual void TookAlong(const sim::Clock& clock) = 0;
  // An ordered network has delivered this many bytes of a write.
  virtual void Delivered(const sim::Access& write, Precedence follows, std::int64_t bytes) = 0;
  // Returns what comes before the current move because of this footprint, or null.
  virtual const sim::Clock* Touched(const Footprint& footprint) = 0;

  // `stated` says that no call shows it, so that a witness has to state it.
  virtual void Found(const sim::Finding& finding, bool stated, const Loss* loss) = 0;
};

// Follows a run call by call, for a witness.
class Journal {
 public:
  virtual ~Journal() = default;

  virtual void Entered(const Event& event, const sim::CallInstance& place) = 0;
  virtual void Left(const sim::CallInstance& place) = 0;
  // A line that the machine does not see, after the actor's latest call.
  virtual void Remark(const Event& event, const sim::CallInstance& latest) = 0;
  // Null if the call has not been kept.
  virtual Event* Find(Rank actor, std::int64_t index) = 0;
  virtual void Iterated(Rank process, Label loop) = 0;
};

}  // namespace rmacheck::model
