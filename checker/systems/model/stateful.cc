// The search with state caching. What is reported comes from one thread's walk, so that it is the
// same at any number of threads. The others only shorten the proof that there is nothing to report.
#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <limits>

#include "checker/systems/model/search.h"
#include "checker/systems/model/walker.h"

namespace rmacheck::explore {
namespace {

// A small search is over before threads would have paid for themselves.
constexpr std::int64_t kWorkBeforeThreads = 1'500'000;

int Threads() {
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(allowed, tbb::this_task_arena::max_concurrency()));
}

class ParallelSearch {
 public:
  ParallelSearch(const Problem& problem, const model::Assumptions& assumptions)
      : problem_(problem), assumptions_(assumptions) {}

  // Nothing if a walker has learned something that the others lack; it is added to `assumptions`.
  std::optional<Outcome> Run(model::Assumptions& assumptions) {
    Spawn(std::nullopt);
    tasks_.wait();
    Outcome outcome(assumptions_);
    StateGraph graph;
    for (const std::unique_ptr<Walker>& walker : walkers_) {
      graph.Append(std::move(walker->graph()));
      Outcome part = walker->TakeOutcome();
      assumptions.Merge(part.assumptions);
      outcome.coverage.Add(part.coverage);
      if (outcome.leads.empty() && !part.assumptions.refuted())
        outcome.leads = std::move(part.leads);
    }
    if (learned_) return std::nullopt;
    outcome.exhaustive =
        !stopped_ && !problem_.budget.spent() && FindTraps(std::move(graph)).empty();
    return outcome;
  }

 private:
  void Spawn(std::optional<Branch> branch) {
    ++busy_;
    tasks_.run([this, branch = std::move(branch)] {
      std::unique_ptr<Walker>& walker = walkers_.local();
      if (!walker) walker = std::make_unique<Walker>(problem_, assumptions_, visited_);
      try {
        if (!stopped_) Walk(*walker, branch);
      } catch (const model::Restart&) {
        learned_ = stopped_ = true;
      } catch (const model::Overrun&) {
        stopped_ = true;
      }
      --busy_;
    });
  }

  void Walk(Walker& walker, const std::optional<Branch>& branch) {
    branch ? walker.StartAt(*branch) : walker.StartAtRoot();
    do {
      if (walker.context().assumptions.widened()) throw model::Restart();
      if (!walker.outcome().leads.empty() || problem_.budget.spent()) stopped_ = true;
      if (stopped_.load(std::memory_order_relaxed)) return;
      if (busy_.load(std::memory_order_relaxed) >= threads_) continue;
      if (std::optional<Branch> spare = walker.Share()) Spawn(std::move(spare));
    } while (walker.Step());
  }

  const Problem& problem_;
  const model::Assumptions assumptions_;
  const int threads_ = Threads();
  Visited visited_;
  tbb::enumerable_thread_specific<std::unique_ptr<Walker>> walkers_;
  tbb::task_group tasks_;
  std::atomic<int> busy_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> learned_ = false;
};

Outcome SearchInParallel(const Problem& problem, model::Assumptions assumptions) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    problem.budget.Reset();
    LearnFromRuns(problem, assumptions, attempt);
    if (std::optional<Outcome> outcome = ParallelSearch(problem, assumptions).Run(assumptions)) {
      return std::move(*outcome);
    }
  }
}

// The graph tells which states are traps, and a second walk how to come to one.
void AddLivelock(const Problem& problem, StateGraph graph, Outcome& outcome) {
  auto trap = std::make_shared<const StateSet>(FindTraps(std::move(graph)));
  if (trap->empty()) return;
  Visited visited;
  Walker walker(problem, outcome.assumptions, visited);
  walker.Seek(trap);
  try {
    walker.StartAtRoot();
    while (!problem.budget.spent() && walker.Step()) {
    }
  } catch (const model::Overrun&) {
    outcome.exhaustive = false;
  }
  const std::vector<Lead>& leads = walker.outcome().leads;
  if (!leads.empty() && leads.back().trap) {
    outcome.leads.push_back(leads.back());
  } else {
    outcome.obstacle =
        "the model has a livelock, but the search ended before it found the way there";
  }
}

class SequentialSearch {
 public:
  SequentialSearch(const Problem& problem, std::optional<Outcome>& parallel)
      : problem_(problem), parallel_(parallel) {}

  // Nothing if `assumptions` have been weakened, and the search has to start again.
  std::optional<Outcome> Run(model::Assumptions& assumptions) {
    problem_.budget.Reset();
    Walker walker(problem_, assumptions, visited_);
    std::string obstacle;
    bool exhaustive = false;
    try {
      exhaustive = Walk(walker);
    } catch (const model::Restart&) {
      assumptions = walker.context().assumptions;
      branches_ = walker.outcome().coverage.moves > 0;
      return std::nullopt;
    } catch (const model::Overrun& overrun) {
      obstacle = overrun.reason;
    }
    const bool parallel_says_more =
        parallel_ &&
        (parallel_->exhaustive || (problem_.budget.spent() && !walker.outcome().HasError()));
    if (parallel_says_more) return std::move(parallel_);
    Outcome outcome = walker.TakeOutcome();
    outcome.exhaustive = exhaustive;
    outcome.obstacle = obstacle;
    if (exhaustive) AddLivelock(problem_, std::move(walker.graph()), outcome);
    return outcome;
  }

  [[nodiscard]] bool branches() const { return branches_; }

 private:
  // Returns whether it saw every state.
  bool Walk(Walker& walker) {
    std::int64_t last_work = std::numeric_limits<std::int64_t>::max();
    walker.StartAtRoot();
    while (walker.Step()) {
      const std::int64_t work = WorkOf(walker.context());
      const bool has_leads = !walker.outcome().leads.empty();
      if (has_leads && walker.outcome().HasError())
        last_work = std::min(last_work, work + kWorkAfterAnError);
      if (work > kWorkBeforeThreads && !has_leads && !parallel_ && has_threads()) {
        parallel_ = SearchInParallel(problem_, walker.context().assumptions);
        if (parallel_->exhaustive) return false;
        problem_.budget.Reset();
      }
      if (work > last_work || problem_.budget.spent()) return false;
    }
    return true;
  }

  bool has_threads() {
    if (threads_ == 0) threads_ = Threads();
    return threads_ > 1;
  }

  const Problem& problem_;
  std::optional<Outcome>& parallel_;
  Visited visited_;
  int threads_ = 0;
  bool branches_ = false;
};

}  // namespace

Outcome SearchStates(const Problem& problem, model::Assumptions assumptions) {
  std::optional<Outcome> parallel;
  for (std::uint64_t attempt = 0;; ++attempt) {
    SequentialSearch search(problem, parallel);
    if (std::optional<Outcome> outcome = search.Run(assumptions)) return std::move(*outcome);
    if (search.branches()) LearnFromRuns(problem, assumptions, attempt);
  }
}

}  // namespace rmacheck::explore
