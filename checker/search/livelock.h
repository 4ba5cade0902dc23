// A livelock is a state from which no schedule comes to an end. A loop that could spin for ever,
// but can also be left, is none.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_set>
#include <utility>
#include "checker/search/visited.h"

namespace rmacheck::search {

using StateSet = std::unordered_set<std::uint64_t>;

// The moves from states that were not known to lead to an end, by their fingerprints.
struct StateGraph {
  std::deque<std::pair<std::uint64_t, std::uint64_t>> edges;  // to, from

  void Append(StateGraph&& other);
};

// The states that such a run finally goes round in.
StateSet FindTraps(StateGraph graph, Visited& visited);

}  // namespace rmacheck::search
