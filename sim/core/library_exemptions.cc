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

std::vector<Habit> HabitsOf(Library library, const Site& site) {
  if (!IsBuiltOnMpi(library)) return {};
  std::vector<Habit> habits = {Habit::kKeepsObjects};
  if (library == Library::kHdf5 || library == Library::kPnetcdf)
    habits.push_back(Habit::kCountsOnPosix);
  // Global Arrays' frame is the innermost if ARMCI's were left by tail calls.
  if (library == Library::kArmci || library == Library::kGlobalArrays)
    habits.push_back(Habit::kAccumulatesBytes);
  if (library == Library::kCoarrays) {
    habits.insert(habits.end(),
                  {Habit::kCountsOnBuffering, Habit::kPollsUnderNoCheck, Habit::kAbandonsReceives});
    if (AssignsToCoarray(site)) habits.push_back(Habit::kLocksForItself);
  }
  return habits;
}

}  // namespace

Habits::Habits(const std::vector<Site>& sites) {
  for (const Site& site : sites) {
    Caller& caller = by_site_.emplace_back(Caller{CallerOfMpi(site)});
    for (const Habit habit : HabitsOf(caller.library, site))
      caller.habits |= 1 << static_cast<int>(habit);
  }
}

}  // namespace rmacheck::sim
