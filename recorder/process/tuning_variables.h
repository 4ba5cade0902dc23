// The environment variables that a trace notes.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace rmacheck::recorder {

// Those of `environment` that tune MPI, sorted. Traces are passed around, so keys, addresses and
// what launchers tell their ranks are left out.
std::vector<std::pair<std::string, std::string>> TuningVariables(const char* const* environment);

}  // namespace rmacheck::recorder
