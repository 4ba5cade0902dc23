// Every interleaving of a sample, straight from docs/memory-model.md: no clocks, no reductions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/checker/models/sample.h"

namespace rmacheck::sample {

struct Truth {
  std::set<std::string> faults;  // the first of each run; "race" is either kind
  bool has_livelock = false;
  bool has_cycle = false;
  bool has_fair_cycle = false;
  std::set<std::vector<int>> finals;  // the values of Observed(sample)
  // The values of r at the end of a body or of its threads, by the body and that statement.
  std::map<std::pair<int, int>, std::set<int>> results;
  std::int64_t states = 0;
  double schedules = 0;  // that go round no cycle twice, roughly
};

// Nothing if there are more states than that.
std::optional<Truth> Enumerate(const Sample& sample, std::int64_t most_states);

}  // namespace rmacheck::sample
