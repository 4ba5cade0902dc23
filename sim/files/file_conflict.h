// Which accesses to a file, its size, its shared pointer or its name must not be concurrent.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/conflict.h"

namespace rmacheck::sim {

// Where a query of a file's size ends.
inline constexpr std::int64_t kWholeFile = std::int64_t{1} << 60;

// Whether it is a seek from the end, or an open with MPI_MODE_APPEND.
inline bool FindsEnd(const Access& access) {
  return access.kind.role == Role::kFileSize && access.place.op != Op::kFileGetSize;
}

// FindConflict for the roles of files (rules 27 to 32).
std::optional<Conflict> FileConflict(const Access& earlier, const Access& later, ByteRange overlap);

// The severity of a conflict whose accesses are not ordered as MPI asks, given the order that they
// do have. `is_finished` says that the earlier call had finished before the later was made, and
// `is_gathered` that it was over before some rank entered the later's collective open or close.
// Nothing if that order is enough.
std::optional<Severity> SeverityGivenOrder(const Access& earlier, const Access& later,
                                           const Conflict& conflict, bool is_finished,
                                           bool is_gathered);

}  // namespace rmacheck::sim
