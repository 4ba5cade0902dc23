// Sets the checker against the enumerator on the trace of one seed.
#pragma once

#include <cstdint>
#include <string>

#include "tests/checker/enumerator.h"
#include "tests/checker/generator.h"

namespace rmacheck::oracle {

struct Comparison {
  Faults faults;                // by the enumerator
  bool only_predicted = false;  // the checker has errors, and none is observed
  // A line for each disagreement, and then the trace.
  std::string missed;
  std::string unsound;  // false alarms, gaps, and witnesses that do not reproduce
};

Comparison Compare(std::uint64_t seed, Operands operands, bool timed);

}  // namespace rmacheck::oracle
