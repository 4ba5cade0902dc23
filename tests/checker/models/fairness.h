// Fair cycles as a greatest fixed point, which is another way than the product's.
#pragma once

#include <cstddef>
#include <vector>

namespace rmacheck::sample {

struct Edge {
  std::size_t from = 0;
  std::size_t to = 0;
  int task = 0;
  int successful_test = -1;
  bool optional = false;
};

// Whether a run can go on for ever and neglect no task that stays enabled, nor a test's success
// that is enabled again and again.
bool HasFairCycle(const std::vector<Edge>& edges);

}  // namespace rmacheck::sample
