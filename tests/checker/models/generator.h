#pragma once

#include <cstdint>

#include "tests/checker/models/sample.h"

namespace rmacheck::sample {

// Idioms that are often right and sometimes lack a step, mixed with arbitrary statements. Epochs,
// requests and collective calls are always well formed.
Sample Generate(std::uint64_t seed);

}  // namespace rmacheck::sample
