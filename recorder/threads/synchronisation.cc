#include "recorder/threads/synchronisation.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "recorder/process/unobserved.h"
#include "recorder/threads/strand.h"

namespace rmacheck::recorder {
namespace {

constinit std::array<Range, 8> ignored_modules;
constinit std::atomic<std::size_t> ignored_count = 0;

// Plain, as a thread may synchronise after its destructors have run.
struct Memory {
  std::array<Word, 8> write_locks;
  std::size_t untracked_write_locks;
  std::array<Word, 8> relaxed_loads;  // the latest, which a fence makes acquire
  std::size_t relaxed_load_count;
  bool fenced;  // so that a relaxed store releases
  std::shared_ptr<Signal>* barrier;
};
__thread Memory memory;

// A thread that leaves a barrier late must not acquire what others have released at its next use.
class Barriers {
 public:
  std::shared_ptr<Signal> Arrive(Word barrier) {
    const std::lock_guard guard(lock_);
    std::shared_ptr<Signal>& round = rounds_[barrier];
    if (!round) round = std::make_shared<Signal>();
    return round;
  }
  void Depart(Word barrier, const std::shared_ptr<Signal>& round) {
    const std::lock_guard guard(lock_);
    const auto found = rounds_.find(barrier);
    if (found != rounds_.end() && found->second == round) rounds_.erase(found);
  }

 private:
  SpinLock lock_;
  std::map<Word, std::shared_ptr<Signal>> rounds_;
};
Barriers& barriers = *new Barriers;

Signal& fences = *new Signal;

// Readers do not order each other, so their unlocks go through an object of their own.
Word ReadersOf(Word lock) { return lock + 1; }

void NoteWriteLock(Word lock) {
  const auto unused = std::ranges::find(memory.write_locks, Word{0});
  if (unused != memory.write_locks.end()) {
    *unused = lock;
  } else {
    ++memory.untracked_write_locks;
  }
  Acquire(lock);
  Acquire(ReadersOf(lock));
}

void UnlockReadOrWrite(Word lock) {
  const auto held = std::ranges::find(memory.write_locks, lock);
  const bool writes = held != memory.write_locks.end();
  if (writes) *held = 0;
  Release(writes || memory.untracked_write_locks > 0 ? lock : ReadersOf(lock));
}

void Depart(Word barrier) {
  const std::unique_ptr<std::shared_ptr<Signal>> round(std::exchange(memory.barrier, nullptr));
  if (!round) return;
  barriers.Depart(barrier, *round);
  (*round)->Acquire();
}

// GCC adds flags of its own above the order.
int Plain(int order) { return order & 0x7fff; }

void OnSync(Sync what, Word object, Word caller) {
  const auto holds_caller = [&](Range module) { return module.Contains(caller); };
  if (!IsConcurrent() || std::ranges::any_of(ignored_modules, holds_caller)) return;
  const Unobserved unobserved;
  switch (what) {
    case Sync::kAcquired:
    case Sync::kReadLocked:
      return Acquire(object);
    case Sync::kReleasing:
      return Release(object);
    case Sync::kWriteLocked:
      return NoteWriteLock(object);
    case Sync::kReadOrWriteUnlocking:
      return UnlockReadOrWrite(object);
    case Sync::kArriving:
      memory.barrier = new std::shared_ptr<Signal>(barriers.Arrive(object));
      return (*memory.barrier)->Release();
    case Sync::kDeparted:
      return Depart(object);
  }
}

void* OnCreatingThread() {
  const Unobserved unobserved;
  BecomeConcurrent();
  return new ThreadClock(Publish());
}

void OnThreadStarted(void* inherited) {
  const Unobserved unobserved;
  Learn(*std::unique_ptr<ThreadClock>(static_cast<ThreadClock*>(inherited)));
}

}  // namespace

void ObserveThreads(void* openmp_tool) {
  IgnoreSyncsOf(ModuleRange(reinterpret_cast<Word>(FindNextFunction("malloc"))));
  static const ThreadObserver kObserver{OnSync, OnCreatingThread, OnThreadStarted, openmp_tool};
  thread_observer = &kObserver;
}

void IgnoreSyncsOf(Range module) {
  const std::size_t position = ignored_count++;
  if (position < ignored_modules.size()) ignored_modules[position] = module;
}

// They also run where libc frees by itself, as when a thread ends.
void IgnoreMemoryHooks() {
  for (const char* symbol : {"ucm_set_event_handler", "ucs_rcache_create",
                             "opal_mem_hooks_release_hook", "fi_getinfo"}) {
    if (void* found = FindVariable(symbol))
      IgnoreSyncsOf(ModuleRange(reinterpret_cast<Word>(found)));
  }
}

bool Releases(int order) { return Plain(order) >= __ATOMIC_RELEASE; }
bool Acquires(int order) {
  return Plain(order) != __ATOMIC_RELAXED && Plain(order) != __ATOMIC_RELEASE;
}

void OrderAtomicStore(Word address, int order) {
  if (Releases(order) || memory.fenced) Release(address);
}

void OrderAtomicLoad(Word address, int order) {
  if (Acquires(order)) return Acquire(address);
  if (std::ranges::count(memory.relaxed_loads, address) == 0)
    memory.relaxed_loads[memory.relaxed_load_count++ % memory.relaxed_loads.size()] = address;
}

// Fences order each other as they come, since the flag between two may be a plain variable.
void OrderFence(int order) {
  if (Acquires(order)) {
    fences.Acquire();
    for (const Word address : memory.relaxed_loads) {
      if (address != 0) Acquire(address);
    }
  }
  if (!Releases(order)) return;
  memory.fenced = true;
  fences.Release();
}

}  // namespace rmacheck::recorder
