// Checks a run's operations against the model's `spec` as they return, by keeping every order that
// explains them so far (Lowe, "Testing for linearizability", 2017).
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

struct History {
  struct Invocation {
    const SpecifiedOperation* operation = nullptr;
    std::vector<std::int64_t> arguments;
  };
  // Where one order has left the specification, and what it gave to those that have yet to return.
  struct Linearization {
    std::vector<SharedBytes> memory;
    std::map<Rank, std::int64_t> results;
  };

  std::map<Rank, Invocation> open;
  std::map<std::uint64_t, Linearization> linearizations;  // by their hashes
  std::uint64_t hash = 0;
};

void Invoke(Interpreter& vm);
void Respond(Interpreter& vm);

}  // namespace rmacheck::model
