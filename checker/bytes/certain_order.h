// A machine whose clocks hold only the order that is certain.
#pragma once

#include "sim/machine.h"

namespace rmacheck::bytes {

// A race check may assume order, and is then inconclusive. Here it would make bytes look lost.
// So this machine assumes no loads, and draws no order from values.
class CertainOrderMachine : public sim::Machine {
 public:
  explicit CertainOrderMachine(const TraceInfo& info) : Machine(info) {
    state_.has_accesses = true;
    state_.follows_values = false;
  }
};

}  // namespace rmacheck::bytes
