#include "checker/systems/program/drivers/dpor_driver.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck::steering {
namespace {

std::vector<Move> MovesOf(std::span<const Option> options) {
  std::vector<Move> moves;
  moves.reserve(options.size());
  for (const Option& option : options) moves.push_back(option.move);
  return moves;
}

bool IsFirstTest(const Option& option) {
  return option.call.op == Op::kStat && !option.call.Has(flag::kPolling);
}

}  // namespace

DporDriver::DporDriver(const ScheduleTree::Plan& plan, const Channel& channel)
    : plan_(plan),
      channel_(channel),
      reduction_([this](std::size_t level, std::span<const std::size_t> any_of) {
        if (!HasOtherAnswer(reduction_.MovesAt(level)[any_of.front()]))
          wants_.push_back({level, {any_of.begin(), any_of.end()}});
      }) {}

void DporDriver::Diverge(const Event& call, const std::string& how) {
  searching_ = false;
  diverged_ = true;
  remarks.push_back(
      {fmt::format("the program does not repeat itself under the same schedule, as if it "
                   "went by the time or by random numbers: it first differs at {}, {}",
                   ProgramName(call.op, call.form), how),
       channel_.Locate(call), true});
}

bool DporDriver::Hear(const Event& call, std::int64_t, std::uint64_t hash) {
  if (!searching_) return false;
  calls_.push_back({call.rank, call.op, call.form, hash});
  if (depth() >= plan_.size()) return false;
  const std::vector<CallDigest>& before = plan_[depth()].node->calls;
  const std::size_t position = calls_.size() - 1;
  if (position >= before.size() || before[position].rank != call.rank) {
    Diverge(call, "which an earlier run had not come to");
  } else if (before[position].op != call.op || before[position].form != call.form) {
    Diverge(call, "where an earlier run called " +
                      ProgramName(before[position].op, before[position].form));
  } else if (before[position].hash != hash) {
    Diverge(call, "which an earlier run called with other arguments or from another place");
  }
  return false;
}

const Option* DporDriver::FollowPlan(const SteeredRun& run, std::span<const Option> options) {
  const ScheduleTree::PlanStep& step = plan_[depth()];
  if (calls_.size() != step.node->calls.size() || MovesOf(options) != step.node->moves) {
    Diverge(run.CallOf(step.node->moves[step.move].actor),
            "around which other data has made other steps possible");
    return options.empty() ? nullptr : options.data();
  }
  for (const ScheduleTree::Branch& branch :
       std::span(step.node->branches).first(step.earlier_branches)) {
    sim::Footprints footprints = options[branch.move].footprints;
    if (branch.silent) Silence(footprints);
    reduction_.Sleep(options[branch.move].move, footprints);
  }
  turns_.push_back({.chosen = step.move});
  calls_.clear();
  return &options[step.move];
}

void DporDriver::WantWhatTheLastMoveRuledOut(const std::vector<Move>& moves,
                                             std::span<const Option> parked) {
  if (depth() == 0) return;
  const std::size_t last = depth() - 1;
  const Move& made = reduction_.MovesAt(last)[turns_[last].chosen];
  // All that such a poll could have found, the next one can.
  if (made.kind == Move::Kind::kPoll && std::ranges::any_of(parked, [&](const Option& again) {
        return again.move.kind == made.kind && again.move.actor == made.actor &&
               again.move.which == made.which + 1 && again.round_length == 1;
      }))
    stutters_.insert(last);
  if (depth() < plan_.size()) return;
  reduction_.WantDisabled(last, moves, [&](const Move& move) {
    return move == made ||
           (stutters_.contains(last) && move.kind == made.kind && move.actor == made.actor);
  });
}

const Option* DporDriver::Choose(const SteeredRun& run, std::span<const Option> options,
                                 std::span<const Option> parked) {
  const Option* const best = options.empty() ? nullptr : options.data();
  if (!searching_) return best;
  const std::size_t possible = options.size();
  if (std::ranges::any_of(options, IsFirstTest)) {
    with_other_answers_.assign(options.begin(), options.end());
    for (const Option& option : options) {
      if (IsFirstTest(option)) with_other_answers_.emplace_back(option).move.option *= -1;
    }
    options = with_other_answers_;
  }
  ChoicePoint turn{.moves = MovesOf(options)};
  WantWhatTheLastMoveRuledOut(turn.moves, parked);
  reduction_.Open(turn.moves);
  if (depth() < plan_.size()) return FollowPlan(run, options);
  std::optional<std::size_t> awake;
  for (std::size_t move = 0; move < possible; ++move) {
    if (reduction_.IsAsleep(turn.moves[move])) {
      turn.asleep.push_back(move);
    } else if (!awake) {
      awake = move;
    }
  }
  if (!awake || depth() == search::kLongestReducedRun) {
    searching_ = false;
    redundant_ = best != nullptr && !awake;
    if (awake) {
      remarks.push_back({fmt::format("the schedules that differ only after a run's first {} steps",
                                     search::kLongestReducedRun),
                         channel_.Locate(best->call), true});
    }
    return best;
  }
  turn.chosen = *awake;
  turn.calls = std::exchange(calls_, {});
  turns_.push_back(std::move(turn));
  return &options[*awake];
}

void DporDriver::Make(SteeredRun& run, const Option& chosen) {
  if (!searching_) return Driver::Make(run, chosen);
  const SteeredRun::Result result = run.Make(chosen, &reduction_.dependence());
  const std::size_t step = depth() - 1;
  turns_.back().silent = result.silent;
  const std::vector<std::size_t> races = reduction_.EndStep(run.state(), chosen.cancels);
  const auto doubt = in_doubt_ ? std::nullopt : tearing_.Add(chosen, result.footprints, races);
  if (doubt) {
    in_doubt_ = true;
    remarks.push_back({doubt->what, channel_.Locate(doubt->call), true});
  }
  if (depth() < plan_.size()) return;
  // A loop that waits cannot go on before the write that it waits for.
  for (const std::size_t earlier : races) {
    if (!reduction_.Reverse(earlier) && !chosen.move.awaited) reduction_.WantAll(earlier);
  }
  for (const std::size_t test : result.overtaken_tests) {
    const std::vector<Move>& moves = reduction_.MovesAt(test);
    Move other = moves[turns_[test].chosen];
    other.option = -std::abs(other.option);
    if (const auto found = std::ranges::find(moves, other); found != moves.end())
      wants_.push_back({test, {static_cast<std::size_t>(found - moves.begin())}});
  }
  for (const std::size_t earlier : result.reopened) {
    if (earlier < step && !reduction_.dependence().steps().back().after[earlier] &&
        !stutters_.contains(earlier) && !reduction_.Reverse(earlier))
      reduction_.WantAll(earlier);
  }
}

void DporDriver::Conclude(const SteeredRun& run) {
  if (!std::exchange(searching_, false)) return;
  if (depth() < plan_.size()) {
    const ScheduleTree::PlanStep& step = plan_[depth()];
    return Diverge(run.CallOf(step.node->moves[step.move].actor),
                   "after which an earlier run went on");
  }
  WantWhatTheLastMoveRuledOut({}, {});
}

std::optional<RunRecord> DporDriver::TakeRecord() {
  if (diverged_ || depth() < plan_.size()) return std::nullopt;
  RunRecord record{.wants = std::move(wants_), .redundant = redundant_};
  for (const ScheduleTree::PlanStep& step : plan_) record.planned.push_back(step.move);
  record.silent = !plan_.empty() && turns_[plan_.size() - 1].silent;
  record.turns.assign(std::make_move_iterator(turns_.begin() + std::ssize(plan_)),
                      std::make_move_iterator(turns_.end()));
  return record;
}

}  // namespace rmacheck::steering
