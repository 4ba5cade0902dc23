// The moves of a steered run, kept in its witnesses as `choose` lines (docs/trace-format.md).
#pragma once

#include <string>
#include <vector>

#include "checker/systems/program/run_controller.h"
#include "traces/trace.h"

namespace rmacheck::steering {

// Every event of a text trace, in the order of its lines, or of their times.
std::vector<Event> EventsInOrder(const Trace& trace);

bool IsDecision(const Event& event);

// The witness, with the decisions before its calls. Their sites are those of `sites`.
std::string WithDecisions(const std::string& witness, const std::string& comment,
                          const std::vector<Decision>& decisions, const std::vector<Site>& sites);

// Empty for a witness that has none. Throws InputError, which names `name`.
std::vector<Move> DecisionsOf(const Trace& witness, const std::string& name);

// Makes those moves again.
class ScheduleDriver : public Driver {
 public:
  explicit ScheduleDriver(std::vector<Move> moves);

  const Option* Choose(const SteeredRun& run, std::span<const Option> options,
                       std::span<const Option> parked) override;
  [[nodiscard]] std::optional<Event> Departure(const SteeredRun& run) const override;

 private:
  std::vector<Move> moves_;
  Option other_answer_;
  std::size_t next_ = 0;
  std::optional<Event> departure_;
};

}  // namespace rmacheck::steering
