#include "sim/core/library_exemptions.h"

#include <algorithm>

namespace rmacheck::sim {
namespace {

bool IsBeneath(const Site& site, std::string_view function) {
  return std::ranges::any_of(
      site.frames, [&](const Frame& frame) { return frame.function.starts_with(function); });
}

}  // namespace

LibraryExemptions::LibraryExemptions(const TraceInfo& info) {
  for (const Site& site : info.sites) {
    const std::size_t number = by_site_.size();
    const Library library = number < info.callers.size() ? info.callers[number] : CallerOfMpi(site);
    const LibraryFacts& facts = FactsOf(library);
    Caller& caller = by_site_.emplace_back(Caller{.exemptions = facts.exemptions});
    if (IsBuiltOnMpi(library)) caller.called = LibraryCalled(site);
    caller.is_nameless = (library == Library::kNone || library == Library::kOther) &&
                         !site.frames.empty() && UserFrame(site).function.empty() &&
                         UserFrame(site).file.empty();
    for (const std::string_view function : facts.beneath) {
      if (IsBeneath(site, function)) caller.exemptions |= facts.local_exemptions;
    }
  }
}

}  // namespace rmacheck::sim
