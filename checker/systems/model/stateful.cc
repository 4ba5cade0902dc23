// The search with state caching. What is reported comes from one thread's search, so that it is the
// same at any number of threads. The others only shorten the proof that there is nothing to report.
#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

#include "checker/search/stateful_search.h"
#include "checker/systems/model/model_system.h"
namespace rmacheck::explore {
namespace {

// A small search is over before threads would have paid for themselves.
constexpr std::int64_t kWorkBeforeThreads = 1'500'000;
constexpr std::int64_t kMovesBetweenReports = 64;

using search::Branch;
using search::StateGraph;
using search::Visited;

int Threads() {
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(allowed, tbb::this_task_arena::max_concurrency()));
}

class CachedModel : public ModelSystem {
 public:
  // It notes a livelock on coming to a state of `trap`, if that is given.
  CachedModel(const Problem& problem, const model::Assumptions& assumptions,
              std::shared_ptr<const StateSet> trap)
      : ModelSystem(problem, assumptions), trap_(std::move(trap)) {}

  // The moves that lead to a branch have been counted by the thread that gave it up.
  void Uncount(const Path& path) { outcome_.coverage.moves -= std::ssize(path); }

  std::optional<std::uint64_t> Fingerprint(Execution& state) {
    RequireAssumptions();
    if (outcome_.coverage.moves >= reported_.moves + kMovesBetweenReports) {
      const Coverage& now = outcome_.coverage;
      problem_.budget.Spend(now.states - reported_.states, now.moves - reported_.moves);
      reported_ = {now.states, now.moves};
    }
    return fingerprint_ = state.Fingerprint(hasher_);
  }

  bool ListMoves(Execution& state, const Path& path, std::vector<sim::Move>& moves) {
    ++outcome_.coverage.states;
    const bool ends = ModelSystem::ListMoves(state, path, moves);
    RequireAssumptions();
    if (trap_ && trap_->contains(fingerprint_)) {
      outcome_.examples.clear();
      state.ReportDeadlock(true, callbacks_);
      outcome_.examples.back().trap = trap_;
    }
    DropSymmetricMoves(moves);
    return ends || state.snapshot().pruned;
  }

 private:
  // Of actors that could swap names without changing the state, one's moves stand for all (Ip and
  // Dill, "Better verification through symmetry", 1996).
  void DropSymmetricMoves(std::vector<sim::Move>& moves) {
    representatives_.clear();
    std::erase_if(moves, [&](const sim::Move& move) {
      for (const Rank other : representatives_) {
        if (other == move.actor) return false;
        if (hasher_.AreInterchangeable(other, move.actor)) return true;
      }
      representatives_.push_back(move.actor);
      return false;
    });
  }

  std::shared_ptr<const StateSet> trap_;

  std::uint64_t fingerprint_ = 0;
  std::vector<Rank> representatives_;
  Progress reported_;
};

// One thread's search.
struct SearchWorker {
  SearchWorker(const Problem& problem, const model::Assumptions& assumptions, Visited& visited,
               std::shared_ptr<const StateSet> trap = nullptr)
      : system(problem, assumptions, std::move(trap)),
        search(system, visited,
               problem.program.can_cycle && !problem.program.endless_loop ? &graph : nullptr) {}

  void StartAt(const std::optional<Branch>& branch) {
    if (!root) root = system.Start();
    if (!branch) return search.Start(*root);
    system.Uncount(branch->path);
    search.StartAt(*root, *branch);
  }

  CachedModel system;
  StateGraph graph;
  search::StatefulSearch<CachedModel> search;
  std::optional<Execution> root;
};

class ParallelSearch {
 public:
  ParallelSearch(const Problem& problem, const model::Assumptions& assumptions)
      : problem_(problem), assumptions_(assumptions) {}

  // Nothing if a worker has learned something that the others lack; it is added to `assumptions`.
  std::optional<Outcome> Run(model::Assumptions& assumptions) {
    Spawn(std::nullopt);
    tasks_.wait();
    Outcome outcome(assumptions_);
    StateGraph graph;
    for (const std::unique_ptr<SearchWorker>& worker : workers_) {
      graph.Append(std::move(worker->graph));
      Outcome part = worker->system.TakeOutcome();
      assumptions.Merge(part.assumptions);
      outcome.coverage.Add(part.coverage);
      if (outcome.examples.empty() && !part.assumptions.refuted())
        outcome.examples = std::move(part.examples);
    }
    if (learned_) return std::nullopt;
    outcome.exhaustive =
        !stopped_ && !problem_.budget.spent() && FindTraps(std::move(graph), visited_).empty();
    return outcome;
  }

 private:
  void Spawn(std::optional<Branch> branch) {
    ++busy_;
    tasks_.run([this, branch = std::move(branch)] {
      std::unique_ptr<SearchWorker>& worker = workers_.local();
      if (!worker) worker = std::make_unique<SearchWorker>(problem_, assumptions_, visited_);
      try {
        if (!stopped_) Search(*worker, branch);
      } catch (const model::Restart&) {
        learned_ = stopped_ = true;
      } catch (const model::Overrun&) {
        stopped_ = true;
      }
      --busy_;
    });
  }

  void Search(SearchWorker& worker, const std::optional<Branch>& branch) {
    worker.StartAt(branch);
    do {
      if (worker.system.context().assumptions.widened()) throw model::Restart();
      if (!worker.system.outcome().examples.empty() || problem_.budget.spent()) stopped_ = true;
      if (stopped_.load(std::memory_order_relaxed)) return;
      if (busy_.load(std::memory_order_relaxed) >= threads_) continue;
      if (std::optional<Branch> spare = worker.search.Share()) Spawn(std::move(spare));
    } while (worker.search.Step());
  }

  const Problem& problem_;
  const model::Assumptions assumptions_;
  const int threads_ = Threads();
  Visited visited_;
  tbb::enumerable_thread_specific<std::unique_ptr<SearchWorker>> workers_;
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

// The graph tells which states are traps, and a second search how to come to one.
void AddLivelock(const Problem& problem, StateSet traps, Outcome& outcome) {
  auto trap = std::make_shared<const StateSet>(std::move(traps));
  if (trap->empty()) return;
  Visited visited;
  SearchWorker worker(problem, outcome.assumptions, visited, trap);
  const std::vector<Counterexample>& examples = worker.system.outcome().examples;
  const auto is_trapped = [&] { return !examples.empty() && examples.back().trap; };
  try {
    worker.StartAt(std::nullopt);
    while (!is_trapped() && !problem.budget.spent() && worker.search.Step()) {
    }
  } catch (const model::Overrun&) {
    outcome.exhaustive = false;
  }
  if (is_trapped()) {
    outcome.examples.push_back(examples.back());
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
    SearchWorker worker(problem_, assumptions, visited_);
    bool exhaustive = false;
    if (worker.system.Guard([&] { exhaustive = Search(worker); })) {
      assumptions = worker.system.context().assumptions;
      branches_ = worker.system.outcome().coverage.moves > 0;
      return std::nullopt;
    }
    const bool parallel_says_more =
        parallel_ &&
        (parallel_->exhaustive || (problem_.budget.spent() && !worker.system.outcome().HasError()));
    if (parallel_says_more) return std::move(parallel_);
    Outcome outcome = worker.system.TakeOutcome();
    outcome.exhaustive = exhaustive;

    if (exhaustive) AddLivelock(problem_, FindTraps(std::move(worker.graph), visited_), outcome);
    return outcome;
  }

  [[nodiscard]] bool branches() const { return branches_; }

 private:
  // Returns whether it saw every state.
  bool Search(SearchWorker& worker) {
    worker.StartAt(std::nullopt);
    while (worker.search.Step()) {
      const std::int64_t work = WorkOf(worker.system.context());
      const bool has_examples = !worker.system.outcome().examples.empty();

      if (work > kWorkBeforeThreads && !has_examples && !parallel_ && has_threads()) {
        parallel_ = SearchInParallel(problem_, worker.system.context().assumptions);
        if (parallel_->exhaustive) return false;
        problem_.budget.Reset();
      }
      if (!worker.system.HasWorkLeft()) return false;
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
