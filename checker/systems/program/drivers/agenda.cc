#include "checker/systems/program/drivers/agenda.h"

#include <algorithm>
#include <limits>

#include "sim/core/hash.h"

namespace rmacheck::steering {

namespace {

// A search with few schedules waiting is soon over, and makes only a few random runs. Another gives
// them every fifth run, and one that may never end every second.
std::int64_t RandomRunsBeside(std::int64_t made, std::int64_t waiting) {
  constexpr std::int64_t kSmall = 32, kFewWaiting = 128, kFewRandom = 8, kShort = 1024,
                         kLong = 8192;
  const std::int64_t share =
      (std::min(made, kLong) - kSmall) / 4 + std::max<std::int64_t>(made - kLong, 0);
  return waiting < kFewWaiting && made < kShort ? std::min(share, kFewRandom) : share;
}

constexpr std::int64_t kUnbounded = std::numeric_limits<std::int64_t>::max();

}  // namespace

TrialDriver::TrialDriver(const Trial& trial, const Channel& channel) : dpor_(trial.plan, channel) {
  if (trial.dice) random_.emplace(*trial.dice);
  driver().fault = trial.fault;
}

std::optional<Course> TrialDriver::TakeCourse(const RunOutcome& outcome) {
  Course course{driver().fault, random_ ? std::nullopt : dpor_.TakeRecord(), outcome.fallible,
                std::ssize(outcome.decisions)};
  return random_ || course.record ? std::optional(std::move(course)) : std::nullopt;
}

std::optional<Trial> Agenda::TakeWanted() {
  std::vector<std::pair<std::int64_t, Fault>> order;
  for (const auto& [fault, tree] : trees_) {
    if (const std::optional<std::int64_t> deviations = tree.NextDeviations())
      order.emplace_back(*deviations, fault);
  }
  std::ranges::sort(order);
  for (const auto& [deviations, fault] : order) {
    if (std::optional<ScheduleTree::Plan> plan =
            trees_.at(fault).Take(settings_.bound.value_or(kUnbounded)))
      return Trial{fault, std::move(*plan)};
  }
  return std::nullopt;
}

Trial Agenda::TakeRandom() {
  const std::uint64_t seed = sim::Hash(settings_.seed, dice_thrown_++);
  return {.fault = faults_[seed % faults_.size()], .dice = Dice{seed, steps_}};
}

std::optional<Trial> Agenda::Take() {
  if (!random_given_back_.empty()) {
    Trial trial = std::move(random_given_back_.back());
    random_given_back_.pop_back();
    return trial;
  }
  if (settings_.random_runs > 0 && has_begun())
    return dice_thrown_ < settings_.random_runs ? std::optional(TakeRandom()) : std::nullopt;
  const bool is_due = dice_thrown_ < RandomRunsBeside(wanted_runs_, CountWanted());
  return !settings_.bound && is_due && NextDeviations() ? TakeRandom() : TakeWanted();
}

void Agenda::GiveBack(const Trial& trial) {
  trial.dice ? random_given_back_.push_back(trial) : trees_.at(trial.fault).GiveBack(trial.plan);
}

void Agenda::Add(Course course) {
  if (!has_begun()) steps_ = std::max<std::int64_t>(course.steps, 1);
  if (course.record) {
    trees_.at(course.fault).Add(std::move(*course.record));
    ++wanted_runs_;
  } else {
    dice_thrown_ = std::max(dice_thrown_, ++random_runs_);
  }
  for (Rank rank = 0; rank < std::ssize(course.fallible) && course.fault == Fault(); ++rank) {
    for (Fault fault{rank, course.fallible[rank] - 1};
         fault.number >= 0 && trees_.try_emplace(fault).second; --fault.number)
      faults_.push_back(fault);
  }
}

std::int64_t Agenda::CountSchedules() const {
  std::int64_t count = 0;
  for (const auto& [fault, tree] : trees_) count += tree.runs() - tree.redundant_runs();
  return count;
}

std::int64_t Agenda::CountWanted() const {
  std::int64_t count = 0;
  for (const auto& [fault, tree] : trees_)
    count += tree.wanted() + (tree.runs() == 0 && fault != Fault() ? 1 : 0);
  return count;
}

std::optional<std::int64_t> Agenda::NextDeviations() const {
  std::optional<std::int64_t> fewest;
  for (const auto& [fault, tree] : trees_) {
    if (const std::optional<std::int64_t> next = tree.NextDeviations())
      fewest = std::min(fewest.value_or(*next), *next);
  }
  return fewest;
}

}  // namespace rmacheck::steering
