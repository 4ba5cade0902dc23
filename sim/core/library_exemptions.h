// What libraries on top of MPI do that their users cannot change (A12 and A13).
#pragma once

#include <cstdint>
#include <vector>

#include "traces/event.h"
#include "traces/site.h"

namespace rmacheck::sim {

enum class Habit : std::uint8_t {
  kCountsOnPosix,      // it orders file accesses without syncs
  kCountsOnBuffering,  // its sends are tiny, and may never be received
  kPollsUnderNoCheck,  // its MPI_MODE_NOCHECK epochs hold no operation
  kLocksForItself,     // its exclusive lock promises the program nothing
  kKeepsObjects,       // it leaves communicators and the like to MPI_Finalize
  kAbandonsReceives,
  kAccumulatesBytes,  // it counts on the order of accumulates of different types
};

class Habits {
 public:
  explicit Habits(const std::vector<Site>& sites);

  // Whether the call at this site is made by a library that has the habit.
  [[nodiscard]] bool Has(SiteId site, Habit habit) const {
    return site < by_site_.size() && (by_site_[site].habits >> static_cast<int>(habit) & 1) != 0;
  }
  [[nodiscard]] Library CallerAt(SiteId site) const { return by_site_.at(site).library; }

 private:
  struct Caller {
    Library library = Library::kNone;
    std::uint8_t habits = 0;
  };

  std::vector<Caller> by_site_;
};

}  // namespace rmacheck::sim
