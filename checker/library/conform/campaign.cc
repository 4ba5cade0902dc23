#include "checker/library/conform/campaign.h"

#include <algorithm>
#include <deque>

namespace rmacheck::conform {
namespace {

constexpr std::size_t kProgramsInLaunch = 500;
constexpr std::size_t kMostFaults = 20;
constexpr int kMostLaunches = 40;
constexpr std::int64_t kMorePatience = 3;

bool IsLeak(const Failure& failure) { return failure.finding.kind == sim::Kind::kLeak; }

bool IsInSameCall(const Failure& a, const Failure& b) {
  return a.finding.sides.front().name() == b.finding.sides.front().name();
}

Recipe Common(Recipe a, const Recipe& b) {
  std::erase_if(a.choices, [&](const auto& choice) { return !b.Includes({b.subject, {choice}}); });
  return a;
}

// A fault of one call shrinks to several recipes where it depends on the values, or comes with any
// of several types.
bool LookAlike(const Recipe& a, const Recipe& b) {
  const Recipe common = Common(a, b);
  return a == b || (common.choices.contains("call") && common.choices.size() >= 2);
}

}  // namespace

void Campaign::Count(const Performance& performance) {
  totals_.programs += static_cast<std::int64_t>(performance.played);
  totals_.calls += performance.calls;
  totals_.compared += performance.compared;
}

bool Campaign::WouldEndLaunch(const Recipe& recipe) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    const Fault& fault = faults_[pattern.fault];
    return fault.failure.ends_launch && fault.repeats && fault.failure.symptom != kDamagedHeap &&
           recipe.Includes(pattern.recipe);
  });
}

bool Campaign::Explore(const Stage& stage, const Plan& plan) {
  std::mt19937_64 random(plan.seed);
  std::deque<Sample> waiting;
  if (plan.subject == Subject::kLoops) {
    for (const Recipe& loop : AllLoops()) waiting.push_back(Generate(target_, loop));
  }
  std::int64_t left = waiting.empty() ? plan.programs : 0;
  while (!plan.deadline.Passed()) {
    totals_.left_out += static_cast<std::int64_t>(std::erase_if(
        waiting, [&](const Sample& sample) { return WouldEndLaunch(sample.recipe); }));
    for (; left > 0 && waiting.size() < kProgramsInLaunch; --left) {
      Sample sample = Generate(target_, {plan.subject}, &random);
      if (WouldEndLaunch(sample.recipe)) {
        ++totals_.left_out;
      } else {
        waiting.push_back(std::move(sample));
      }
    }
    if (waiting.empty()) return true;
    std::vector<Program> programs;
    programs.reserve(waiting.size());
    for (const Sample& sample : waiting) {
      programs.emplace_back(sample.program).patience_seconds *= slow_ ? kMorePatience : 1;
    }
    Performance performance = stage(programs);
    if (performance.played == 0) return false;
    Count(performance);
    for (std::vector<Failure>& failures : performance.failures) {
      for (Failure& failure : failures)
        Consider(stage, waiting.front().recipe, std::move(failure), plan.deadline.Passed());
      waiting.pop_front();
    }
  }
  return waiting.empty() && left == 0;
}

// From now on, the fault stands for all programs that have what both of these have.
void Campaign::Merge(std::size_t fault, Recipe recipe) {
  ++faults_[fault].count;
  const Recipe common = Common(*faults_[fault].recipe, recipe);
  if (common.choices.size() >= 2) patterns_.push_back({common, fault});
  patterns_.push_back({std::move(recipe), fault});
}

void Campaign::Consider(const Stage& stage, Recipe recipe, Failure failure, bool hurried) {
  const auto alike = [&](const Fault& fault) {
    return fault.failure.symptom == failure.symptom &&
           (IsLeak(failure) || fault.recipe->subject == recipe.subject);
  };
  for (const Pattern& pattern : patterns_) {
    if (!alike(faults_[pattern.fault]) || !recipe.Includes(pattern.recipe)) continue;
    ++faults_[pattern.fault].count;
    return;
  }
  const auto cannot_be_told_from = [&](const Fault& fault) {
    if (!alike(fault)) return false;
    // Each step of shrinking a crash takes a launch, so crashes of one call count as one fault.
    if (failure.ends_launch)
      return failure.symptom == kDamagedHeap || IsInSameCall(fault.failure, failure);
    return !failure.corruption;
  };
  auto known = hurried || faults_.size() >= kMostFaults
                   ? std::ranges::find_if(faults_, alike)
                   : std::ranges::find_if(faults_, cannot_be_told_from);
  if (known != faults_.end()) return Merge(known - faults_.begin(), std::move(recipe));
  Fault fault = Shrink(stage, recipe, failure);
  if (!fault.repeats && failure.finding.kind == sim::Kind::kDeadlock && fault.was_retried) {
    slow_ = true;
    return;
  }
  failure = fault.failure;
  known = std::ranges::find_if(faults_, [&](const Fault& other) {
    const bool after_crash = other.failure.ends_launch && failure.ends_launch;
    if (!fault.repeats && fault.was_retried && (after_crash || alike(other))) return true;
    return cannot_be_told_from(other) || (alike(other) && LookAlike(*other.recipe, *fault.recipe));
  });
  if (known != faults_.end()) return Merge(known - faults_.begin(), *fault.recipe);
  if (fault.repeats && !IsLeak(failure) && failure.symptom != kDamagedHeap) {
    ShrinkEvents(stage, fault.failure, failure.ends_launch ? 2 : kMostLaunches);
    ShrinkData(stage, fault.failure);
  }
  patterns_.push_back({*fault.recipe, faults_.size()});
  faults_.push_back(std::move(fault));
}

// A launch of many programs may fail by what an earlier one did, so the result is tried alone.
Fault Campaign::Shrink(const Stage& stage, const Recipe& recipe, const Failure& failure) const {
  Fault fault{failure, recipe};
  if (IsLeak(failure)) {
    fault.was_retried = true;
    fault.repeats = ShrinkLeak(stage, target_, *fault.recipe, fault.failure);
    return fault;
  }
  ShrinkRecipe(stage, target_, *fault.recipe, fault.failure);
  for (Fault each : {fault, Fault{failure, recipe}}) {
    Program program = each.failure.program;
    program.patience_seconds *= kMorePatience;
    const Performance alone = stage({&program, 1});
    if (alone.played == 0) break;
    fault.was_retried = each.was_retried = true;
    each.repeats =
        std::ranges::count(alone.failures.front(), failure.symptom, &Failure::symptom) > 0;
    if (each.repeats) return each;
  }
  return fault;
}

bool Campaign::Examine(const Stage& stage, const Program& program) {
  Performance performance = stage({&program, 1});
  Count(performance);
  if (performance.played == 0) return false;
  for (Failure& failure : performance.failures.front()) {
    const auto alike = [&](const Fault& fault) { return fault.failure.symptom == failure.symptom; };
    if (std::ranges::any_of(faults_, alike)) continue;
    if (!IsLeak(failure)) {
      ShrinkEvents(stage, failure, kMostLaunches);
      ShrinkHints(stage, failure);
      ShrinkData(stage, failure);
    }
    faults_.push_back({.failure = std::move(failure)});
  }
  return true;
}

}  // namespace rmacheck::conform
