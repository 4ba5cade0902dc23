#include "checker/systems/program/drivers/tearing.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck::steering {

std::optional<TearingCheck::Doubt> TearingCheck::Add(const Option& made, sim::Footprints footprints,
                                                     const std::vector<std::size_t>& races) {
  Step& step = steps_.emplace_back(Step{made.call, made.granularity, std::move(footprints)});
  for (const std::size_t earlier : races) {
    if (auto doubt = Meet(steps_[earlier], step)) return doubt;
    if (auto doubt = Meet(step, steps_[earlier])) return doubt;
  }
  return std::nullopt;
}

// Others can tell that a step is torn only by racing with two of its elements.
std::optional<TearingCheck::Doubt> TearingCheck::Meet(Step& step, const Step& rival) {
  const std::string name = ProgramName(step.call.op, step.call.form);
  if (step.granularity.held_back) {
    return Doubt{fmt::format("the schedules in which an {} overtakes more than {} earlier atomics "
                             "of its rank, although another rank could tell",
                             name, Transfers::kMostInFlight),
                 step.call};
  }
  if (!step.granularity.divisible) return std::nullopt;
  bool in_several = false;
  for (const sim::Footprint& own : step.footprints) {
    for (const sim::Footprint& other : rival.footprints) {
      if (!own.Conflicts(other)) continue;
      const ByteRange bytes{std::max(own.bytes.begin, other.bytes.begin),
                            std::min(own.bytes.end, other.bytes.end)};
      step.contested.emplace(own.arena, bytes);
      in_several |=
          bytes.end - bytes.begin > std::max(step.granularity.element, rival.granularity.element);
    }
  }
  if (!in_several && step.contested.size() < 2) return std::nullopt;
  return Doubt{fmt::format("the schedules in which another rank's access comes between the atomic "
                           "elements of one {}; MPI keeps only each element whole",
                           name),
               step.call};
}

}  // namespace rmacheck::steering
