// Seeded random runs, for models too large to search. Each run depends only on the seed and its
// number, so threads do not change what is found.
#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <random>

#include "checker/systems/model/search.h"
#include "sim/core/hash.h"

namespace rmacheck::explore {
namespace {

constexpr std::int64_t kRunsInABatch = 128;
constexpr std::size_t kLongestRun = 200'000;

// Uniform choice seldom keeps one actor waiting for long, which many bugs need. So most runs give
// the actors priorities, and now and then send the one that moved to the back.
class Scheduler {
 public:
  Scheduler(std::uint64_t seed, Rank actors) : random_(seed), priorities_(actors + 1) {
    for (std::uint64_t& priority : priorities_) priority = random_() >> 1;
    patience_ = 1 << (random_() % 7);
  }

  const model::Move& Pick(const std::vector<model::Move>& moves) {
    const model::Move* picked = &moves[random_() % moves.size()];
    if (patience_ == 1) return *picked;
    std::uint64_t equals = 0;
    for (const model::Move& move : moves) {
      if (priorities_[move.actor] > priorities_[picked->actor]) equals = 0;
      if (priorities_[move.actor] >= priorities_[picked->actor] && random_() % ++equals == 0)
        picked = &move;
    }
    if (random_() % patience_ == 0) priorities_[picked->actor] = random_() >> 1;
    return *picked;
  }

 private:
  std::mt19937_64 random_;
  std::vector<std::uint64_t> priorities_;
  std::uint64_t patience_;
};

struct Run {
  Outcome outcome;
  bool learned = false;
};

Run MakeRun(Problem problem, const model::Assumptions& assumptions, std::int64_t number) {
  problem.thorough = number % 2 == 1;
  model::Context context = problem.NewContext(assumptions);
  Run run{Outcome(assumptions)};
  Path path;
  const Onlooker onlooker{.found = [&](const Sighting& sighting) {
    run.outcome.Note(problem, sighting.finding, [&] { return path; });
  }};
  Scheduler scheduler(sim::Hash(problem.options.seed, number), problem.program.info.actors());
  try {
    Execution state(context);
    state.Start(onlooker);
    std::vector<model::Move> moves;
    for (state.ListMoves(moves);
         !state.IsStuck(moves) && !moves.empty() && path.size() < kLongestRun;
         state.ListMoves(moves)) {
      path.push_back(scheduler.Pick(moves));
      state.Make(path.back(), onlooker);
    }
    if (state.IsStuck(moves)) state.ReportDeadlock(false, onlooker);
    run.outcome.coverage.executions = state.finished() ? 1 : 0;
    run.learned = context.assumptions.refuted();
  } catch (const model::Restart&) {
    run.learned = true;
  } catch (const model::Overrun& overrun) {
    run.outcome.obstacle = overrun.reason;
  }
  run.outcome.assumptions = context.assumptions;
  run.outcome.coverage.moves = std::ssize(path);
  run.outcome.coverage.Add(context);
  problem.budget.Spend(0, std::ssize(path));
  return run;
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
    if (learned) outcome.leads.clear();
    for (std::optional<Run>& run : learned ? std::span<std::optional<Run>>() : runs) {
      ++made;
      outcome.coverage.Add(run->outcome.coverage);
      if (outcome.obstacle.empty()) outcome.obstacle = run->outcome.obstacle;
      for (Lead& lead : run->outcome.leads) {
        if (std::ranges::count(outcome.leads, lead.key, &Lead::key) == 0)
          outcome.leads.push_back(std::move(lead));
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
