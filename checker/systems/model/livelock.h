// A livelock is a state from which no schedule comes to an end. A loop that could spin for ever,
// but can also be left, is none.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// The moves between states, by their fingerprints.
struct StateGraph {
  std::deque<std::pair<std::uint64_t, std::uint64_t>> edges;  // to, from
  std::vector<std::uint64_t> ends;

  void Append(StateGraph&& other);
};

// The states that such a run finally goes round in.
StateSet FindTraps(StateGraph graph);

}  // namespace rmacheck::explore
