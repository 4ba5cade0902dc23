// Drives one run of a search: along its plan, and then by the best move that is awake. It notes
// which other runs this one calls for.
#pragma once

#include "checker/search/schedule_tree.h"
#include "checker/systems/program/drivers/tearing.h"
#include "checker/systems/program/run_controller.h"

namespace rmacheck::steering {

class DporDriver : public Driver {
 public:
  // Both have to outlive it.
  DporDriver(const ScheduleTree::Plan& plan, const Channel& channel);

  bool Hear(const Event& call, std::int64_t number, std::uint64_t hash) override;
  const Option* Choose(const SteeredRun& run, std::span<const Option> options,
                       std::span<const Option> parked) override;
  void Make(SteeredRun& run, const Option& chosen) override;
  void Conclude(const SteeredRun& run) override;

  // Nothing if the run did not get to the end of its plan.
  [[nodiscard]] std::optional<RunRecord> TakeRecord();
  // The program did not repeat what it did before.
  [[nodiscard]] bool diverged() const { return diverged_; }

 private:
  [[nodiscard]] std::size_t depth() const { return turns_.size(); }

  void Diverge(const Event& call, const std::string& how);
  const Option* FollowPlan(const SteeredRun& run, std::span<const Option> options);
  void WantWhatTheLastMoveRuledOut(const std::vector<Move>& moves, std::span<const Option> parked);

  const ScheduleTree::Plan& plan_;
  const Channel& channel_;
  std::vector<Option> with_other_answers_;
  bool searching_ = true;
  bool redundant_ = false;
  std::vector<CallDigest> calls_;
  std::vector<ChoicePoint> turns_;  // those of the plan hold only the choice
  std::vector<BacktrackPoint> wants_;

  std::set<std::size_t> stutters_;  // polls that found nothing, and came straight back
  search::SourceSets reduction_;
  TearingCheck tearing_;
  bool in_doubt_ = false;
  bool diverged_ = false;
};

}  // namespace rmacheck::steering
