// The order that a rank gets from reading its window, where the trace shows that it waits there
// but not what it reads (rule 17, A6).
#pragma once

#include <cstdint>
#include <vector>

#include "checker/replay/cells.h"
#include "checker/replay/premises.h"
#include "sim/rma/window.h"

namespace rmacheck::replay {

struct Step;

// A thread's latest run of calls that do no work of their own: locks, flushes, syncs and loads.
struct WaitLoop {
  struct Round {
    SiteId site = 0;
    std::int64_t address = 0;  // of a load
    std::int64_t index = 0;    // of the call
    std::int64_t time = 0;     // by State::calls
  };

  std::int64_t latest = -2;  // the index of its latest call
  std::vector<Round> rounds;
  bool saw_write = false;  // it went round until one came
  LockName asked;          // whom it signalled just before, if anybody
  std::int64_t asked_at = 0;
  std::uint64_t latest_operation = 0;  // in a passive epoch: a hash of its site and target
};

// The current call is one of those.
void ContinueWaitLoop(const Step& step);
// The current call updates one word of another rank atomically, and may then wait for an answer.
void NoteSignal(const Step& step, const WindowView& view, Member target);

// The current call would let its rank read what precedes `writes` in the target's memory.
void AssumeRead(const Step& step, ContextId window, Member target, const Clock& writes);

// Whether the trace shows that this recorded load is part of a loop that polls.
bool IsKnownToPoll(const Premises& premises, const Event& load);
// The current call loads one word. `saw_write` says that it polls, and that a write has come.
void NoteLoadOfWord(const Step& step, bool saw_write);

}  // namespace rmacheck::replay
