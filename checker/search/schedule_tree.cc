#include "checker/search/schedule_tree.h"

#include <algorithm>
#include <stdexcept>

namespace rmacheck::steering {

namespace {

// Beyond this, the deepest schedules come first, so that the tree stops growing.
constexpr std::int64_t kMostNodes = 500'000;

}  // namespace

std::optional<ScheduleTree::Plan> ScheduleTree::Take(std::int64_t bound) {
  if (runs_ == 0) return std::exchange(root_is_out_, true) ? std::nullopt : std::optional(Plan());
  // A move sleeps in its later siblings' runs, which have to know what it did.
  const auto first_idle = [](auto first, auto last) -> const Task* {
    const auto found = std::find_if(first, last, [](const Task& task) { return !task.node->busy; });
    return found != last ? &*found : nullptr;
  };
  const auto end = tasks_.upper_bound({bound, next_task_});
  const Task* const task = nodes_ <= kMostNodes
                               ? first_idle(tasks_.begin(), end)
                               : first_idle(std::make_reverse_iterator(end), tasks_.crend());
  if (task == nullptr) return std::nullopt;
  task->node->busy = true;
  Plan plan{{task->node, task->move, task->node->branches.size()}};
  for (const Node* node = task->node; node->parent != nullptr; node = node->parent)
    plan.push_back({node->parent, node->parent->branches[node->branch].move, node->branch});
  std::ranges::reverse(plan);
  return plan;
}

void ScheduleTree::GiveBack(const Plan& plan) {
  (plan.empty() ? root_is_out_ : plan.back().node->busy) = false;
}

// Returns the nodes of the planned choices, and gives the last its new branch.
std::vector<ScheduleTree::Node*> ScheduleTree::Follow(const RunRecord& record) {
  if (record.planned.empty() != (runs_ == 0)) throw std::out_of_range("a record starts elsewhere");
  std::vector<Node*> path;
  for (Node* node = root_.get(); const std::size_t move : record.planned) {
    if (node == nullptr) throw std::out_of_range("a record leaves the tree");
    path.push_back(node);
    const auto branch = std::ranges::find(node->branches, move, &Branch::move);
    node = branch != node->branches.end() ? branch->child.get() : nullptr;
  }
  if (path.empty()) return path;
  Node* const last = path.back();
  const std::size_t move = record.planned.back();
  if (std::exchange(last->marks.at(move), Mark::kDone) != Mark::kWanted)
    throw std::out_of_range("a record was not wanted");
  last->branches.push_back({move, record.silent});
  last->busy = false;
  tasks_.erase({last->deviations + 1, last->tasks[move]});
  return path;
}

void ScheduleTree::Add(RunRecord record) {
  std::vector<Node*> path = Follow(record);
  for (ChoicePoint& turn : record.turns) {
    std::unique_ptr<Node>& owner = path.empty() ? root_ : path.back()->branches.back().child;
    owner = std::make_unique<Node>(
        Node{.calls = std::move(turn.calls), .moves = std::move(turn.moves)});
    Node& node = *owner;
    ++nodes_;
    node.branches.push_back({turn.chosen, turn.silent});
    node.marks.resize(node.moves.size());
    node.marks.at(turn.chosen) = Mark::kDone;
    for (const std::size_t move : turn.asleep) node.marks.at(move) = Mark::kDone;
    if (!path.empty()) {
      node.parent = path.back();
      node.branch = node.parent->branches.size() - 1;
      node.deviations = node.parent->deviations + (node.branch > 0 ? 1 : 0);
    }
    path.push_back(&node);
  }
  for (const BacktrackPoint& want : record.wants) {
    Node& node = *path.at(want.depth);
    if (const std::optional<std::size_t> move = search::WantOneOf(want.any_of, node.marks)) {
      node.tasks.resize(node.moves.size());
      tasks_.insert({node.deviations + 1, node.tasks[*move] = next_task_++, &node, *move});
    }
  }
  Prune(path);
  ++runs_;
  redundant_runs_ += record.redundant ? 1 : 0;
}

// Only a run through a node can want more of it.
void ScheduleTree::Prune(const std::vector<Node*>& path) {
  for (auto each = path.rbegin(); each != path.rend(); ++each, --nodes_) {
    const Node& node = **each;
    if (std::ranges::count(node.marks, Mark::kWanted) > 0 ||
        std::ranges::any_of(node.branches,
                            [](const Branch& branch) { return branch.child != nullptr; }))
      return;
    (node.parent != nullptr ? node.parent->branches[node.branch].child : root_).reset();
  }
}

std::optional<std::int64_t> ScheduleTree::NextDeviations() const {
  if (runs_ == 0) return 0;
  return tasks_.empty() ? std::nullopt : std::optional(tasks_.begin()->deviations);
}

}  // namespace rmacheck::steering
