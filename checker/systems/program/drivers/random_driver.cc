#include "checker/systems/program/drivers/random_driver.h"

#include "sim/core/hash.h"

namespace rmacheck::steering {

namespace {

constexpr int kGreatestDepth = 5;
// Strict priorities can keep a rank retrying for ever, so a run this many times too long turns
// fair.
constexpr std::int64_t kMostStretch = 16;

}  // namespace

// No one way of choosing suits all bugs, so the runs take turns at PCT and at each rate of
// switching.
const Option* RandomDriver::Choose(const SteeredRun& run, std::span<const Option> options,
                                   std::span<const Option>) {
  if (options.empty()) return nullptr;
  if (steps_++ > kMostStretch * (dice_.steps + kMostStretch)) return options.data();
  const std::uint64_t seed = sim::Hash(dice_.seed, 'r');
  if (!pct_ && !by_rate_) {
    if (seed % 2 == 0) by_rate_.emplace(seed, run.ranks());
    if (seed % 2 != 0)
      pct_.emplace(seed, run.ranks(), 1 + static_cast<int>(seed / 2 % kGreatestDepth), dice_.steps);
  }
  moves_.clear();
  for (const Option& option : options) moves_.push_back(option.move);
  return &options[&(pct_ ? pct_->Pick(moves_) : by_rate_->Pick(moves_)) - moves_.data()];
}

}  // namespace rmacheck::steering
