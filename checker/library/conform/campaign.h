// Plays programs until it has each distinct failure of a library in its smallest form.
#pragma once

#include <optional>
#include <vector>

#include "checker/deadline.h"
#include "checker/library/conform/shrink.h"

namespace rmacheck::conform {

struct Fault {
  Failure failure;
  std::optional<Recipe> recipe;  // unless the program was given
  std::int64_t count = 1;
  bool was_retried = false;  // in a launch of its own
  bool repeats = false;
};

struct Totals {
  std::int64_t programs = 0;
  std::int64_t left_out = 0;  // as they would end the launch as a known fault does
  std::int64_t calls = 0;
  std::int64_t compared = 0;
};

struct Plan {
  Subject subject = Subject::kWindows;
  std::uint64_t seed = 1;
  std::int64_t programs = 0;
  Deadline deadline;  // for new programs; shrinking goes on while the stage does
};

class Campaign {
 public:
  explicit Campaign(Target target) : target_(std::move(target)) {}

  // False if the time ran out before the last program.
  bool Explore(const Stage& stage, const Plan& plan);
  // False if it was not played.
  bool Examine(const Stage& stage, const Program& program);

  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }
  [[nodiscard]] const Totals& totals() const { return totals_; }

 private:
  // Programs that include the recipe are taken to fail by that fault.
  struct Pattern {
    Recipe recipe;
    std::size_t fault = 0;
  };

  void Count(const Performance& performance);
  [[nodiscard]] bool WouldEndLaunch(const Recipe& recipe) const;
  void Consider(const Stage& stage, Recipe recipe, Failure failure, bool hurried);
  [[nodiscard]] Fault Shrink(const Stage& stage, const Recipe& recipe,
                             const Failure& failure) const;
  void Merge(std::size_t fault, Recipe recipe);

  Target target_;
  std::vector<Fault> faults_;
  std::vector<Pattern> patterns_;
  Totals totals_;
  bool slow_ = false;  // a call has outlasted the usual patience, and not hung
};

}  // namespace rmacheck::conform
