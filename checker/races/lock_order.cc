#include "checker/races/lock_order.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <limits>
#include <map>
#include <vector>

namespace rmacheck {

std::set<sim::LockName> LockOrder::Risky() const {
  // A vertex is a lock being held. Vertex 0 is a wait on a rank, which may want any lock.
  constexpr std::size_t kAnotherRank = 0;
  std::map<sim::LockName, std::size_t> vertices;
  for (const auto& [held, wanted] : edges_) vertices.emplace(held, vertices.size() + 1);
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> graph(vertices.size() + 1);
  std::set<sim::LockName> risky;
  for (const auto& [held, vertex] : vertices) boost::add_edge(kAnotherRank, vertex, graph);
  for (const auto& [held, wanted] : edges_) {
    const std::size_t from = vertices.at(held);
    if (!wanted) {
      boost::add_edge(from, kAnotherRank, graph);
      continue;
    }
    const auto lead_to = [&](sim::LockName first, sim::LockName last) {
      for (auto to = vertices.lower_bound(first); to != vertices.upper_bound(last); ++to) {
        boost::add_edge(from, to->second, graph);
      }
    };
    const sim::LockName all{wanted->window, sim::kAllMembers};
    if (*wanted == all) {
      lead_to(all, {all.window, std::numeric_limits<sim::Member>::max()});
    } else {
      lead_to(all, all);
      lead_to(*wanted, *wanted);
    }
  }
  std::vector<int> component(vertices.size() + 1);
  std::vector<int> sizes(boost::strong_components(graph, component.data()));
  for (const int each : component) ++sizes[each];
  for (const auto& [held, vertex] : vertices) {
    if (sizes[component[vertex]] > 1) risky.insert(held);
  }
  return risky;
}

}  // namespace rmacheck
