// The order that POSIX threads, and C and C++ atomics, give to the strands of a process.
#pragma once

#include "recorder/process/modules.h"

namespace rmacheck::recorder {

// The entry points of a ThreadObserver.
void OnSync(Sync what, Word object, Word caller);
void* OnCreatingThread();
void OnThreadStarted(void* inherited);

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
