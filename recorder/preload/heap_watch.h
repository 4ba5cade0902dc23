// Tells the observer, if there is one, what the allocators do.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

inline const Observer* HeapObserver() {
  const Observer* recorder = observer.load(std::memory_order_acquire);
  return recorder != nullptr && !this_thread.busy ? recorder : nullptr;
}

// A malloc or free on behalf of operator new or delete counts as that, made where it was called.
inline Allocator TakeOperatorOrigin(Origin& origin) {
  if (this_thread.operator_origin.frame == 0) return Allocator::kMalloc;
  origin = this_thread.operator_origin;
  this_thread.operator_origin = {};
  return Allocator::kNew;
}

inline void* Allocated(void* block, std::size_t size, Origin origin, bool blank = true) {
  if (const Observer* recorder = HeapObserver()) {
    const Allocator allocator = TakeOperatorOrigin(origin);
    if (block != nullptr) recorder->allocated(block, size, allocator, blank, origin);
  }
  return block;
}

// True if the recorder holds the block back.
inline bool Freeing(void* block, Origin origin, Disposal disposal = Disposal::kOther) {
  const Observer* recorder = HeapObserver();
  if (recorder == nullptr) return false;
  const Allocator allocator = TakeOperatorOrigin(origin);
  return block != nullptr && recorder->freeing(block, allocator, disposal, origin);
}

}  // namespace rmacheck::recorder
