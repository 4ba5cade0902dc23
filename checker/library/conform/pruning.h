// Smaller programs that are still legal.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "checker/library/conform/program.h"

namespace rmacheck::conform {

// The positions of events that are left out.
using Cut = std::set<std::size_t>;

// The events that can only go together, such as all ranks' parts in one collective call. Data
// movements come first, so that neighbours in the list can mostly go together too.
std::vector<Cut> PossibleCuts(const Program& program);

// Also drops what has become unused. Nothing if the rest is not legal.
std::optional<Program> Prune(const Program& program, const Cut& cut);

}  // namespace rmacheck::conform
