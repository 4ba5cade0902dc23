#include "checker/systems/model/execution.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/races/race_wording.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/fingerprint.h"
#include "models/interpreter/moves.h"

namespace rmacheck::explore {
namespace {

// Whether there is a dependence, and a step of it to add to.
bool IsInMove(const SearchCallbacks& callbacks) {
  return callbacks.dependence != nullptr && !callbacks.dependence->steps().empty();
}

// Which of these a flush completes, and an atomic follows, depends on what its thread knows of.
bool HasTransfersOfThreads(const sim::State& state) {
  if (state.ranks.size() == state.processes.size()) return false;
  for (const auto& [id, window] : state.windows) {
    for (const sim::WindowMember& side : window.sides) {
      for (const auto& [target, link] : side.links) {
        if (!link.by_threads.empty()) return true;
      }
    }
  }
  return false;
}

}  // namespace

void Execution::Start(const SearchCallbacks& callbacks) {
  callbacks_ = &callbacks;
  model::Interpreter vm(model_, *this);
  model::Start(vm);
}

void Execution::ListMoves(std::vector<sim::Move>& moves) {
  model::Interpreter vm(model_, *this);
  model::ListMoves(vm, moves);
}

void Execution::Make(const sim::Move& move, const SearchCallbacks& callbacks) {
  callbacks_ = &callbacks;
  if (callbacks.dependence != nullptr) callbacks.dependence->Begin(move, model_.state());
  model::Interpreter vm(model_, *this);
  model::Make(vm, move);
}

bool Execution::IsStuck(const std::vector<sim::Move>& moves) const {
  return model_.outcome == model::Outcome::kRunning && !model_.pruned &&
         std::ranges::all_of(moves, &sim::Move::optional);
}

void Execution::ReportDeadlock(bool spinning, const SearchCallbacks& callbacks) {
  callbacks_ = &callbacks;
  model::Interpreter vm(model_, *this);
  model::ReportDeadlock(vm, spinning);
}

void Execution::ReportLasso(const model::Lasso& lasso, const SearchCallbacks& callbacks) {
  callbacks_ = &callbacks;
  model::Interpreter vm(model_, *this);
  model::ReportLasso(vm, lasso);
}

std::uint64_t Execution::Fingerprint(sim::SymmetricHash& hasher) {
  accesses_.Tidy(model_);
  std::erase_if(model_.eager_atomics, [&](const model::EagerAtomic& eager) {
    return model::IsBehindAll(model_, eager.issued, false) &&
           std::ranges::none_of(model_.pending, [&](const model::Pending& pending) {
             return !pending.past.Observes(eager.issued) && pending.target.Overlaps(eager.target);
           });
  });
  hasher.Reset(model_.assumptions().symmetry.colours());
  accesses_.MarkMoments(model_.program(), hasher);
  model::MarkMoments(model_, hasher);
  accesses_.AddTo(model_, hasher);
  model::AddTo(model_, hasher);
  return hasher.Digest();
}

// In the model's own names for the memory, where a trace has only addresses.
sim::Finding Execution::Describe(const Race& race, const model::Watch& watch) const {
  sim::Finding finding = DescribeRace(model_.state(), race);
  if (watch.arena < 0) return finding;
  if (race.earlier.access.place.process != race.later.place.process &&
      finding.kind == sim::Kind::kBufferRace) {
    finding.kind = sim::Kind::kRmaRace;
    finding.advice = "synchronise the ranks between their accesses to shared memory";
  }
  const Rank owner = model_.state().ranks[watch.arena].place.process;
  const sim::Access* accesses[] = {&race.earlier.access, &race.later};
  for (const int side : {0, 1}) {
    const sim::Access& access = *accesses[side];
    std::string& detail = finding.sides[side].detail;
    detail = fmt::format(
        "{} {}`{}` of rank {}", detail.substr(0, detail.find(' ')),
        access.bytes.contiguous() ? "" : "parts of ",
        model::NameBytes(model_.program(), watch.variable,
                         {access.bytes.begin() - watch.base, access.bytes.end() - watch.base}),
        owner);
  }
  const ByteRange overlap = race.conflict.overlap;
  for (sim::Note& note : finding.notes) {
    if (!note.before.starts_with("both touch")) continue;
    note.before =
        fmt::format("both touch `{}`",
                    model::NameBytes(model_.program(), watch.variable,
                                     {overlap.begin - watch.base, overlap.end - watch.base}));
  }
  return finding;
}

void Execution::Began(const sim::Access& access, const sim::StartClocks& past,
                      const model::Watch& watch) {
  const bool keeps_past = callbacks_->dependence != nullptr;
  accesses_.Began(
      model_, access, past, watch, keeps_past,
      [&](const OpenAccesses::Entry& earlier, const sim::Conflict& conflict) {
        if (model_.outcome == model::Outcome::kStopped) return;
        const Race race = MakeRace(earlier.past, access, conflict, past, sim::Order::kLucky);
        sim::Clock before;
        before.Join(earlier.before, sim::Order::kLucky);
        before.Join(past.issue, sim::Order::kLucky);
        if (past.gate != nullptr) before.Join(*past.gate, sim::Order::kLucky);
        callbacks_->found(
            {.finding = Describe(race, watch), .race = &race, .before_race = std::move(before)});
        // What was freed is gone, and all that follows from that would be noise.
        if (conflict.kind == sim::Kind::kUseAfterFree) model_.Stop();
      });
}

void Execution::Stepped(const sim::Clock& clock) {
  accesses_.EndRun();
  std::erase_if(model_.eager_atomics,
                [&](const model::EagerAtomic& eager) { return clock.Observes(eager.issued); });
  if (callbacks_->dependence != nullptr) return callbacks_->dependence->Stepped(clock);
  if (!accesses_.Retire(clock) && !HasTransfersOfThreads(model_.state())) return;
  for (Rank actor = 0; actor < std::ssize(model_.state().ranks); ++actor)
    model_.machine.Observe(actor, sim::Clock(clock));
}

void Execution::TookAlong(const sim::Clock& clock) {
  accesses_.EndRun();
  if (IsInMove(*callbacks_)) callbacks_->dependence->Stepped(clock);
}

const sim::Clock* Execution::Touched(const sim::Footprint& footprint) {
  return IsInMove(*callbacks_) ? &callbacks_->dependence->Touched(footprint) : nullptr;
}

void Execution::Found(const sim::Finding& finding, bool stated, const model::Loss* loss) {
  callbacks_->found({.finding = finding, .stated = stated, .loss = loss});
}

}  // namespace rmacheck::explore
