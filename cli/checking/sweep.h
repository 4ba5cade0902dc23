// Tries a program on each number of ranks that -n gives, and stops at the smallest that fails.
#pragma once

#include <functional>

#include "cli/checking/verdict.h"

namespace rmacheck {

// `check` finds the command to launch in `options`. Without -n it is called once, for the user's
// own.
Account SweepRanks(LaunchOptions& options, const Reporter& reporter,
                   const std::function<Account()>& check);

}  // namespace rmacheck
