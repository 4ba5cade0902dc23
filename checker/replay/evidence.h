// What a replay has gathered, besides the machine's state, to recover the order of a recorded run.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "checker/replay/polling.h"
#include "checker/replay/premises.h"
#include "checker/replay/values.h"

namespace rmacheck::replay {

// Of the epochs in one mode at one lock.
struct PastUnlocks {
  ClockUnion of_writers;
  Clock direct;                  // of those who could store to the memory
  std::int64_t direct_time = 0;  // by State::calls
};

// What one origin has done to one target in passive epochs.
struct Writes {
  bool any = false;                 // in the open epoch
  std::vector<ByteRange> changed;   // by those of them that have landed
  std::int64_t latest_signal = -1;  // by State::calls; see NoteSignal
};

struct MemberEvidence {
  std::map<Member, Writes> writes;  // by target
  ByMode<PastUnlocks> unlocks;
  Clock synced;                      // at the latest MPI_Win_sync
  ClockUnion issued_writes;          // to this target
  std::int64_t latest_arrival = -1;  // by State::calls; of a shared window, the first member has it
  std::vector<std::pair<Space, ByteRange>> changed_under_lock;  // of OpenSHMEM
  std::map<Rank, Tick> helpers;  // each thread's latest call that completed another's operations
};

struct WindowEvidence {
  std::vector<MemberEvidence> members;
  bool shared = false;
  ClockUnion shared_activity;  // every MPI_Win_sync and write, in a shared window
  bool unwatched = false;      // code whose stores are not recorded has synchronised its own memory

  ClockUnion& WritesIssuedTo(Member target) {
    return shared ? shared_activity : members[target].issued_writes;
  }
  std::int64_t& LatestArrivalAt(Member target) {
    return members[shared ? 0 : target].latest_arrival;
  }
};

struct Evidence {
  std::map<Space, Values> values;
  std::map<ContextId, WindowEvidence> windows;
  std::vector<WaitLoop> loops;  // by actor
  Premises premises;
  Reliance reliance;

  // Whether to add an edge that the recording does not prove.
  bool Assumes(Doubt doubt) {
    reliance.Add(doubt);
    return premises.assumes;
  }
};

struct Step : sim::Step {
  Evidence& evidence;

  [[nodiscard]] WaitLoop& loop() const { return evidence.loops[rank()]; }
  // The window has to exist.
  [[nodiscard]] WindowEvidence& EvidenceOf(ContextId id) const {
    WindowEvidence& window = evidence.windows[id];
    if (!window.members.empty()) return window;
    window.members.resize(state.windows.at(id).sides.size());
    window.shared = state.windows.at(id).shared();
    return window;
  }
};

}  // namespace rmacheck::replay
