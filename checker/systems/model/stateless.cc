// The search of a model that stores no states.
#include <fmt/core.h>

#include "checker/search/stateless_search.h"
#include "checker/systems/model/model_system.h"

namespace rmacheck::explore {

namespace {

struct UncachedModel : ModelSystem {
  using ModelSystem::ModelSystem;

  void Make(Execution& state, const Path& path) {
    if (path.size() > search::kLongestReducedRun)
      throw model::Overrun{fmt::format("a run has more than {} moves", search::kLongestReducedRun)};
    // A run with such a move may pass by the state in which only they are left.
    context_.relied_on_buffering |= path.back().optional;
    problem_.budget.Spend(0, 1);
    ModelSystem::Make(state, path);
  }
};

}  // namespace

Outcome SearchSchedules(const Problem& problem, model::Assumptions assumptions) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    LearnFromRuns(problem, assumptions, attempt);
    problem.budget.Reset();
    UncachedModel system(problem, assumptions);
    search::StatelessSearch search(system, {problem.options.partial_order,
                                            system.context().thorough, problem.program.can_cycle});
    bool exhaustive = false;
    const bool restarts = system.Guard([&] {
      search.Start(system.Start(search.dependence()));
      for (system.RequireAssumptions(); search.Step(); system.RequireAssumptions()) {
        if (!system.HasWorkLeft()) return system.RequireAssumptions();
      }
      exhaustive = true;
    });
    assumptions = system.context().assumptions;
    if (restarts) continue;
    Outcome outcome = system.TakeOutcome();
    outcome.exhaustive = exhaustive;
    if (search.has_cycled() && outcome.obstacle.empty())
      outcome.obstacle =
          "a loop spins, and only a search that stores states can tell whether it always ends";
    return outcome;
  }
}

}  // namespace rmacheck::explore
