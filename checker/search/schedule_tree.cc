#include "checker/search/schedule_tree.h"

#include <algorithm>
#include <stdexcept>

namespace rmacheck::steering {

std::vector<ScheduleTree::Plan> ScheduleTree::Next(std::size_t count, std::int64_t bound) const {
  if (runs_ == 0) return {Plan()};
  std::vector<Plan> plans;
  // A move sleeps in its later siblings' runs, which have to know what it did.
  std::set<const Node*> taken;
  for (const Task& task : tasks_) {
    if (plans.size() == count || task.deviations > bound) break;
    if (!taken.insert(task.node).second) continue;
    Plan& plan = plans.emplace_back(Plan{{task.node, task.move, task.node->branches.size()}});
    for (const Node* node = task.node; node->parent != nullptr; node = node->parent)
      plan.push_back({node->parent, node->parent->branches[node->branch].move, node->branch});
    std::ranges::reverse(plan);
  }
  return plans;
}

// Returns the nodes of the planned choices, and gives the last its new branch.
std::vector<ScheduleTree::Node*> ScheduleTree::Follow(const RunRecord& record) {
  if (record.planned.empty() != (runs_ == 0)) throw std::out_of_range("a record starts elsewhere");
  std::vector<Node*> path;
  for (Node* node = record.planned.empty() ? nullptr : &nodes_.at(0);
       const std::size_t move : record.planned) {
    if (node == nullptr) throw std::out_of_range("a record leaves the tree");
    path.push_back(node);
    const auto branch = std::ranges::find(node->branches, move, &Branch::move);
    node = branch != node->branches.end() ? branch->child : nullptr;
  }
  if (path.empty()) return path;
  Node* const last = path.back();
  const std::size_t move = record.planned.back();
  if (std::exchange(last->marks.at(move), Mark::kDone) != Mark::kWanted)
    throw std::out_of_range("a record was not wanted");
  last->branches.push_back({move, record.silent});
  tasks_.erase(std::ranges::find_if(
      tasks_, [&](const Task& task) { return task.node == last && task.move == move; }));
  return path;
}

void ScheduleTree::Add(RunRecord record) {
  std::vector<Node*> path = Follow(record);
  for (ChoicePoint& turn : record.turns) {
    Node& node = nodes_.emplace_back(Node{.calls = std::move(turn.calls),
                                          .moves = std::move(turn.moves),
                                          .branches = {{turn.chosen, turn.silent}}});
    node.marks.resize(node.moves.size());
    node.marks.at(turn.chosen) = Mark::kDone;
    for (const std::size_t move : turn.asleep) node.marks.at(move) = Mark::kDone;
    if (!path.empty()) {
      node.parent = path.back();
      node.branch = node.parent->branches.size() - 1;
      node.deviations = node.parent->deviations + (node.branch > 0 ? 1 : 0);
      node.parent->branches.back().child = &node;
    }
    path.push_back(&node);
  }
  for (const BacktrackPoint& want : record.wants) {
    Node& node = *path.at(want.depth);
    if (const std::optional<std::size_t> move = search::WantOneOf(want.any_of, node.marks))
      tasks_.insert({node.deviations + 1, next_task_++, &node, *move});
  }
  ++runs_;
  redundant_runs_ += record.redundant ? 1 : 0;
}

std::int64_t ScheduleTree::CountWanted(std::int64_t bound) const {
  return std::ranges::count_if(tasks_, [&](const Task& task) { return task.deviations <= bound; });
}

std::optional<std::int64_t> ScheduleTree::NextDeviations() const {
  if (runs_ == 0) return 0;
  return tasks_.empty() ? std::nullopt : std::optional(tasks_.begin()->deviations);
}

}  // namespace rmacheck::steering
