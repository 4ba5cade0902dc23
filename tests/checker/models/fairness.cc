#include "tests/checker/models/fairness.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace rmacheck::sample {

bool HasFairCycle(const std::vector<Edge>& edges) {
  std::size_t states = 0;
  for (const Edge& edge : edges) states = std::max({states, edge.from + 1, edge.to + 1});
  std::vector<std::vector<const Edge*>> into(states);
  std::map<int, std::set<std::size_t>> tasks;  // the states that enable each
  std::map<int, std::set<std::size_t>> tests;
  for (const Edge& edge : edges) {
    into[edge.to].push_back(&edge);
    if (edge.optional) continue;
    tasks[edge.task].insert(edge.from);
    if (edge.successful_test >= 0) tests[edge.successful_test].insert(edge.from);
  }
  std::vector<bool> kept(states, true);
  // The states from which such an edge can be taken, all among those that are kept.
  const auto leading_to = [&](const std::function<bool(const Edge&)>& is_goal) {
    std::vector<bool> found(states);
    std::vector<const Edge*> frontier;
    for (const Edge& edge : edges) {
      if (kept[edge.to] && is_goal(edge)) frontier.push_back(&edge);
    }
    while (!frontier.empty()) {
      const std::size_t state = frontier.back()->from;
      frontier.pop_back();
      if (!kept[state] || found[state]) continue;
      found[state] = true;
      frontier.insert(frontier.end(), into[state].begin(), into[state].end());
    }
    return found;
  };
  for (std::vector<bool> before; before != kept;) {
    before = kept;
    kept = leading_to([](const Edge&) { return true; });
    for (const auto& task : tasks) {
      kept = leading_to([&](const Edge& edge) {
        return edge.task == task.first || !task.second.contains(edge.from);
      });
    }
    for (const auto& test : tests) {
      const std::vector<bool> can_succeed =
          leading_to([&](const Edge& edge) { return edge.successful_test == test.first; });
      for (const std::size_t state : test.second) kept[state] = can_succeed[state];
    }
  }
  return std::ranges::count(kept, true) > 0;
}

}  // namespace rmacheck::sample
