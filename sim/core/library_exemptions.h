// The library that makes each site's call, and the rules that it is exempt from (A12 and A13).
#pragma once

#include <cstdint>
#include <vector>

#include "traces/known_libraries.h"
#include "traces/trace.h"

namespace rmacheck::sim {

class LibraryExemptions {
 public:
  explicit LibraryExemptions(const TraceInfo& info);

  // Whether the call at this site is made by a library that has the exemption. In a stripped
  // program, it is taken to be made by the `owner` of its window.
  [[nodiscard]] bool Has(SiteId site, Exemption exemption, Library owner = Library::kNone) const {
    return site < by_site_.size() &&
           ((owner != Library::kNone && by_site_[site].is_nameless ? FactsOf(owner).exemptions
                                                                   : by_site_[site].exemptions) &
            exemption) != 0;
  }
  // Of the library that the user's code has called there, or that owns the window.
  [[nodiscard]] const LibraryFacts& FactsAt(SiteId site, Library owner = Library::kNone) const {
    if (site >= by_site_.size()) return FactsOf(Library::kNone);
    return FactsOf(by_site_[site].is_nameless ? owner : by_site_[site].called);
  }

 private:
  struct Caller {
    Library called = Library::kNone;
    bool is_nameless = false;
    std::uint16_t exemptions = 0;
  };

  std::vector<Caller> by_site_;
};

}  // namespace rmacheck::sim
