#include "recorder/threads/lanes.h"

#include "recorder/process/settings.h"
#include "traces/trace.h"

namespace rmacheck::recorder {
namespace {

// A lane's ids come round again, so that a checker need not remember every release.
constexpr int kReleaseBits = 12;
constexpr int kLaneBits = 16;
// Away from the numbers and addresses that programs use as ids.
constexpr std::int64_t kFirstId = std::int64_t{0x5a5} << 48;

}  // namespace

Lanes::Lanes(EventLog& log) : log_(log), lanes_{{.taken = true}} {
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  strand.lane = 0;
  strand.wrote = true;
}

std::int64_t Lanes::IdOf(std::size_t lane, std::uint32_t release) const {
  const auto thread = std::int64_t{settings.rank} << kLaneBits | static_cast<std::int64_t>(lane);
  return kFirstId | thread << kReleaseBits | release % (1 << kReleaseBits);
}

std::int32_t Lanes::Choose(const Strand& strand) {
  std::int32_t oldest = -1;
  for (std::int32_t number = 0; number < std::ssize(lanes_); ++number) {
    const Lane& lane = lanes_[number];
    if (lane.taken) continue;
    if (strand.knows.Of(number) == lane.releases) return number;
    if (oldest < 0 || lane.release_number < lanes_[oldest].release_number) oldest = number;
  }
  if (oldest >= 0 && std::ssize(lanes_) > kMostRecordedThreads) return oldest;
  BecomeConcurrent();  // the thread may be older than the recording
  lanes_.emplace_back();
  return log_.AddThread();
}

void Lanes::Enter() {
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  if (strand.lane < 0) {
    strand.lane = Choose(strand);
    strand.learned = lanes_[strand.lane].taken = true;
  }
  strand.wrote = true;
  log_.SwitchTo(strand.lane);
  if (!std::exchange(strand.learned, false)) return;
  Lane& lane = lanes_[strand.lane];
  const bool released = lane.released_up_to == log_.latest_of_thread();
  lane.acquired.Set(strand.lane, lane.releases);
  WriteAcquires(lane, strand.knows);
  if (released) lane.released_up_to = log_.latest_of_thread();
}

// The latest release comes first, as it tends to include the others.
void Lanes::WriteAcquires(Lane& lane, const ThreadClock& knows) {
  while (!lane.acquired.Includes(knows)) {
    std::size_t latest = lanes_.size();
    for (std::size_t other = 0; other < lanes_.size(); ++other) {
      if (knows.Of(other) > lane.acquired.Of(other) &&
          (latest == lanes_.size() ||
           lanes_[other].release_number > lanes_[latest].release_number)) {
        latest = other;
      }
    }
    log_.Write({.op = Op::kAcquire, .address = IdOf(latest, knows.Of(latest))});
    lane.acquired.Set(latest, knows.Of(latest));
    if (knows.Of(latest) == lanes_[latest].releases) lane.acquired.Join(lanes_[latest].passed_on);
  }
}

void Lanes::Release() {
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  Lane& lane = lanes_[strand.lane];
  strand.wrote = false;
  if (lane.released_up_to == log_.latest_of_thread()) return;
  lane.released_up_to =
      log_.Write({.op = Op::kRelease, .address = IdOf(strand.lane, ++lane.releases)});
  lane.release_number = ++releases_;
  lane.acquired.Set(strand.lane, lane.releases);
  lane.passed_on = lane.acquired;
  strand.knows.Set(strand.lane, lane.releases);
  // Only their times say that the acquires come later, and a clock may be coarse.
  for (const std::int64_t now = log_.Now(); log_.Now() == now;) {
  }
}

void Lanes::GiveUp() {
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  lanes_[std::exchange(strand.lane, -1)].taken = false;
  strand.wrote = false;
}

}  // namespace rmacheck::recorder
