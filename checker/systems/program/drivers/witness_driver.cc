#include "checker/systems/program/drivers/witness_driver.h"

#include <algorithm>

#include "checker/check.h"
#include "checker/systems/program/drivers/decisions.h"
#include "checker/systems/program/polls.h"
#include "traces/views.h"

namespace rmacheck::steering {
namespace {

bool IsWait(Op op) { return op == Op::kWait || op == Op::kWaitall; }

// The calls that a steered rank tells of as a trace has them.
bool IsLandmark(const Event& event) {
  const Family family = FamilyOf(event.op);
  return event.form != Form::kPersistent && !BelongsToLibrary(event) &&
         (family == Family::kEpoch || family == Family::kOneSided || family == Family::kMessage ||
          family == Family::kCollective || IsWait(event.op) ||
          IsAnyOf(event.op, {Op::kSetLock, Op::kBarrierAll}));
}

// A rank makes these without asking if there is nothing to wait for.
bool MayGoUnheard(const Event& event) { return IsWait(event.op) || event.source == kProcNull; }

bool IsSameCall(const Event& a, const Event& b) {
  return a.op == b.op && a.form == b.form && a.peer == b.peer && a.source == b.source;
}

}  // namespace

WitnessDriver::WitnessDriver(const Trace& witness) : lanes_(witness.info().ranks) {
  const Result result = Check(witness, {.other_schedules = false});
  std::vector<sim::Location> sides;
  if (!result.findings.empty()) {
    deadlocks_ = result.findings[0].finding.kind == sim::Kind::kDeadlock;
    if (!deadlocks_) sides = result.findings[0].finding.sides;
  }
  std::vector<std::int64_t> calls(witness.info().actors());
  for (const Event& event : EventsInOrder(*View(witness, Layer::kCalls))) {
    const sim::CallInstance place{.index = calls[event.rank]++, .rank = event.rank};
    // A program counts on the order in which it issued two operations, so the first is held back.
    const bool late = FamilyOf(event.op) == Family::kOneSided &&
                      std::ranges::any_of(sides, [&](const sim::Location& side) {
                        return side.place.SameCall(place);
                      });
    if (late) sides.clear();
    if (event.rank < std::ssize(lanes_) && IsLandmark(event))
      lanes_[event.rank].steps.push_back({event, end_++, late});
  }
}

bool WitnessDriver::Hear(const Event& call, std::int64_t number, std::uint64_t) {
  if (call.rank >= std::ssize(lanes_)) return false;
  Lane& lane = lanes_[call.rank];
  std::size_t next = lane.next;
  while (next < lane.steps.size() && MayGoUnheard(lane.steps[next].event) &&
         !IsSameCall(lane.steps[next].event, call))
    ++next;
  lane.aligned = next < lane.steps.size() && IsSameCall(lane.steps[next].event, call);
  if (!lane.aligned) {
    if (!lane.stray && IsLandmark(call)) lane.stray = call;
    return false;
  }
  const Step& step = lane.steps[next];
  lane.next = next + 1;
  lane.stray.reset();
  if (step.event.Has(flag::kHasMatch)) lane.sources[number] = step.event.matched_source;
  if (step.late) lane.late_call = number;
  // A deadlock may need a lock to be taken before any operation asks for it.
  return deadlocks_ && (step.event.Has(flag::kUnfinished) || call.op == Op::kWinLock);
}

std::int64_t WitnessDriver::PositionOf(const Option& option) const {
  enum : std::int64_t { kPastTheEnd, kLate, kFindsNothing, kWrongSource };
  const Move& move = option.move;
  if (move.actor >= std::ssize(lanes_)) return end_;
  const Lane& lane = lanes_[move.actor];
  if (move.kind == Move::Kind::kPoll && move.option == kNothing) {
    if (lane.aligned) return end_ + kFindsNothing;
  } else if (const auto source = lane.sources.find(move.which); source != lane.sources.end()) {
    if (source->second != move.option) return end_ + kWrongSource;
  }
  const bool last = lane.next == lane.steps.size();
  if (last && lane.late_call && (move.kind == Move::Kind::kStep || move.which == lane.late_call))
    return end_ + kLate;
  if (lane.aligned) return lane.steps[lane.next - 1].position;
  return last ? end_ + kPastTheEnd : lane.steps[lane.next].position;
}

const Option* WitnessDriver::Choose(const SteeredRun&, std::span<const Option> options,
                                    std::span<const Option> parked) {
  const Option* best = nullptr;
  const auto consider = [&](const Option& option) {
    // A poll finds what it can.
    const auto rank = [&](const Option& each) {
      return std::pair(PositionOf(each), each.move.option == kNothing);
    };
    if (best == nullptr || rank(option) < rank(*best)) best = &option;
  };
  for (const Option& option : options) consider(option);
  for (const Option& option : parked) {
    // The recorded run's library may have carried out what was not flushed.
    if (option.move.optional ? !deadlocks_
                             : PositionOf(option) < end_ && lanes_[option.move.actor].aligned)
      consider(option);
  }
  return best;
}

void WitnessDriver::Make(SteeredRun& run, const Option& chosen) {
  const Move& move = chosen.move;
  if (move.actor < std::ssize(lanes_)) {
    Lane& lane = lanes_[move.actor];
    // A trace has only the polls that found something.
    if (move.kind == Move::Kind::kPoll && move.option == kNothing && lane.aligned) --lane.next;
    if (move.kind == Move::Kind::kStep || move.which == lane.late_call) lane.late_call.reset();
  }
  Driver::Make(run, chosen);
}

std::optional<Event> WitnessDriver::Departure(const SteeredRun& run) const {
  for (Rank rank = 0; rank < std::min<Rank>(std::ssize(lanes_), run.ranks()); ++rank) {
    const Lane& lane = lanes_[rank];
    if (!std::all_of(lane.steps.begin() + static_cast<std::ptrdiff_t>(lane.next), lane.steps.end(),
                     [](const Step& step) { return MayGoUnheard(step.event); }))
      return lane.stray.value_or(run.CallOf(rank));
  }
  return std::nullopt;
}

}  // namespace rmacheck::steering
