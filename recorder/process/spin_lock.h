// A lock for short sections, which costs one atomic instruction and never allocates.
#pragma once

#include <sched.h>

#include <atomic>

namespace rmacheck::recorder {

class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) sched_yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace rmacheck::recorder
