#include "mpilib/ranks/scheduler.h"

#include <unistd.h>
#include <algorithm>
#include <cstdio>
#include <numeric>

namespace rmacheck::mpilib {

namespace {

constexpr double kSecondsPerRound = 1e-4;
constexpr std::int64_t kRoundsAfterFailure = 64;

}  // namespace

Scheduler::Scheduler(Rank ranks, std::optional<std::uint64_t> seed)
    : random_(seed.value_or(0)),
      steered_(!seed),
      calls_per_turn_(std::uint64_t{2} << random_() % 4),
      ended_(ranks),
      order_(ranks) {
  std::iota(order_.begin(), order_.end(), 0);
}

void Scheduler::EndRound() {
  ++round_;
  now_ += kSecondsPerRound;
  for (const auto task : at_end_of_round) task();
  if (++still_rounds_ > kRoundsOfPatience && !alarms.empty()) AdvanceTo(*alarms.begin());
}

std::optional<Rank> Scheduler::Next() {
  while (position_ < order_.size() && ended_[order_[position_]]) ++position_;
  if (position_ < order_.size()) return order_[position_++];
  std::erase_if(order_, [&](Rank rank) { return ended_[rank]; });
  if (order_.empty() || still_rounds_ > 2 * kRoundsOfPatience ||
      (last_round_ && round_ >= last_round_))
    return std::nullopt;
  EndRound();
  if (!steered_) std::ranges::shuffle(order_, random_);
  position_ = 1;
  return order_.front();
}

void Scheduler::End(Rank rank, int status, bool failed) {
  ended_[rank] = true;
  NoteProgress();
  if (status_ == 0) status_ = status;
  if (failed && !last_round_) last_round_ = round_ + kRoundsAfterFailure;
}

int Scheduler::Conclude() const {
  if (status_ != 0 || last_round_ || std::ranges::count(ended_, false) == 0) return status_;
  dprintf(STDERR_FILENO, "rmacheck: the job was ended, as no rank could go on\n");
  return 1;
}

}  // namespace rmacheck::mpilib
