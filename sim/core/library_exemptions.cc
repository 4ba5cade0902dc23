#include "sim/core/library_exemptions.h"

#include <algorithm>

namespace rmacheck::sim {
namespace {

// Atomics, locks and events go through other functions, which do need their exclusive locks.
bool AssignsToCoarray(const Site& site) {
  return std::ranges::any_of(site.frames, [](const Frame& frame) {
    return frame.function.starts_with("_gfortran_caf_send") ||
           frame.function.starts_with("_gfortran_caf_get");
  });
}

std::vector<Exemption> ExemptionsOf(Library library, const Site& site) {
  if (!IsBuiltOnMpi(library)) return {};
  std::vector<Exemption> exemptions = {Exemption::kKeepsObjects};
  if (library == Library::kHdf5 || library == Library::kPnetcdf)
    exemptions.push_back(Exemption::kCountsOnPosix);
  // Global Arrays' frame is the innermost if ARMCI's were left by tail calls.
  if (library == Library::kArmci || library == Library::kGlobalArrays)
    exemptions.push_back(Exemption::kAccumulatesBytes);
  if (library == Library::kCoarrays) {
    exemptions.insert(exemptions.end(),
                      {Exemption::kCountsOnBuffering, Exemption::kPollsUnderNoCheck,
                       Exemption::kAbandonsReceives});
    if (AssignsToCoarray(site)) exemptions.push_back(Exemption::kLocksForItself);
  }
  return exemptions;
}

}  // namespace

LibraryExemptions::LibraryExemptions(const TraceInfo& info) {
  for (const Site& site : info.sites) {
    const std::size_t number = by_site_.size();
    Caller& caller = by_site_.emplace_back(
        Caller{number < info.callers.size() ? info.callers[number] : CallerOfMpi(site)});
    for (const Exemption exemption : ExemptionsOf(caller.library, site))
      caller.exemptions |= 1 << static_cast<int>(exemption);
  }
}

}  // namespace rmacheck::sim
