// The schedules that a search has run, and those that it has yet to. It takes the wanted moves of
// source_sets.h with the fewest deviations first (as in delay bounding: Emmi, Qadeer and Rakamaric,
// POPL 2011), and keeps all that lead to one, since each run starts afresh.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "checker/search/source_sets.h"

namespace rmacheck::steering {

using search::Mark;

// Enough of a call to tell whether the program repeats it.
struct CallDigest {
  Rank rank = 0;
  Op op = Op::kInit;
  Form form = Form::kPlain;
  std::uint64_t hash = 0;
};

// A point at which a run chose among moves.
struct ChoicePoint {
  std::vector<CallDigest> calls;  // since the turn before
  std::vector<sim::Move> moves;
  std::vector<std::size_t> asleep;  // those that lead only to what other runs cover
  std::size_t chosen = 0;
  bool silent = false;  // as in SteeredRun::Result
};

// Some run has to make one of these moves at that turn.
struct BacktrackPoint {
  std::size_t depth = 0;
  std::vector<std::size_t> any_of;
};

// What one run adds to the tree.
struct RunRecord {
  std::vector<std::size_t> planned;  // the choices that it was told to make
  bool silent = false;               // the last of those was
  std::vector<ChoicePoint> turns;    // after those
  std::vector<BacktrackPoint> wants;
  bool redundant = false;  // it came to a turn at which every move was asleep
};

class ScheduleTree {
 public:
  struct Node;

  struct Branch {
    std::size_t move = 0;
    bool silent = false;
    std::unique_ptr<Node> child;  // null once nothing more is wanted below
  };

  struct Node {
    std::vector<CallDigest> calls;
    std::vector<sim::Move> moves;
    std::vector<Mark> marks;
    std::vector<std::int64_t> tasks;  // the number of each wanted move's
    std::vector<Branch> branches;  // in the order that they were run; each but the first deviates
    Node* parent = nullptr;
    std::size_t branch = 0;  // of the parent
    std::int64_t deviations = 0;
    bool busy = false;  // a plan that ends here is out
  };

  struct PlanStep {
    Node* node = nullptr;
    std::size_t move = 0;
    std::size_t earlier_branches = 0;
  };
  // It is valid until it is given back, or its record is added.
  using Plan = std::vector<PlanStep>;

  // A plan with at most `bound` deviations that can run beside those that are out.
  std::optional<Plan> Take(std::int64_t bound);
  void GiveBack(const Plan& plan);
  // Throws std::out_of_range for a record that does not fit.
  void Add(RunRecord record);

  [[nodiscard]] std::int64_t runs() const { return runs_; }
  [[nodiscard]] std::int64_t redundant_runs() const { return redundant_runs_; }
  // Of the runs that are known to be wanted: how many there are, and the fewest deviations.
  [[nodiscard]] std::int64_t wanted() const { return std::ssize(tasks_); }
  [[nodiscard]] std::optional<std::int64_t> NextDeviations() const;

 private:
  struct Task {
    std::int64_t deviations = 0;
    std::int64_t number = 0;
    Node* node = nullptr;
    std::size_t move = 0;

    bool operator<(const Task& other) const {
      return std::pair(deviations, number) < std::pair(other.deviations, other.number);
    }
  };

  std::vector<Node*> Follow(const RunRecord& record);

  void Prune(const std::vector<Node*>& path);

  std::unique_ptr<Node> root_;
  bool root_is_out_ = false;
  std::int64_t nodes_ = 0;
  std::set<Task> tasks_;
  std::int64_t next_task_ = 0;
  std::int64_t runs_ = 0;
  std::int64_t redundant_runs_ = 0;
};

}  // namespace rmacheck::steering
