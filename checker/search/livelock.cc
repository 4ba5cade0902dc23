#include "checker/search/livelock.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <unordered_map>

namespace rmacheck::search {
namespace {

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

// The states of the components that no edge leaves.
StateSet BottomComponents(const StateGraph& trapped) {
  std::unordered_map<std::uint64_t, std::size_t> vertices;
  Graph graph;
  const auto vertex = [&](std::uint64_t state) {
    return vertices.try_emplace(state, vertices.size()).first->second;
  };
  for (const auto& [to, from] : trapped.edges) boost::add_edge(vertex(from), vertex(to), graph);
  std::vector<int> component(vertices.size());
  std::vector<char> is_left(boost::strong_components(graph, component.data()));
  for (const auto& [to, from] : trapped.edges) {
    if (component[vertex(from)] != component[vertex(to)]) is_left[component[vertex(from)]] = 1;
  }
  StateSet states;
  for (const auto& [state, number] : vertices) {
    if (is_left[component[number]] == 0) states.insert(state);
  }
  return states;
}

}  // namespace

void StateGraph::Append(StateGraph&& other) {
  for (; !other.edges.empty(); other.edges.pop_front()) edges.push_back(other.edges.front());
}

StateSet FindTraps(StateGraph graph, Visited& visited) {
  tbb::parallel_sort(graph.edges.begin(), graph.edges.end());
  std::vector<std::uint64_t> frontier;
  for (const auto& [to, from] : graph.edges) {
    if ((frontier.empty() || frontier.back() != to) && visited.CanEnd(to)) frontier.push_back(to);
  }
  while (!frontier.empty()) {
    const std::uint64_t state = frontier.back();
    frontier.pop_back();
    for (auto edge = std::ranges::lower_bound(graph.edges, std::pair(state, std::uint64_t{0}));
         edge != graph.edges.end() && edge->first == state; ++edge) {
      if (visited.Insert(edge->second, true) != Visited::Seen::kAndCanEnd)
        frontier.push_back(edge->second);
    }
  }
  std::erase_if(graph.edges, [&](const auto& edge) { return visited.CanEnd(edge.second); });
  return graph.edges.empty() ? StateSet() : BottomComponents(graph);
}

}  // namespace rmacheck::search
