// Which run a search makes next: the wanted schedules of the program as it is, those with each call
// that may fail failing, and random ones in between.
#pragma once

#include <map>

#include "checker/systems/program/drivers/dpor_driver.h"
#include "checker/systems/program/drivers/random_driver.h"

namespace rmacheck::steering {

// One run to be made.
struct Trial {
  Fault fault;
  ScheduleTree::Plan plan;
  std::optional<Dice> dice;  // in place of the plan
};

// What a run gives back to the search.
struct Course {
  Fault fault;
  std::optional<RunRecord> record;  // unless it was random
  std::vector<std::int64_t> fallible;
  std::int64_t steps = 0;
};

// Drives the run of a trial, which has to outlive it.
class TrialDriver {
 public:
  TrialDriver(const Trial& trial, const Channel& channel);

  [[nodiscard]] Driver& driver() { return random_ ? static_cast<Driver&>(*random_) : dpor_; }
  [[nodiscard]] bool diverged() const { return dpor_.diverged(); }
  // Nothing if the run did not get to the end of its plan.
  std::optional<Course> TakeCourse(const RunOutcome& outcome);

 private:
  DporDriver dpor_;
  std::optional<RandomDriver> random_;
};

class Agenda {
 public:
  struct Settings {
    std::optional<std::int64_t> bound;
    std::int64_t random_runs = 0;  // if given, it makes no others but the first
    std::uint64_t seed = 0;
  };

  explicit Agenda(Settings settings) : settings_(settings) { trees_[{}]; }

  // Nothing if there is none, or none that can run beside those that are out.
  std::optional<Trial> Take();
  void GiveBack(const Trial& trial);
  // Throws std::out_of_range for one that does not fit.
  void Add(Course course);

  [[nodiscard]] bool has_begun() const { return trees_.begin()->second.runs() > 0; }
  // Of different classes.
  [[nodiscard]] std::int64_t CountSchedules() const;
  [[nodiscard]] std::int64_t CountWanted() const;
  [[nodiscard]] std::optional<std::int64_t> NextDeviations() const;
  [[nodiscard]] std::int64_t random_runs() const { return random_runs_; }

 private:
  std::optional<Trial> TakeWanted();
  Trial TakeRandom();

  Settings settings_;
  std::map<Fault, ScheduleTree> trees_;
  std::vector<Fault> faults_ = {Fault()};
  std::int64_t steps_ = 1;
  std::int64_t wanted_runs_ = 0;
  std::int64_t random_runs_ = 0;
  std::int64_t dice_thrown_ = 0;
  std::vector<Trial> random_given_back_;
};

}  // namespace rmacheck::steering
