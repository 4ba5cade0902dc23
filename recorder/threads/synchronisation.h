// The order that POSIX threads, and C and C++ atomics, give to the strands of a process.
#pragma once

#include "recorder/process/modules.h"

namespace rmacheck::recorder {

// Follows POSIX threads from now on. `openmp_tool` is an ompt_start_tool_result_t, or null.
void ObserveThreads(void* openmp_tool);

// This module's mutexes are its own business, as those of an allocator or an OpenMP runtime are.
void IgnoreSyncsOf(Range module);
// Those of the network libraries that watch the allocator.
void IgnoreMemoryHooks();

// `order` is one of the __ATOMIC constants.
bool Releases(int order);
bool Acquires(int order);
// The thread is Unobserved.
void OrderAtomicStore(Word address, int order);
void OrderAtomicLoad(Word address, int order);
void OrderFence(int order);

}  // namespace rmacheck::recorder
