// The rules of legality.cc that concern the modes and views of files (MPI 4.1, I/O).
#pragma once

#include <optional>

#include "sim/calls/legality.h"

namespace rmacheck::sim {

inline constexpr std::int64_t kFileModes = flag::kReadOnly | flag::kWriteOnly | flag::kCreate |
                                           flag::kExclusive | flag::kAppend | flag::kDeleteOnClose |
                                           flag::kSequential | flag::kUniqueOpen;

constexpr bool NeedsFileMode(Op op) {
  return FamilyOf(op) == Family::kFileAccess ||
         IsAnyOf(op, {Op::kFileSetSize, Op::kFilePreallocate, Op::kFileSeek, Op::kFileSeekShared});
}

std::optional<Illegality> CheckOpenMode(Step& step);
std::optional<Illegality> CheckModeAllows(Step& step);
std::optional<Illegality> CheckFileOffset(Step& step);
std::optional<Illegality> CheckView(Step& step);
std::optional<Illegality> CheckAccessFitsView(Step& step);

// The path of the file that the current call names, or nothing.
std::string PathOf(const Step& step);

}  // namespace rmacheck::sim
