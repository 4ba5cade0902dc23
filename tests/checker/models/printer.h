#pragma once

#include <string>

#include "tests/checker/models/brute_force.h"

namespace rmacheck::sample {

// The sample as a model. If it has no fault, the text also asserts that each result and each final
// state is one of those in `truth`, and that all of those are reachable.
// With `has_arrays`, each rank keeps a word of its window in its own element of an array.
std::string Print(const Sample& sample, const Truth& truth, bool has_arrays);

}  // namespace rmacheck::sample
