// What becomes of SIGINT, SIGTERM and SIGHUP while jobs run.
#pragma once

#include <csignal>
#include <cstddef>

namespace rmacheck {

inline constexpr int kInterrupts[] = {SIGINT, SIGTERM, SIGHUP};
inline constexpr int kMostJobsAtOnce = 256;

// A signal that is ignored, as under nohup, stays ignored.
sigset_t HeededInterrupts();

// Tells the supervisor at the other end of `channel`. Safe in a signal handler.
void PassOn(int signal, int channel);

// While any lives, interrupts go to the supervisors of all, and do not end this process.
class InterruptRelay {
 public:
  // Without a channel, it only notes them.
  explicit InterruptRelay(int channel = -1);
  InterruptRelay(const InterruptRelay&) = delete;
  ~InterruptRelay();

  // The latest one since the oldest relay that lives was made, or zero.
  static int Latest();

 private:
  int channel_;
};

}  // namespace rmacheck
