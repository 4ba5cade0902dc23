#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace rmacheck {

class Deadline {
 public:
  using Time = std::chrono::steady_clock;

  Deadline() = default;
  // No limit if `seconds` is 0.
  explicit Deadline(double seconds)
      : start_(Time::now()), seconds_(seconds), heeds_interrupts_(true) {}

  // It makes every one pass, except those that were given no `seconds`.
  static constinit inline std::atomic<bool> interrupted = false;

  [[nodiscard]] double Elapsed() const {
    return std::chrono::duration<double>(Time::now() - start_).count();
  }
  [[nodiscard]] bool Passed() const {
    return (seconds_ > 0 && Elapsed() > seconds_) ||
           (heeds_interrupts_ && interrupted.load(std::memory_order_relaxed));
  }
  // As a limit for another Deadline.
  [[nodiscard]] double Remaining() const {
    return seconds_ > 0 ? std::max(seconds_ - Elapsed(), 1e-9) : 0;
  }

 private:
  Time::time_point start_;
  double seconds_ = 0;
  bool heeds_interrupts_ = false;
};

}  // namespace rmacheck
