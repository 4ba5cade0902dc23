// Drives one run by chance. A bug that needs one rank to stall for long is many deviations away
// from the first schedule, but only one or two changes of priority.
#pragma once

#include <optional>
#include <variant>

#include "checker/search/random_search.h"
#include "checker/systems/program/run_controller.h"

namespace rmacheck::steering {

// All that a random run depends on.
struct Dice {
  std::uint64_t seed = 0;
  std::int64_t steps = 1;  // of the search's first run
};

class RandomDriver : public Driver {
 public:
  explicit RandomDriver(Dice dice) : dice_(dice) {}

  const Option* Choose(const SteeredRun& run, std::span<const Option> options,
                       std::span<const Option> parked) override;

 private:
  using Scheduler = std::variant<search::PosScheduler, search::PctScheduler,
                                 search::PriorityScheduler, search::BurstScheduler>;

  [[nodiscard]] Scheduler NewScheduler(Rank ranks) const;

  Dice dice_;
  std::int64_t steps_ = 0;
  std::optional<Scheduler> scheduler_;
  std::vector<Move> moves_;
};

}  // namespace rmacheck::steering
