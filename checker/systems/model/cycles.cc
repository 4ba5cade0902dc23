// The search for starvation and for broken claims. It keeps the whole graph of states, without
// symmetry, since it has to follow each actor round a cycle.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>
#include <unordered_map>

#include "checker/search/fair_cycles.h"
#include "checker/search/stateful_search.h"
#include "checker/systems/model/model_system.h"

namespace rmacheck::explore {
namespace {

using search::Transition;
using sim::Move;

constexpr Rank kMostActors = 64;

class CycleSearch {
 public:
  struct State {
    Execution execution;
    Transition reached_by;
  };

  CycleSearch(const Problem& problem, const model::Assumptions& assumptions)
      : problem_(problem), system_(problem, assumptions) {}

  // Nothing if `assumptions` have been weakened, and the search has to start again.
  std::optional<Outcome> Run(model::Assumptions& assumptions) {
    bool exhaustive = false;
    std::optional<Counterexample> example;
    if (system_.Guard([&] { example = (exhaustive = Explore()) ? FindLasso() : std::nullopt; })) {
      assumptions = system_.context().assumptions;
      return std::nullopt;
    }
    Outcome outcome = system_.TakeOutcome();
    outcome.coverage.states = std::ssize(facts_);
    outcome.exhaustive = exhaustive;
    if (example) outcome.examples.push_back(std::move(*example));
    return outcome;
  }

  bool ListMoves(State& state, const Path& path, std::vector<Move>& moves) {
    moves.clear();
    // No waiting after a failed `assume` is the model's fault.
    return state.execution.snapshot().pruned || system_.ListMoves(state.execution, path, moves);
  }

  void Make(State& state, const Path& path) {
    state.reached_by = Label(state, path.back());
    system_.Make(state.execution, path);
    state.reached_by.progress = system_.context().progress;
    state.reached_by.to = NumberOf(state.execution);
    transitions_.push_back(state.reached_by);
  }

  static std::optional<std::uint64_t> Fingerprint(const State& state) {
    return sim::Hash(state.reached_by.to);
  }

 private:
  // What holds in a state, as a bit for each actor or claim.
  struct Facts {
    std::uint64_t unfinished = 0;
    std::uint64_t owed = 0;
  };

  std::uint32_t NumberOf(Execution& execution) {
    system_.RequireAssumptions();
    const auto [entry, is_new] =
        numbers_.try_emplace(system_.Fingerprint(execution).value_or(0), numbers_.size());
    if (!is_new) return entry->second;
    const model::ModelState& snapshot = execution.snapshot();
    Facts& facts = facts_.emplace_back(Facts{.owed = snapshot.owed});
    for (Rank actor = 0; actor < snapshot.director(); ++actor) {
      if (snapshot.IsActive(actor) && snapshot.actors[actor].status != model::Status::kJoining)
        facts.unfinished |= std::uint64_t{1} << actor;
    }
    return entry->second;
  }

  std::int32_t TaskOf(Rank actor, Move::Kind kind, std::int64_t which) {
    return tasks_.try_emplace({actor, kind, which}, tasks_.size()).first->second;
  }

  // An actor's own steps are one task. So is each thing that MPI does for it, and the success of a
  // test, which may be overlooked only finitely often.
  Transition Label(const State& state, const Move& move) {
    const model::ModelState& snapshot = state.execution.snapshot();
    Transition transition{.from = state.reached_by.to, .is_optional = move.optional};
    if (move.kind == Move::Kind::kLand) {
      const auto pending = std::ranges::find_if(snapshot.pending, [&](const model::Pending& each) {
        return each.origin() == move.actor && each.serial == move.which;
      });
      transition.task = TaskOf(move.actor, move.kind, pending->label);
    } else if (move.kind == Move::Kind::kGrant) {
      transition.task = TaskOf(move.actor, move.kind, sim::Hash(move.which, move.option));
    } else {
      transition.task =
          TaskOf(move.actor, move.kind == Move::Kind::kMatch ? move.kind : Move::Kind::kStep, 0);
    }
    if (move.kind == Move::Kind::kPoll && move.option >= 0)
      transition.strong_task = TaskOf(move.actor, move.kind, snapshot.actors[move.actor].pc);
    return transition;
  }

  State Root() {
    State root{system_.Start()};
    NumberOf(root.execution);
    return root;
  }

  // Returns whether it saw every state.
  bool Explore() {
    constexpr std::size_t kMovesBetweenReports = 64;
    search::Visited visited;
    search::StatefulSearch<CycleSearch> search(*this, visited);
    search.Start(Root());
    while (search.Step()) {
      if (transitions_.size() % kMovesBetweenReports == 0 &&
          !problem_.budget.Spend(0, kMovesBetweenReports))
        return false;
    }
    return true;
  }

  std::optional<Counterexample> FindLasso() {
    const search::FairCycles cycles(std::exchange(transitions_, {}));
    const model::Program& program = problem_.program;
    for (const bool is_trap : {true, false}) {
      for (Rank actor = 0; actor < program.info.actors() && (is_trap || problem_.options.fair);
           ++actor) {
        const auto starves = [&](const Transition& each) {
          return ((facts_[each.from].unfinished & ~each.progress) >> actor & 1) != 0;
        };
        if (const std::optional<search::Lasso> lasso = cycles.Find(starves, is_trap))
          return Follow(*lasso, {.starved = actor, .is_trap = is_trap});
      }
    }
    for (std::size_t claim = 0; claim < program.claims.size(); ++claim) {
      const auto owes = [&](const Transition& each) {
        return (facts_[each.from].owed >> claim & 1) != 0;
      };
      if (const std::optional<search::Lasso> lasso = cycles.Find(owes, false))
        return Follow(*lasso, {.claim = &program.claims[claim]});
    }
    return std::nullopt;
  }

  // The number of a move depends on the way to its state, so the moves are found again.
  void Take(const Transition& wanted, State& state, Path& path) {
    std::vector<Move> moves;
    state.execution.ListMoves(moves);
    for (const Move& move : moves) {
      State next = state;
      path.push_back(move);
      Make(next, path);
      if (next.reached_by == wanted) {
        state = std::move(next);
        return;
      }
      path.pop_back();
    }
    throw std::logic_error("a cycle did not recur when its schedule was run again");
  }

  Counterexample Follow(const search::Lasso& lasso, model::Lasso fault) {
    fault.stem = lasso.stem.size();
    Counterexample example{.thorough = problem_.thorough, .lasso = fault};
    State state = Root();
    for (const Transition& each : lasso.stem) Take(each, state, example.path);
    for (const Transition& each : lasso.cycle) Take(each, state, example.path);
    state.execution.ReportLasso(fault, {.found = [&](const FindingEvent& found_now) {
                                  example.key = problem_.lines.KeyOf(found_now.finding);
                                }});
    return example;
  }

  const Problem& problem_;
  ModelSystem system_;
  std::unordered_map<std::uint64_t, std::uint32_t> numbers_;  // by fingerprint
  std::vector<Facts> facts_;
  std::map<std::tuple<Rank, Move::Kind, std::int64_t>, std::int32_t> tasks_;
  std::vector<Transition> transitions_;
};

}  // namespace

Outcome SearchCycles(const Problem& problem, model::Assumptions assumptions) {
  assumptions.symmetry = model::Symmetry(problem.program, false);
  if (problem.program.info.actors() > kMostActors) {
    Outcome outcome(assumptions);
    outcome.obstacle =
        fmt::format("liveness is checked for at most {} ranks and threads", kMostActors);
    return outcome;
  }
  for (;;) {
    if (std::optional<Outcome> outcome = CycleSearch(problem, assumptions).Run(assumptions))
      return std::move(*outcome);
  }
}

}  // namespace rmacheck::explore
