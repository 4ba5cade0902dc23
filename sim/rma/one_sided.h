// Put, Get and the accumulates: their two ends, and the epochs that they need (rules 2, 4 and 7;
// MPI 4.1, "Communication Calls").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// A displacement beyond this, in bytes, is outside any window.
inline constexpr std::int64_t kLargestOffset = std::int64_t{1} << 60;

// Of the call's access at its target.
AccessKind AccessKindOf(const Event& call, ContextId window, const WindowMember& origin,
                        Handle basic_type);

// Family::kOneSided.
void EnterOneSided(Step& step);

// Adds the target's base to the transfer's bytes. The target must have created the window.
void Resolve(const State& state, const Window& window, Transfer& transfer);

// The target is ready, so the transfer's access begins, after all that `gate` holds. False if it
// misses the window's memory, which has been reported.
bool StartTransfer(Step& step, Window& window, Transfer& transfer, const Clock& gate);

// The target is not ready yet.
void Defer(Step& step, Transfer&& transfer, std::vector<Transfer>& backlog);

// At the end of a run. A transfer that still waits for its target's fence or post may be what has
// killed the target there.
void CheckDeferredBounds(Step& step);

}  // namespace rmacheck::sim
