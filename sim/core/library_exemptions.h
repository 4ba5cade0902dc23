// What libraries on top of MPI do that their users cannot change (A12 and A13).
#pragma once

#include <cstdint>
#include <vector>

#include "traces/event.h"
#include "traces/trace.h"

namespace rmacheck::sim {

enum class Exemption : std::uint8_t {
  kCountsOnPosix,      // it orders file accesses without syncs
  kCountsOnBuffering,  // its sends are tiny, and may never be received
  kPollsUnderNoCheck,  // its MPI_MODE_NOCHECK epochs hold no operation
  kLocksForItself,     // its exclusive lock promises the program nothing
  kKeepsObjects,       // it leaves communicators and the like to MPI_Finalize
  kAbandonsReceives,
  kAccumulatesBytes,  // it counts on the order of accumulates of different types
};

class LibraryExemptions {
 public:
  explicit LibraryExemptions(const TraceInfo& info);

  // Whether the call at this site is made by a library that has the exemption.
  [[nodiscard]] bool Has(SiteId site, Exemption exemption) const {
    return site < by_site_.size() &&
           (by_site_[site].exemptions >> static_cast<int>(exemption) & 1) != 0;
  }
  [[nodiscard]] Library CallerAt(SiteId site) const { return by_site_.at(site).library; }

 private:
  struct Caller {
    Library library = Library::kNone;
    std::uint8_t exemptions = 0;
  };

  std::vector<Caller> by_site_;
};

}  // namespace rmacheck::sim
