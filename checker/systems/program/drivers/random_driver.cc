#include "checker/systems/program/drivers/random_driver.h"

#include "sim/core/hash.h"

namespace rmacheck::steering {

namespace {

constexpr int kGreatestDepth = 5;
// Strict priorities can keep a rank retrying for ever, so a run this many times too long turns
// fair.
constexpr std::int64_t kMostStretch = 16;

}  // namespace

// No one way of choosing suits all bugs, so the runs take turns at them.
RandomDriver::Scheduler RandomDriver::NewScheduler(Rank ranks) const {
  const std::uint64_t seed = sim::Hash(dice_.seed, 'r');
  switch (seed % 6) {
    case 0:
      return search::PctScheduler(seed, ranks, 1 + static_cast<int>(seed / 6 % kGreatestDepth),
                                  dice_.steps);
    case 1:
      return search::PriorityScheduler(seed, ranks);
    case 2:
      return search::PosScheduler(seed);
    default:
      return search::BurstScheduler(seed);
  }
}

const Option* RandomDriver::Choose(const SteeredRun& run, std::span<const Option> options,
                                   std::span<const Option>) {
  if (options.empty()) return nullptr;
  if (steps_++ > kMostStretch * (dice_.steps + kMostStretch)) return options.data();
  if (!scheduler_) scheduler_.emplace(NewScheduler(run.ranks()));
  moves_.clear();
  for (const Option& option : options) moves_.push_back(option.move);
  const Move* const picked =
      std::visit([&](auto& each) { return &each.Pick(moves_); }, *scheduler_);
  return &options[picked - moves_.data()];
}

}  // namespace rmacheck::steering
