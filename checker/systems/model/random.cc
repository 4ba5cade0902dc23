// Seeded random runs, for models too large to search. Each run depends only on the seed and its
// number, so threads do not change what is found.
#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "checker/search/random_search.h"
#include "checker/systems/model/model_system.h"
#include "sim/core/hash.h"

namespace rmacheck::explore {
namespace {

constexpr std::int64_t kRunsInABatch = 128;
constexpr std::size_t kLongestRun = 200'000;

struct Run {
  Outcome outcome;
  bool learned = false;
};

Run MakeRun(Problem problem, const model::Assumptions& assumptions, std::int64_t number) {
  problem.thorough = number % 2 == 1;
  ModelSystem system(problem, assumptions);
  search::PriorityScheduler scheduler(sim::Hash(problem.options.seed, number),
                                      problem.program.info.actors());
  Path path;
  const bool restarts = system.Guard([&] {
    Execution state = system.Start();
    search::RunAtRandom(system, state, path, kLongestRun,
                        [&](const std::vector<sim::Move>& moves) { return scheduler.Pick(moves); });
  });
  problem.budget.Spend(0, std::ssize(path));
  return {system.TakeOutcome(), restarts || system.context().assumptions.refuted()};
}

}  // namespace

Outcome SearchAtRandom(const Problem& problem, model::Assumptions assumptions) {
  LearnFromRuns(problem, assumptions, problem.options.seed);
  Outcome outcome(assumptions);
  std::int64_t made = 0;
  while (made < problem.options.random_runs && !outcome.HasError() && outcome.obstacle.empty() &&
         !problem.budget.spent()) {
    std::vector<std::optional<Run>> runs(
        std::min(kRunsInABatch, problem.options.random_runs - made));
    tbb::parallel_for(std::size_t{0}, runs.size(), [&](std::size_t index) {
      if (!problem.budget.spent())
        runs[index] =
            MakeRun(problem, outcome.assumptions, made + static_cast<std::int64_t>(index));
    });
    std::erase_if(runs, [](const std::optional<Run>& run) { return !run; });
    outcome.assumptions.Renew();
    bool learned = false;
    for (const std::optional<Run>& run : runs) {
      outcome.assumptions.Merge(run->outcome.assumptions);
      learned |= run->learned || outcome.assumptions.refuted();
    }
    // A path means something only under the assumptions that it was found under.
    if (learned) outcome.examples.clear();
    for (std::optional<Run>& run : learned ? std::span<std::optional<Run>>() : runs) {
      ++made;
      outcome.coverage.Add(run->outcome.coverage);
      if (outcome.obstacle.empty()) outcome.obstacle = run->outcome.obstacle;
      for (Counterexample& example : run->outcome.examples) {
        if (std::ranges::count(outcome.examples, example.key, &Counterexample::key) == 0)
          outcome.examples.push_back(std::move(example));
      }
    }
  }
  if (outcome.obstacle.empty() && !outcome.HasError()) {
    outcome.obstacle = fmt::format(
        "{} random runs from seed {} found no error, which proves nothing of other schedules", made,
        problem.options.seed);
  }
  return outcome;
}

}  // namespace rmacheck::explore
