#include "cli/checking/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <iostream>
#include <mutex>

namespace rmacheck {
namespace {

constexpr double kSecondsBetweenUpdates = 0.2;
constexpr const char* kWipe = "\r\033[K";

}  // namespace

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::cerr << kWipe;
}

void Progress::Show(const std::string& line) {
  if (!on_terminal_ || clock_.Elapsed() < next_) return;
  next_ = clock_.Elapsed() + kSecondsBetweenUpdates;
  std::cerr << kWipe << line;
  shown_ = true;
}

Ticker::Ticker(std::string activity) {
  if (isatty(STDERR_FILENO) == 0) return;
  thread_ = std::jthread([activity = std::move(activity)](const std::stop_token& stop) {
    Progress progress;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleep;
    for (int seconds = 1; !sleep.wait_for(lock, stop, std::chrono::seconds(1),
                                          [&] { return stop.stop_requested(); });
         ++seconds)
      progress.Show(fmt::format("rmacheck: {}, {} s", activity, seconds));
  });
}

}  // namespace rmacheck
