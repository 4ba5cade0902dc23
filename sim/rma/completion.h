// When MPI has to carry out a one-sided operation (rule 18).
//
// In a passive epoch an operation may wait at its origin until "the ensuing synchronization call"
// enables it (MPI 4.1, One-Sided Communications, "Progress"). MPICH's ch3 and Open MPI's pt2pt do
// so.
#pragma once

#include <string_view>
#include <vector>

#include "sim/core/state.h"

namespace rmacheck::sim {

// Whether `call` enables the operation at `target` that its rank has issued before, in `issue`.
bool Enables(const State& state, const Event& call, const Place& issue, LockName target);

// For reports: what follows the name of an operation that nothing has enabled, and the remedy.
inline constexpr std::string_view kNeverFlushed = "is not flushed, so MPI need not carry it out";
inline constexpr std::string_view kFlushBeforeWaiting =
    "call MPI_Win_flush on the operation's target before waiting for the answer to it";

// The first update at each target that the process has issued and not enabled, oldest first.
// `call` is the one that it is in, or null.
std::vector<Place> UnflushedUpdates(const State& state, Rank process, const Event* call);

}  // namespace rmacheck::sim
