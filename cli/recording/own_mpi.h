// The option -n, which runs the command on rmacheck's own MPI.
#pragma once

#include <vector>

#include "cli/options.h"
#include "traces/event.h"

namespace rmacheck {

// The counts that "4", "2..8" or "2,4,64" stands for, smallest first. Throws InputError.
std::vector<Rank> CountsOfRanks(const LaunchOptions& options);

// The user's command behind rmacheck-mpiexec. Throws InputError.
std::vector<std::string> OnOwnMpi(const LaunchOptions& options, Rank ranks);

}  // namespace rmacheck
