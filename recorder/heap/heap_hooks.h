// What the recorder does when any thread allocates or frees: the heap half of an Observer.
#pragma once

#include "recorder/heap/heap_index.h"
#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

HeapIndex& ProgramHeap();

void OnAllocated(void* block, std::size_t size, Allocator allocator, bool blank, Origin origin);
bool OnFreeing(void* block, Allocator allocator, Disposal disposal, Origin origin);
std::size_t KnownSize(void* block);
void OnUnmapping(void* start, std::size_t size, Origin origin);

}  // namespace rmacheck::recorder
