#include "sim/core/conflict.h"

#include "sim/files/file_conflict.h"
#include "sim/rma/atomics.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

bool SameElements(const Access& a, const Access& b, std::int64_t shared_byte) {
  if (a.manner.basic_type != b.manner.basic_type || !IsBasicType(a.manner.basic_type)) return false;
  const std::int64_t size = BasicTypeOf(a.manner.basic_type).size;
  return a.bytes.PositionOf(shared_byte) % size == b.bytes.PositionOf(shared_byte) % size;
}

// Rule 19 and A5.
std::optional<Conflict> AtomicConflict(const Access& earlier, const Access& later,
                                       ByteRange overlap) {
  Conflict conflict{.ending = Ending::kEarlyOrFull, .overlap = overlap};
  const bool in_order =
      earlier.place.rank == later.place.rank &&
      AreAppliedInOrder(earlier.place.op, earlier.manner, later.place.op, later.manner);
  if (earlier.manner.object != later.manner.object) return conflict;
  if (later.manner.Has(trait::kOrderedAcrossTypes) && in_order) return std::nullopt;
  if (!SameElements(earlier, later, overlap.begin)) return conflict;
  const auto either = [&](Reduction reduction) {
    return earlier.manner.reduction == reduction || later.manner.reduction == reduction;
  };
  if (AreAtomicTogether(earlier.manner.reduction, later.manner)) return std::nullopt;
  if (in_order) return std::nullopt;
  if (!either(Reduction::kNoOp) && (either(Reduction::kNone) || either(Reduction::kReplace)))
    conflict.severity = Severity::kWarning;
  return conflict;
}

// Only calls that work in place may be given buffers that overlap (rule 2).
std::optional<Conflict> AliasedArguments(const Access& access, ByteRange overlap) {
  if (access.place.op != Op::kSendrecv && FamilyOf(access.place.op) != Family::kOneSided)
    return std::nullopt;
  return Conflict{.kind = Kind::kBufferRace, .overlap = overlap};
}

// A6: one side waits for the other's value, so it may see the old one or the new.
bool IsPolledBy(const Access& local, const Access& other) {
  if (!local.manner.Has(trait::kRecorded)) return local.manner.Has(trait::kPolling);
  const bool passive = Locks(other.epoch.op);
  if (local.manner.Has(trait::kPolling)) return passive || other.manner.Has(trait::kRecorded);
  if (!other.manner.Has(trait::kAtomic) || !passive) return false;
  return local.manner.writes ? !other.manner.writes && other.bytes.size() <= kMaxValueBytes
                             : local.manner.Has(trait::kAfterSync);
}

// Rules 21 and 23.
std::optional<Conflict> CopyConflict(const Access& earlier, const Access& later,
                                     ByteRange overlap) {
  Conflict conflict{.ending = earlier.manner.writes ? Ending::kFull : Ending::kEarlyOrFull,
                    .overlap = overlap};
  const bool remote_first = earlier.manner.role == Role::kPublicCopy;
  const Manner& local = remote_first ? later.manner : earlier.manner;
  const Manner& other = remote_first ? earlier.manner : later.manner;
  if (local.role == Role::kPublicCopy) return std::nullopt;
  if (other.role == Role::kPublicCopy) {
    return local.role == Role::kPrivateWhole && !other.writes ? std::nullopt
                                                              : std::optional(conflict);
  }
  if (earlier.place.process == later.place.process || !earlier.manner.writes) return std::nullopt;
  conflict.severity = Severity::kWarning;  // A7.
  return conflict;
}

std::optional<Conflict> MemoryConflict(const Access& earlier, const Access& later,
                                       ByteRange overlap) {
  const auto either = [&](Role role) {
    return earlier.manner.role == role || later.manner.role == role;
  };
  Conflict conflict{.ending = earlier.manner.writes ? Ending::kFull : Ending::kEarlyOrFull,
                    .overlap = overlap};
  if (either(Role::kAttach) || either(Role::kDetach)) {  // Rule 24.
    if (!either(Role::kTarget) || earlier.manner.object != later.manner.object) return std::nullopt;
    conflict.kind = either(Role::kAttach) ? Kind::kOutOfBounds : Kind::kUseAfterFree;
  } else if (either(Role::kFree)) {  // Rule 34.
    if (earlier.manner.role == later.manner.role) return std::nullopt;
    conflict.kind = Kind::kUseAfterFree;
  } else if (earlier.manner.Has(trait::kAtomic) && later.manner.Has(trait::kAtomic)) {
    return AtomicConflict(earlier, later, overlap);
  } else if (earlier.manner.Has(trait::kHardware) && later.manner.Has(trait::kHardware)) {
    return std::nullopt;
  } else if (!either(Role::kTarget) && earlier.place.process == later.place.process) {
    if (earlier.place.SameCall(later.place)) return AliasedArguments(later, overlap);
    // A race between the plain accesses of two threads has nothing to do with MPI.
    if (earlier.manner.Has(trait::kRecorded) && later.manner.Has(trait::kRecorded))
      return std::nullopt;
    conflict.kind = Kind::kBufferRace;
  } else if (IsPolledBy(earlier, later) || IsPolledBy(later, earlier)) {
    conflict.severity = Severity::kWarning;
  }
  return conflict;
}

// Rules 7, 8 and 18.
std::optional<Conflict> EpochConflict(const Access& earlier, const Access& later,
                                      ByteRange overlap) {
  const bool lock_first = earlier.manner.role == Role::kLockEpoch;
  const Manner& lock = lock_first ? earlier.manner : later.manner;
  const Manner& other = lock_first ? later.manner : earlier.manner;
  if (lock.role != Role::kLockEpoch) return std::nullopt;
  Conflict conflict{.kind = Kind::kEpochMisuse, .overlap = overlap};
  if (other.role == Role::kExposure) {
    if (other.Has(trait::kByFence)) conflict.severity = Severity::kWarning;
    return conflict;
  }
  if (earlier.place.process == later.place.process || !Excludes(lock.lock, other.lock)) {
    return std::nullopt;
  }
  const bool promised = lock.Has(trait::kNoCheck) || other.Has(trait::kNoCheck);
  if (other.role == Role::kLockEpoch) return promised ? std::optional(conflict) : std::nullopt;
  conflict.kind = Kind::kDeadlock;
  return promised ? std::nullopt : std::optional(conflict);
}

}  // namespace

std::optional<Conflict> FindConflict(const Access& earlier, const Access& later) {
  if (!earlier.manner.writes && !later.manner.writes) return std::nullopt;
  const std::optional<ByteRange> overlap = FindOverlap(earlier.bytes, later.bytes);
  if (!overlap) return std::nullopt;
  switch (later.manner.role) {
    case Role::kBuffer:
    case Role::kTarget:
    case Role::kFree:
    case Role::kAttach:
    case Role::kDetach:
      return MemoryConflict(earlier, later, *overlap);
    case Role::kPrivateCopy:
    case Role::kPrivateWhole:
    case Role::kPublicCopy:
      return CopyConflict(earlier, later, *overlap);
    case Role::kLockEpoch:
    case Role::kExposure:
    case Role::kHoldAndWait:
      return EpochConflict(earlier, later, *overlap);
    case Role::kThreadEpoch:
      return Conflict{.kind = Kind::kEpochMisuse, .overlap = *overlap};
    case Role::kFileData:
    case Role::kFileResize:
    case Role::kFileSize:
    case Role::kFilePointer:
    case Role::kFileOpen:
    case Role::kFileDelete:
      return FileConflict(earlier, later, *overlap);
  }
  return std::nullopt;
}

std::optional<AtomicKind> AtomicKindOf(const Access& access) {
  const Manner& manner = access.manner;
  if (manner.role != Role::kTarget || !manner.Has(trait::kAtomic) || !access.bytes.contiguous() ||
      !IsBasicType(manner.basic_type) ||
      access.bytes.begin() % BasicTypeOf(manner.basic_type).size != 0) {
    return std::nullopt;
  }
  return AtomicKind{manner.basic_type, manner.reduction};
}

bool NeverConflict(AtomicKind earlier, ContextId window, const Manner& later) {
  return window == later.object && earlier.basic_type == later.basic_type &&
         AreAtomicTogether(earlier.reduction, later);
}

}  // namespace rmacheck::sim
