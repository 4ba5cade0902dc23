// Compares one look at a rank's windows with the operations that it completes.
#pragma once

#include <memory>
#include <vector>

#include "checker/library/data/tally.h"
#include "checker/library/data/window_image.h"

namespace rmacheck::bytes {

// The owner's latest moments at which it may have come to know of a passive-target operation.
struct Attention {
  sim::Tick to_told = 0;       // by a call that learns what others have told
  sim::Tick to_all = 0;        // by an exclusive lock on its own window
  sim::Tick to_exclusive = 0;  // by a shared lock on its own window
  sim::Tick polling = 0;       // it held a lock on its own window, under which it may poll
  sim::Tick unseen = 0;        // it may have published stores, and no look was taken
};

// A call of the owner's. No store comes between it and the looks next to it.
struct OwnersCall {
  sim::CallInstance place;
  sim::Clock entry;
  std::int64_t entered = 0;  // a time that all ranks share, or zero
  Attention attention;       // before it
  bool has_entering_look = false;
};

struct MemorySnapshot {
  std::vector<Event> events;  // one for each region
  sim::CallInstance place;    // of the first
  sim::Clock clock;
  OwnersCall call;
  bool entering = false;

  [[nodiscard]] sim::Tick tick() const { return sim::EnterTick(place.index); }
};

struct WindowHistory {
  Rank owner = 0;
  bool stores_are_known = false;
  WindowImage image;
  std::vector<std::shared_ptr<DataAccess>> accesses;  // that no look has completed
  std::int64_t searches = 0;                          // for where bytes went
};

// All accesses that can be concurrent with the look must have begun. Drops those that it completes.
void CompareLook(const MemorySnapshot& look, WindowHistory& history, Tally& tally);

}  // namespace rmacheck::bytes
