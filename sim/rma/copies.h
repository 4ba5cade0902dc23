// Window memory that has more than one copy: under the separate model (rule 21; MPI 4.1, "Memory
// Model"), and in the caches of ranks that share it (rule 23). A load or store there counts once
// more, as an access that starts at the synchronisation before it, and in the case of a store lasts
// until the one after it.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// `local` is a load or store that has begun.
void TouchPrivateCopies(Step& step, const Access& local);
// `access` is that of an operation to its target, and has begun.
void TouchPublicCopy(Step& step, const Window& window, const Access& access,
                     const StartClocks& past);

// As a call of Family::kEpoch is entered, and as it is left.
void PublishStores(Step& step);
void RefreshCopies(Step& step);

// The fences and atomics of C and C++ do the same for shared windows.
void PublishSharedStores(Step& step);
void RefreshSharedCopies(Step& step);

}  // namespace rmacheck::sim
