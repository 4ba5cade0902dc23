// Watches the bytes just past the memory that windows allocate, and that memory once it is freed.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "recorder/heap/known_blocks.h"
#include "recorder/process/modules.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Of an MPI_Win_allocate_shared. Open MPI rounds sizes up, so the rank's own has the one asked for.
Range SegmentOf(const Event& allocation, std::size_t member);

// Guarded by the lock of the Recording.
class WindowGuards {
 public:
  // The call has returned.
  void Follow(const Event& call);
  // Whether an access to such bytes is a fault. Either way they are watched no longer.
  bool IsFault(Word address, KnownBlocks& blocks);

 private:
  struct Window {
    std::vector<Range> segments;
    std::vector<Range> guards;
  };

  std::unordered_map<Handle, Window> windows_;
  std::deque<Range> freed_;
};

}  // namespace rmacheck::recorder
