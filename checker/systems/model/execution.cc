#include "checker/systems/model/execution.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/races/race_wording.h"

namespace rmacheck::explore {
namespace {

// Which of these a flush completes, and an atomic follows, depends on what its thread knows of.
bool HasTransfersOfThreads(const sim::State& state) {
  if (state.ranks.size() == state.processes.size()) return false;
  for (const auto& [id, window] : state.windows) {
    for (const sim::Side& side : window.sides) {
      for (const auto& [target, link] : side.links) {
        if (!link.by_threads.empty()) return true;
      }
    }
  }
  return false;
}

}  // namespace

void Execution::Start(const Onlooker& onlooker) {
  onlooker_ = &onlooker;
  world_.Start(*this);
}

void Execution::Make(const model::Move& move, const Onlooker& onlooker) {
  onlooker_ = &onlooker;
  if (onlooker.dependence != nullptr) onlooker.dependence->Begin(move, world_.state());
  world_.Make(move, *this);
}

bool Execution::IsStuck(const std::vector<model::Move>& moves) const {
  return world_.outcome() == model::World::Outcome::kRunning && !world_.pruned() &&
         std::ranges::all_of(moves, &model::Move::optional);
}

void Execution::ReportDeadlock(bool spinning, const Onlooker& onlooker) {
  onlooker_ = &onlooker;
  world_.ReportDeadlock(spinning, *this);
}

std::uint64_t Execution::Fingerprint(sim::Sketch& sketch) {
  accesses_.Tidy(world_);
  sketch.Reset(context_->assumptions.symmetry.colours());
  accesses_.MarkMoments(sketch);
  world_.MarkMoments(sketch);
  accesses_.AddTo(world_, sketch);
  world_.AddTo(sketch);
  return sketch.Digest();
}

// In the model's own names for the memory, where a trace has only addresses.
sim::Finding Execution::Describe(const Race& race, const model::Watch& watch) const {
  sim::Finding finding = DescribeRace(world_.state(), race);
  if (watch.arena < 0) return finding;
  const Rank owner = world_.state().ranks[watch.arena].place.process;
  const sim::Access* accesses[] = {&race.earlier.access, &race.later};
  for (const int side : {0, 1}) {
    const sim::Access& access = *accesses[side];
    std::string& detail = finding.sides[side].detail;
    detail = fmt::format("{} {}`{}` of rank {}", detail.substr(0, detail.find(' ')),
                         access.bytes.contiguous() ? "" : "parts of ",
                         world_.NameBytes(watch.variable, {access.bytes.begin() - watch.base,
                                                           access.bytes.end() - watch.base}),
                         owner);
  }
  const ByteRange overlap = race.conflict.overlap;
  for (sim::Note& note : finding.notes) {
    if (!note.before.starts_with("both touch")) continue;
    note.before = fmt::format(
        "both touch `{}`",
        world_.NameBytes(watch.variable, {overlap.begin - watch.base, overlap.end - watch.base}));
  }
  return finding;
}

void Execution::Began(const sim::Access& access, const sim::Past& past, const model::Watch& watch) {
  const bool keeps_past = onlooker_->dependence != nullptr;
  accesses_.Began(
      world_, access, past, watch, keeps_past,
      [&](const OpenAccesses::Entry& earlier, const sim::Conflict& conflict) {
        if (world_.outcome() == model::World::Outcome::kStopped) return;
        const Rank other = earlier.past.access.place.rank;
        const Race race{
            .earlier = earlier.past,
            .later = access,
            .conflict = conflict,
            .observed = true,
            .last_order = std::max(past.issue.Observed(other),
                                   past.gate != nullptr ? past.gate->Observed(other) : 0)};
        sim::Clock before;
        before.Join(earlier.before, sim::Order::kLucky);
        before.Join(past.issue, sim::Order::kLucky);
        if (past.gate != nullptr) before.Join(*past.gate, sim::Order::kLucky);
        onlooker_->found(
            {.finding = Describe(race, watch), .race = &race, .before_race = std::move(before)});
        // What was freed is gone, and all that follows from that would be noise.
        if (conflict.kind == sim::Kind::kUseAfterFree) world_.Stop();
      });
}

void Execution::Stepped(const sim::Clock& clock) {
  accesses_.EndRun();
  if (onlooker_->dependence != nullptr) return onlooker_->dependence->Stepped(clock);
  if (!accesses_.Retire(clock) && !HasTransfersOfThreads(world_.state())) return;
  for (Rank actor = 0; actor < std::ssize(world_.state().ranks); ++actor)
    world_.Observe(actor, sim::Clock(clock));
}

const sim::Clock* Execution::Touched(const model::Footprint& footprint) {
  return onlooker_->dependence != nullptr ? &onlooker_->dependence->Touched(footprint) : nullptr;
}

void Execution::Found(const sim::Finding& finding, bool stated, const model::Loss* loss) {
  onlooker_->found({.finding = finding, .stated = stated, .loss = loss});
}

}  // namespace rmacheck::explore
