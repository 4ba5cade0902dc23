// Fences, and post, start, complete and wait (rules 5, 7, 8, 13, 14 and A1; MPI 4.1, "Fence" and
// "General Active Target Synchronization").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

void EnterActiveCall(Step& step);
void WaitForActiveCall(const State& state, const Event& event, Wait& wait);
void LeaveActiveCall(Step& step);

// The call that opened the epoch covering `target`. It reports that there is none, and refuses the
// current call.
const CallInstance& RequireActiveEpoch(Step& step, const WindowView& view, Member target);
void IssueActive(Step& step, const WindowView& view, Transfer&& transfer);

// Reports an epoch of any kind that is still open.
void RequireNoEpoch(Step& step, const WindowView& view, bool fence_ends_it);
// Reports an active access epoch that the current call's would overlap.
void RequireNoActiveAccess(Step& step, const WindowView& view);
// The window is being freed.
void AbandonActiveEpochs(Step& step, const WindowView& view);

}  // namespace rmacheck::sim
