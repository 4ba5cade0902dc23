#include "recorder/process/biased_lock.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

namespace rmacheck::recorder {
namespace {

long Membarrier(int command) {
  const int saved_errno = errno;
  const long result = syscall(SYS_membarrier, command, 0);
  errno = saved_errno;
  return result;
}

// As if every thread of the process ran a full fence.
void FenceAllThreads() {
  // Registering can take milliseconds, so only a process that needs it does.
  if (Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
      Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0) {
    return;
  }
  // The program has since barred the call. No processor keeps a store to itself for this long.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace

BiasedLock::BiasedLock() {
  const long commands = Membarrier(MEMBARRIER_CMD_QUERY);
  if (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) favourite_ = &this_thread;
}

bool BiasedLock::TryWithoutFavour() {
  if (!plain_.try_lock()) return false;
  if (favourite_.load(std::memory_order_relaxed) != nullptr) {
    favourite_ = nullptr;
    FenceAllThreads();
  }
  if (favourite_holds_.load(std::memory_order_acquire)) {
    plain_.unlock();
    return false;
  }
  plainly_held_ = true;
  return true;
}

}  // namespace rmacheck::recorder
