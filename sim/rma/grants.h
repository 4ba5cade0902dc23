// Who holds a window's locks, and what a grant and a release order (rules 15 and 17; MPI 4.1,
// "Lock").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Whether the origin can reach the target's memory with loads and stores.
bool IsDirect(const Window& window, Member origin, Member target);

// The origin's open epoch for `target` has to be granted.
void WaitForGrant(const Window& window, Member origin, Member target, Wait& wait);
// Lets the epoch's operations start. The origin itself learns nothing from that.
void Grant(Step& step, ContextId id, Member origin, Member target);
// The calling rank has completed an operation under the lock, or may touch the memory directly.
void KnowGrant(Step& step, const WindowView& view, Member target);
void ReleaseLock(Step& step, const WindowView& view, Member target);

void StartPassive(Step& step, Window& window, OriginTargetState& link, Transfer&& transfer);

}  // namespace rmacheck::sim
