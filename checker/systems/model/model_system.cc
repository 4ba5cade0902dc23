#include "checker/systems/model/model_system.h"

#include "checker/search/random_search.h"

namespace rmacheck::explore {

namespace {

constexpr std::int64_t kWorkAfterAnError = 10'000'000;
constexpr std::size_t kLongestLearningRun = 2000;

}  // namespace

ModelSystem::ModelSystem(const Problem& problem, const model::Assumptions& assumptions)
    : problem_(problem), context_(problem.NewContext(assumptions)), outcome_(assumptions) {
  callbacks_.found = [this](const FindingEvent& found_now) {
    outcome_.Note(problem_, found_now.finding,
                  [this] { return path_ != nullptr ? *path_ : Path(); });
  };
}

Execution ModelSystem::Start(search::Dependence* dependence) {
  path_ = nullptr;
  callbacks_.dependence = dependence;
  Execution state(context_);
  state.Start(callbacks_);
  return state;
}

bool ModelSystem::ListMoves(Execution& state, const Path& path, std::vector<sim::Move>& moves) {
  path_ = &path;
  outcome_.coverage.executions += state.finished() ? 1 : 0;
  state.ListMoves(moves);
  const bool stuck = state.IsStuck(moves);
  if (stuck) state.ReportDeadlock(false, callbacks_);
  return stuck || moves.empty();
}

void ModelSystem::Make(Execution& state, const Path& path) {
  path_ = &path;
  ++outcome_.coverage.moves;
  state.Make(path.back(), callbacks_);
}

bool ModelSystem::Guard(const std::function<void()>& search) {
  try {
    search();
  } catch (const model::Restart&) {
    return true;
  } catch (const model::Overrun& overrun) {
    outcome_.obstacle = overrun.reason;
  }
  return false;
}

bool ModelSystem::HasWorkLeft() {
  if (!outcome_.examples.empty() && outcome_.HasError())
    last_work_ = std::min(last_work_, WorkOf(context_) + kWorkAfterAnError);
  return WorkOf(context_) <= last_work_ && !problem_.budget.spent();
}

Outcome ModelSystem::TakeOutcome() {
  outcome_.assumptions = context_.assumptions;
  outcome_.coverage.Add(context_);
  return std::move(outcome_);
}

void LearnFromRuns(const Problem& problem, model::Assumptions& assumptions, std::uint64_t seed) {
  std::mt19937_64 random(sim::Hash(seed));
  for (bool learned = true; learned && !problem.budget.spent();) {
    ModelSystem system(problem, assumptions);
    Path path;
    learned = system.Guard([&] {
      Execution state = system.Start();
      search::RunAtRandom(
          system, state, path, kLongestLearningRun,
          [&](const std::vector<sim::Move>& moves) { return moves[random() % moves.size()]; });
      // A run without moves is the whole search, which has to be made anyway.
      if (!path.empty() && system.context().assumptions.widened()) throw model::Restart();
    });
    assumptions = system.context().assumptions;
  }
}

}  // namespace rmacheck::explore
