#include "sim/core/conflict.h"

#include "sim/files/file_conflict.h"
#include "sim/rma/atomics.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

bool SameElements(const Access& a, const Access& b, std::int64_t shared_byte) {
  if (a.kind.basic_type != b.kind.basic_type || !IsBasicType(a.kind.basic_type)) return false;
  const std::int64_t size = BasicTypeOf(a.kind.basic_type).size;
  return a.bytes.PositionOf(shared_byte) % size == b.bytes.PositionOf(shared_byte) % size;
}

// Whether each element begins at a multiple of its size. In a column, that takes blocks without
// gaps.
bool IsAligned(const ByteSet& bytes, std::int64_t size) {
  if (bytes.begin() % size != 0) return false;
  if (bytes.contiguous()) return true;
  const std::optional<Comb> comb = bytes.AsComb();
  if (!comb || comb->stride % size != 0 || comb->width % size != 0) return false;
  const std::int64_t reach = bytes.end() - bytes.begin() - comb->width;
  return reach % comb->stride == 0 && bytes.size() == (reach / comb->stride + 1) * comb->width &&
         !bytes.OverlapsItself();
}

// Rule 19 and A5.
std::optional<Conflict> AtomicConflict(const Access& earlier, const Access& later,
                                       ByteRange overlap) {
  Conflict conflict{.ending = Ending::kEarlyOrFull, .overlap = overlap};
  const bool in_order =
      earlier.place.rank == later.place.rank &&
      AreAppliedInOrder(earlier.place.op, earlier.kind, later.place.op, later.kind);
  constexpr std::uint16_t kDomain = trait::kOfSharedTeam | trait::kAnyOperator;
  if (earlier.kind.object != later.kind.object ||
      ((earlier.kind.traits ^ later.kind.traits) & kDomain) != 0)
    return conflict;
  if (later.kind.Has(trait::kOrderedAcrossTypes) && in_order) return std::nullopt;
  // Rule 46.
  const bool put_the_same = earlier.kind.word != 0 && earlier.kind.word == later.kind.word;
  if (put_the_same && earlier.bytes == later.bytes) return std::nullopt;
  if (earlier.kind.Has(trait::kPromisesNoAtomicity) &&
      later.kind.Has(trait::kPromisesNoAtomicity) && earlier.place.process != later.place.process)
    return Conflict{.ending = earlier.kind.writes ? Ending::kFull : Ending::kEarlyOrFull,
                    .overlap = overlap};
  if (!SameElements(earlier, later, overlap.begin)) return conflict;
  const auto either = [&](Reduction reduction) {
    return earlier.kind.reduction == reduction || later.kind.reduction == reduction;
  };
  if (AreAtomicTogether(earlier.kind.reduction, later.kind)) return std::nullopt;
  if (in_order) return std::nullopt;
  if (!IsShmem(later.place.form) && !either(Reduction::kNoOp) &&
      (either(Reduction::kNone) || either(Reduction::kReplace)))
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
  if (!local.kind.Has(trait::kRecorded)) return local.kind.Has(trait::kPolling);
  const bool passive = Locks(other.epoch.op);
  if (local.kind.Has(trait::kPolling)) return passive || other.kind.Has(trait::kRecorded);
  if (!other.kind.Has(trait::kAtomic) || !passive) return false;
  return local.kind.writes ? !other.kind.writes && other.bytes.size() <= kMaxValueBytes
                           : local.kind.Has(trait::kAfterSync);
}

// Rules 21 and 23.
std::optional<Conflict> CopyConflict(const Access& earlier, const Access& later,
                                     ByteRange overlap) {
  Conflict conflict{.ending = earlier.kind.writes ? Ending::kFull : Ending::kEarlyOrFull,
                    .overlap = overlap};
  const bool remote_first = earlier.kind.role == Role::kPublicCopy;
  const AccessKind& local = remote_first ? later.kind : earlier.kind;
  const AccessKind& other = remote_first ? earlier.kind : later.kind;
  if (local.role == Role::kPublicCopy) return std::nullopt;
  if (other.role == Role::kPublicCopy) {
    return local.role == Role::kPrivateWhole && !other.writes ? std::nullopt
                                                              : std::optional(conflict);
  }
  if (earlier.place.process == later.place.process || !earlier.kind.writes) return std::nullopt;
  conflict.severity = Severity::kWarning;  // A7.
  return conflict;
}

// Rule 54: what other PEs write on behalf of one collective call, or of barriers that share a pSync
// array.
bool AreOfOneCollective(const Access& earlier, const Access& later) {
  return IsShmem(later.place.form) && IsCollective(later.place.op) &&
         (earlier.place.SameCall(later.place) ||
          (later.kind.word != 0 && earlier.kind.word == later.kind.word));
}

std::optional<Conflict> MemoryConflict(const Access& earlier, const Access& later,
                                       ByteRange overlap) {
  const auto either = [&](Role role) {
    return earlier.kind.role == role || later.kind.role == role;
  };
  Conflict conflict{.ending = earlier.kind.writes ? Ending::kFull : Ending::kEarlyOrFull,
                    .overlap = overlap};
  if (either(Role::kAttach) || either(Role::kDetach)) {  // Rule 24.
    if (!either(Role::kTarget) || earlier.kind.object != later.kind.object) return std::nullopt;
    conflict.kind = either(Role::kAttach) ? Kind::kOutOfBounds : Kind::kUseAfterFree;
  } else if (either(Role::kFree)) {  // Rule 34.
    if (earlier.kind.role == later.kind.role) return std::nullopt;
    conflict.kind = Kind::kUseAfterFree;
  } else if (earlier.kind.Has(trait::kAtomic) && later.kind.Has(trait::kAtomic)) {
    return AtomicConflict(earlier, later, overlap);
  } else if (earlier.kind.Has(trait::kHardware) && later.kind.Has(trait::kHardware)) {
    return std::nullopt;
  } else if (!either(Role::kTarget) && earlier.place.process == later.place.process) {
    if (IsLoadOrStore(earlier.kind) && IsLoadOrStore(later.kind)) return std::nullopt;
    if (earlier.place.SameCall(later.place)) return AliasedArguments(later, overlap);
    conflict.kind = Kind::kBufferRace;
  } else if (AreOfOneCollective(earlier, later)) {
    return std::nullopt;
  } else if (IsPolledBy(earlier, later) || IsPolledBy(later, earlier)) {
    conflict.severity = Severity::kWarning;
  }
  return conflict;
}

// Rules 7, 8 and 18.
std::optional<Conflict> EpochConflict(const Access& earlier, const Access& later,
                                      ByteRange overlap) {
  const bool lock_first = earlier.kind.role == Role::kLockEpoch;
  const AccessKind& lock = lock_first ? earlier.kind : later.kind;
  const AccessKind& other = lock_first ? later.kind : earlier.kind;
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
  if (!earlier.kind.writes && !later.kind.writes) return std::nullopt;
  const std::optional<ByteRange> overlap = FindOverlap(earlier.bytes, later.bytes);
  if (!overlap) return std::nullopt;
  switch (later.kind.role) {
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
    case Role::kFileCreate:
    case Role::kFileDelete:
      return FileConflict(earlier, later, *overlap);
  }
  return std::nullopt;
}

std::optional<AtomicKind> AtomicKindOf(const Access& access) {
  const AccessKind& kind = access.kind;
  if (kind.role != Role::kTarget || !kind.Has(trait::kAtomic) ||
      (IsShmem(access.place.form) &&
       (kind.Has(trait::kOfSharedTeam) || !kind.Has(trait::kAnyOperator))) ||
      kind.Has(trait::kPromisesNoAtomicity) || !IsBasicType(kind.basic_type) ||
      !IsAligned(access.bytes, BasicTypeOf(kind.basic_type).size)) {
    return std::nullopt;
  }
  return AtomicKind{kind.basic_type, kind.reduction};
}

bool NeverConflict(AtomicKind earlier, ContextId window, const AccessKind& later) {
  return window == later.object && earlier.basic_type == later.basic_type &&
         AreAtomicTogether(earlier.reduction, later);
}

}  // namespace rmacheck::sim
