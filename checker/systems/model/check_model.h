// Checks a model: every schedule and every choice, for the values of its parameters.
#pragma once

#include "checker/result.h"
#include "checker/systems/model/options.h"
#include "models/program.h"

namespace rmacheck::explore {

// The result is the same with any number of threads, except for its counts.
Result CheckModel(const model::Program& program, const Options& options = {});

}  // namespace rmacheck::explore
