// A lock that costs the thread that made it no atomic instruction, until another thread takes it.
// Such an instruction waits for all earlier stores, and after a Put those are cache misses.
#pragma once

#include <sched.h>

#include <atomic>

#include "recorder/preload/interface.h"
#include "recorder/process/spin_lock.h"

namespace rmacheck::recorder {

class BiasedLock {
 public:
  BiasedLock();

  bool try_lock() {
    if (favourite_.load(std::memory_order_relaxed) == &this_thread) [[likely]] {
      if (favourite_holds_.load(std::memory_order_relaxed)) return false;
      favourite_holds_.store(true, std::memory_order_relaxed);
      // The other half of this fence is in TryWithoutFavour.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (favourite_.load(std::memory_order_relaxed) != nullptr) [[likely]]
        return true;
      favourite_holds_.store(false, std::memory_order_release);
    }
    return TryWithoutFavour();
  }
  void lock() {
    while (!try_lock()) sched_yield();
  }
  void unlock() {
    if (plainly_held_) [[unlikely]] {
      plainly_held_ = false;
      return plain_.unlock();
    }
    favourite_holds_.store(false, std::memory_order_release);
  }

 private:
  bool TryWithoutFavour();

  std::atomic<const ThreadState*> favourite_ = nullptr;
  std::atomic<bool> favourite_holds_ = false;
  bool plainly_held_ = false;
  SpinLock plain_;
};

}  // namespace rmacheck::recorder
