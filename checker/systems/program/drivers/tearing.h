// A steered run lands all elements of an atomic at once, and only the oldest atomics of a rank.
// This tells from the run's races whether that leaves out a schedule that could end differently.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/systems/program/steered_run.h"

namespace rmacheck::steering {

class TearingCheck {
 public:
  struct Doubt {
    std::string what;
    Event call;
  };

  // Takes each step of the run in turn, with the earlier ones that it races with.
  std::optional<Doubt> Add(const Option& made, sim::Footprints footprints,
                           const std::vector<std::size_t>& races);

 private:
  struct Step {
    Event call;
    Granularity granularity;
    sim::Footprints footprints;
    std::set<std::pair<Rank, ByteRange>> contested;
  };

  static std::optional<Doubt> Meet(Step& step, const Step& rival);

  std::vector<Step> steps_;
};

}  // namespace rmacheck::steering
