// The times in a trace.
#pragma once

#include <time.h>

#include <cstdint>

namespace rmacheck::recorder {

// The host's monotonic clock, shifted to the calendar so that hosts are roughly comparable.
class Clock {
 public:
  // Nanoseconds since 1970.
  [[nodiscard]] std::int64_t Now() const { return Read(CLOCK_MONOTONIC) + shift_; }

 private:
  static std::int64_t Read(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  // The coarse clocks stand still between ticks, so every rank finds the very same difference.
  static std::int64_t FindShift() {
    while (true) {
      const std::int64_t monotonic = Read(CLOCK_MONOTONIC_COARSE);
      const std::int64_t calendar = Read(CLOCK_REALTIME_COARSE);
      if (Read(CLOCK_MONOTONIC_COARSE) == monotonic) return calendar - monotonic;
    }
  }

  std::int64_t shift_ = FindShift();
};

}  // namespace rmacheck::recorder
