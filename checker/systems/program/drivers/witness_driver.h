// Steers by a witness that only lists calls: each rank's moves come in the order in which its calls
// return there.
#pragma once

#include "checker/systems/program/run_controller.h"
#include "traces/trace.h"

namespace rmacheck::steering {

class WitnessDriver : public Driver {
 public:
  explicit WitnessDriver(const Trace& witness);

  bool Hear(const Event& call, std::int64_t number, std::uint64_t hash) override;
  const Option* Choose(const SteeredRun& run, std::span<const Option> options,
                       std::span<const Option> parked) override;
  void Make(SteeredRun& run, const Option& chosen) override;
  [[nodiscard]] std::optional<Event> Departure(const SteeredRun& run) const override;

 private:
  struct Step {
    Event event;
    std::int64_t position = 0;
    bool late = false;  // an operation that is to land as late as it can
  };

  struct Lane {
    std::vector<Step> steps;
    std::size_t next = 0;
    bool aligned = false;                          // the rank's call is the step before `next`
    std::map<std::int64_t, std::int64_t> sources;  // of its receives and probes, by call
    std::optional<std::int64_t> late_call;
    std::optional<Event> stray;  // its first call since the last that was aligned
  };

  [[nodiscard]] std::int64_t PositionOf(const Option& option) const;

  std::vector<Lane> lanes_;
  std::int64_t end_ = 0;  // after every position
  bool deadlocks_ = false;
};

}  // namespace rmacheck::steering
