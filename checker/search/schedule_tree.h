// The schedules that a search has run, and those that it has yet to. It takes the wanted moves of
// source_sets.h with the fewest deviations first (as in delay bounding: Emmi, Qadeer and Rakamaric,
// POPL 2011), and keeps them all, since each run starts afresh.
#pragma once

#include <cstdint>
#include <deque>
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
    Node* child = nullptr;
  };

  struct Node {
    std::vector<CallDigest> calls;
    std::vector<sim::Move> moves;
    std::vector<Mark> marks;
    std::vector<Branch> branches;  // in the order that they were run; each but the first deviates
    Node* parent = nullptr;
    std::size_t branch = 0;  // of the parent
    std::int64_t deviations = 0;
  };

  struct PlanStep {
    const Node* node = nullptr;
    std::size_t move = 0;
    std::size_t earlier_branches = 0;
  };
  // It is valid until the next Add.
  using Plan = std::vector<PlanStep>;

  // Up to `count` plans that can run side by side, with at most `bound` deviations.
  [[nodiscard]] std::vector<Plan> Next(std::size_t count, std::int64_t bound) const;
  // Throws std::out_of_range for a record that does not fit.
  void Add(RunRecord record);

  [[nodiscard]] std::int64_t runs() const { return runs_; }
  [[nodiscard]] std::int64_t redundant_runs() const { return redundant_runs_; }
  // Of the runs that are known to be wanted: how many there are, and the fewest deviations.
  [[nodiscard]] std::int64_t CountWanted(std::int64_t bound) const;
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

  std::deque<Node> nodes_;
  std::set<Task> tasks_;
  std::int64_t next_task_ = 0;
  std::int64_t runs_ = 0;
  std::int64_t redundant_runs_ = 0;
};

}  // namespace rmacheck::steering
