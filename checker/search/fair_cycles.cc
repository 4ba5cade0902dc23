#include "checker/search/fair_cycles.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace rmacheck::search {
namespace {

// All lists of them are sorted by `from`.
using Edges = std::vector<const Transition*>;

Edges AddressesOf(const std::vector<Transition>& transitions) {
  Edges edges;
  edges.reserve(transitions.size());
  for (const Transition& each : transitions) edges.push_back(&each);
  return edges;
}

Edges Select(const Edges& edges, const FairCycles::Filter& passes) {
  Edges selected;
  std::ranges::copy_if(edges, std::back_inserter(selected),
                       [&](const Transition* each) { return passes(*each); });
  return selected;
}

// The edges within each strongly connected component that has any.
std::vector<Edges> Components(const Edges& edges) {
  std::unordered_map<std::uint32_t, std::size_t> vertices;
  const auto vertex = [&](std::uint32_t state) {
    return vertices.try_emplace(state, vertices.size()).first->second;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> graph;
  for (const Transition* edge : edges) boost::add_edge(vertex(edge->from), vertex(edge->to), graph);
  std::vector<int> number(vertices.size());
  std::vector<Edges> components(edges.empty() ? 0 : boost::strong_components(graph, number.data()));
  for (const Transition* edge : edges) {
    const int own = number[vertex(edge->from)];
    if (own == number[vertex(edge->to)]) components[own].push_back(edge);
  }
  std::erase_if(components, std::mem_fn(&Edges::empty));
  return components;
}

std::set<std::uint32_t> StatesOf(const Edges& component) {
  std::set<std::uint32_t> states;
  for (const Transition* edge : component) states.insert(states.end(), edge->from);
  return states;
}

// Adds the shortest way from `start` that ends with an edge which passes. There has to be one.
void Extend(std::vector<Transition>& path, std::uint32_t start, const Edges& edges,
            const FairCycles::Filter& passes) {
  std::unordered_map<std::uint32_t, const Transition*> reached_by = {{start, nullptr}};
  for (std::deque<std::uint32_t> queue = {start}; !queue.empty(); queue.pop_front()) {
    for (auto edge = std::ranges::lower_bound(edges, queue.front(), {}, &Transition::from);
         edge != edges.end() && (*edge)->from == queue.front(); ++edge) {
      if (passes(**edge)) {
        const auto length = std::ssize(path);
        for (const Transition* step = *edge; step != nullptr; step = reached_by[step->from])
          path.push_back(*step);
        return std::reverse(path.begin() + length, path.end());
      }
      if (reached_by.try_emplace((*edge)->to, *edge).second) queue.push_back((*edge)->to);
    }
  }
}

bool Takes(const Transition& edge, std::int32_t task) {
  return edge.task == task || edge.strong_task == task;
}

}  // namespace

FairCycles::FairCycles(std::vector<Transition> transitions) : transitions_(std::move(transitions)) {
  std::ranges::stable_sort(transitions_, {}, &Transition::from);
  for (const Edges& component : Components(AddressesOf(transitions_)))
    on_cycles_.insert(on_cycles_.end(), component.begin(), component.end());
  std::ranges::sort(on_cycles_);
}

template <typename Visit>
void FairCycles::ForEachEnabled(std::uint32_t state, const Visit& visit) const {
  for (auto edge = std::ranges::lower_bound(transitions_, state, {}, &Transition::from);
       edge != transitions_.end() && edge->from == state; ++edge) {
    if (!edge->is_optional) visit(*edge);
  }
}

bool FairCycles::Enables(std::uint32_t state, std::int32_t task) const {
  bool enables = false;
  ForEachEnabled(state, [&](const Transition& edge) { enables |= Takes(edge, task); });
  return enables;
}

bool FairCycles::IsClosed(const Edges& component) const {
  std::size_t enabled = 0;
  for (const std::uint32_t state : StatesOf(component))
    ForEachEnabled(state, [&](const Transition&) { ++enabled; });
  return enabled == component.size();
}

// Emerson and Lei, "Modalities for model checking", 1987.
std::optional<Edges> FairCycles::FairPartOf(const Edges& component) const {
  std::unordered_set<std::int32_t> taken = {-1};
  for (const Transition* edge : component) taken.insert({edge->task, edge->strong_task});
  const std::set<std::uint32_t> states = StatesOf(component);
  bool neglects_task = false;
  ForEachEnabled(*states.begin(), [&](const Transition& edge) {
    neglects_task |= !taken.contains(edge.task) && std::ranges::all_of(states, [&](auto state) {
      return Enables(state, edge.task);
    });
  });
  if (neglects_task) return std::nullopt;
  std::unordered_set<std::uint32_t> unfair;
  for (const std::uint32_t state : states) {
    ForEachEnabled(state, [&](const Transition& edge) {
      if (!taken.contains(edge.strong_task)) unfair.insert(state);
    });
  }
  if (unfair.empty()) return component;
  for (const Edges& part : Components(Select(
           component, [&](const Transition& edge) { return !unfair.contains(edge.from); }))) {
    if (std::optional<Edges> fair = FairPartOf(part)) return fair;
  }
  return std::nullopt;
}

Lasso FairCycles::LassoIn(const Edges& component) const {
  Lasso lasso;
  const std::set<std::uint32_t> states = StatesOf(component);
  if (!states.contains(0))
    Extend(lasso.stem, 0, AddressesOf(transitions_),
           [&](const Transition& edge) { return states.contains(edge.to); });
  const std::uint32_t start = lasso.stem.empty() ? 0 : lasso.stem.back().to;
  std::vector<Transition>& cycle = lasso.cycle;
  const auto end = [&] { return cycle.empty() ? start : cycle.back().to; };
  // The cycle grows until it owes nothing to any task that is enabled on it.
  for (std::size_t settled = 0; cycle.empty() || settled < cycle.size() || end() != start;) {
    if (settled == cycle.size() && !cycle.empty()) {
      Extend(cycle, end(), component, [&](const Transition& edge) { return edge.to == start; });
      continue;
    }
    const auto pay = [&](const FairCycles::Filter& pays) {
      if (std::ranges::none_of(cycle, pays)) Extend(cycle, end(), component, pays);
    };
    ForEachEnabled(cycle.empty() ? start : cycle[settled].from, [&](const Transition& enabled) {
      pay([&](const Transition& edge) {
        return Takes(edge, enabled.task) || !Enables(edge.to, enabled.task);
      });
      if (enabled.strong_task >= 0)
        pay([&](const Transition& edge) { return Takes(edge, enabled.strong_task); });
    });
    pay([](const Transition&) { return true; });
    ++settled;
  }
  return lasso;
}

std::optional<Lasso> FairCycles::Find(const Filter& passes, bool is_trap) const {
  std::vector<Edges> components = Components(Select(on_cycles_, [&](const Transition& edge) {
    return passes(edge) && !(is_trap && edge.is_optional);
  }));
  // Low numbers were reached first.
  std::ranges::sort(components, {}, [](const Edges& each) { return each.front()->from; });
  for (const Edges& component : components) {
    if (is_trap && !IsClosed(component)) continue;
    if (const std::optional<Edges> fair = FairPartOf(component)) return LassoIn(*fair);
  }
  return std::nullopt;
}

}  // namespace rmacheck::search
