// What every way of searching a model is given, and what it comes to.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>

#include <optional>
#include <vector>

#include "checker/deadline.h"
#include "checker/folding.h"
#include "checker/search/livelock.h"
#include "checker/search/system.h"
#include "checker/systems/model/execution.h"
#include "checker/systems/model/options.h"
#include "models/interpreter/faults.h"

namespace rmacheck::explore {

using search::Path;
using search::StateSet;

// How to come to a finding.
struct Counterexample {
  FindingKey key;
  sim::Severity severity = sim::Severity::kError;
  Path path;
  bool thorough = false;
  std::shared_ptr<const StateSet> trap;  // for a livelock: the states that it goes round in
  std::optional<model::Lasso> lasso;
};

// Ends a search when its time or memory is spent, and shows its progress. Threads share it.
class Budget {
 public:
  explicit Budget(const Options& options);

  // Adds to the counts that progress shows. False once the search has to end.
  bool Spend(std::int64_t states, std::int64_t moves);
  // The search starts again.
  void Reset() { states_ = moves_ = 0; }
  [[nodiscard]] bool spent() const { return spent_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::string reason() const { return reason_; }
  [[nodiscard]] double Elapsed() const { return deadline_.Elapsed(); }
  // Whether the time is up even for work on the report, which gets a little more than the search.
  [[nodiscard]] bool overdue() const {
    constexpr double kSecondsOfGrace = 1;
    return options_.timeout_seconds > 0 && Elapsed() > options_.timeout_seconds + kSecondsOfGrace;
  }

 private:
  const Options& options_;
  Deadline deadline_;
  std::int64_t most_bytes_;
  std::atomic<std::int64_t> states_ = 0;
  std::atomic<std::int64_t> moves_ = 0;
  std::atomic<bool> spent_ = false;
  std::mutex mutex_;
  double next_reading_ = 0;
  std::string reason_;
};

struct Problem {
  const model::Program& program;
  const Options& options;
  Budget& budget;
  Lines lines;
  bool thorough = false;

  [[nodiscard]] bool AsksForFairness() const { return options.fair || !program.claims.empty(); }
  [[nodiscard]] model::Context NewContext(const model::Assumptions& assumptions) const;
};

struct Coverage {
  std::int64_t states = 0;
  std::int64_t moves = 0;
  std::int64_t executions = 0;  // that finished
  std::int64_t calls = 0;
  std::vector<char> reached;
  std::set<SiteId> landed_at_once;
  bool relied_on_buffering = false;

  void Add(const model::Context& context);
  void Add(const Coverage& other);
};

struct Outcome {
  explicit Outcome(model::Assumptions assumptions) : assumptions(std::move(assumptions)) {}

  model::Assumptions assumptions;
  Coverage coverage;
  std::vector<Counterexample> examples;
  bool exhaustive = false;
  std::string obstacle;  // why a search without errors proves nothing

  // Keeps the first path to each finding. `path` is called only if it is needed.
  void Note(const Problem& problem, const sim::Finding& finding, const std::function<Path()>& path);
  [[nodiscard]] bool HasError() const;
};

// A measure of time that is the same on every machine.
std::int64_t WorkOf(const model::Context& context);

// Weakens the assumptions by a few runs, which is cheaper than restarting a search for each.
void LearnFromRuns(const Problem& problem, model::Assumptions& assumptions, std::uint64_t seed);

// Visits each state once, on all threads.
Outcome SearchStates(const Problem& problem, model::Assumptions assumptions);
// Makes one run for each order of moves that matters, and stores no states.
Outcome SearchSchedules(const Problem& problem, model::Assumptions assumptions);
Outcome SearchAtRandom(const Problem& problem, model::Assumptions assumptions);
// For a model without other errors: the cycles that starve an actor or break a claim.
Outcome SearchCycles(const Problem& problem, model::Assumptions assumptions);

}  // namespace rmacheck::explore
