// What the atomics and fences of C and C++ order between ranks that share memory (rule 23). Every
// MPI call counts as a full fence.
#pragma once

#include "sim/core/access.h"

namespace rmacheck::sim {

struct Step;

// One thread's.
struct Fences {
  Tick latest_release = 0;
  Clock unacquired;         // what the words that it has loaded would teach it at its next fence
  bool after_sync = false;  // it has only loaded and stored since a fence or a watched Win_sync
};

// As any call of an instrumented program is entered.
void PassFence(Step& step);

// What a plain or relaxed store publishes: not the loads and stores since its thread's last fence.
Clock ReleasedBy(const Step& step);
// The calling thread has seen a store that publishes `released`, in a plain or relaxed load.
void AcquireAtNextFence(Step& step, const Clock& released);

// An atomic store happens before the later atomic loads of its word.
void StoreAtomically(Step& step, const Access& store);
void LoadAtomically(Step& step, const Access& load);

}  // namespace rmacheck::sim
