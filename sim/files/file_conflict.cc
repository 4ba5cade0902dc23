#include "sim/files/file_conflict.h"

namespace rmacheck::sim {
namespace {

bool IsPlain(const Access& access) { return FamilyOf(access.place.op) == Family::kPlainFile; }

// Whether `other` comes after its own handle's part in the collective call that made `part`.
bool Follows(const Access& part, const Access& other) {
  const bool collective = part.kind.role == Role::kFileResize ||
                          IsAnyOf(part.place.op, {Op::kFileSeekShared, Op::kFileOpen});
  return collective && other.kind.size_calls >= part.kind.size_calls;
}

// Rules 27 to 30 and 32 (MPI 4.1, I/O, "File Consistency" and "File Size").
std::optional<Conflict> ContentsConflict(const Access& earlier, const Access& later,
                                         ByteRange overlap) {
  Conflict conflict{.kind = Kind::kFileRace, .overlap = overlap};
  const bool asks_first = earlier.kind.role == Role::kFileSize;
  const Access& query = asks_first ? earlier : later;
  const Access& write = asks_first ? later : earlier;
  if (query.kind.role == Role::kFileSize && query.bytes.end() < kWholeFile &&
      write.kind.role == Role::kFileData) {
    // A write within the known size leaves the answer as it is. Only get_size counts as reading it.
    if (FindsEnd(query) || write.bytes.end() > query.bytes.end()) return std::nullopt;
    conflict.severity = Severity::kWarning;
  }
  const auto both = [&](std::uint16_t traits) {
    return earlier.kind.Has(traits) && later.kind.Has(traits);
  };
  if (earlier.kind.Has(trait::kEndsWithCall)) conflict.ending = Ending::kEarlyBeforeCall;
  if (earlier.kind.object != later.kind.object || IsPlain(later)) {
    // Rules 40 and 41.
    const bool sets_same_size = earlier.kind.role == Role::kFileResize &&
                                later.kind.role == Role::kFileResize && IsPlain(earlier) &&
                                IsPlain(later) && earlier.bytes == later.bytes;
    const bool keeps_size = query.kind.role == Role::kFileSize && write.kind.Has(trait::kKeepsSize);
    const bool is_own = earlier.place.process == later.place.process &&
                        (earlier.kind.Has(trait::kCoherent) || later.kind.Has(trait::kCoherent));
    if (both(trait::kAppends) || sets_same_size || keeps_size || is_own) return std::nullopt;
    if (both(trait::kNeedsNoSync) || FindsEnd(query)) conflict.ending = Ending::kEarlyBeforeCall;
    return conflict;
  }
  if (both(trait::kAtomic)) return std::nullopt;
  const bool needs_no_sync = earlier.kind.Has(trait::kNeedsNoSync) ||
                             later.kind.Has(trait::kNeedsNoSync) ||
                             earlier.place.process == later.place.process;
  if (Follows(earlier, later) || Follows(later, earlier)) {
    // ROMIO and ompio let no rank out of such a call before it has taken effect.
    if (needs_no_sync || earlier.kind.role == later.kind.role) return std::nullopt;
    conflict.severity = Severity::kWarning;
  }
  if (needs_no_sync) conflict.ending = Ending::kEarlyBeforeCall;
  if (earlier.place.rank == later.place.rank) conflict.ending = Ending::kEarlyInProgramOrder;
  return conflict;
}

// Rule 31. Accesses by the shared pointer are serialised among themselves (MPI 4.1, I/O, "Data
// Access with Shared File Pointers"), but not with the calls that read or set it.
std::optional<Conflict> PointerConflict(const Access& earlier, const Access& later,
                                        ByteRange overlap) {
  if (FamilyOf(earlier.place.op) == Family::kFileAccess &&
      FamilyOf(later.place.op) == Family::kFileAccess)
    return std::nullopt;
  return Conflict{.kind = Kind::kFileRace, .overlap = overlap};
}

// Rules 32 and 41.
std::optional<Conflict> NameConflict(const Access& earlier, const Access& later,
                                     ByteRange overlap) {
  const bool of_one_open =
      earlier.kind.object != kNoContext && earlier.kind.object == later.kind.object;
  if (earlier.kind.role == later.kind.role || of_one_open) return std::nullopt;
  const bool is_plain = IsPlain(earlier) || IsPlain(later);
  if (is_plain && earlier.place.process == later.place.process) return std::nullopt;
  if (earlier.kind.role == Role::kFileCreate || later.kind.role == Role::kFileCreate) {
    // With a delete, it is the open of the same call that conflicts.
    if (!earlier.kind.Has(trait::kNeedsCreation) && !later.kind.Has(trait::kNeedsCreation))
      return std::nullopt;
  }
  // Nothing obliges a collective open to wait for the rank that is still deleting, but all do.
  const bool survives = earlier.kind.role == Role::kFileDelete &&
                        earlier.place.op != Op::kFileClose &&
                        later.kind.Has(trait::kDeletedByMember);
  return Conflict{.kind = Kind::kFileRace,
                  .severity = survives ? Severity::kWarning : Severity::kError,
                  // POSIX keeps a file for those who have it open.
                  .ending = is_plain ? Ending::kEarlyOrFull : Ending::kFull,
                  .overlap = overlap};
}

}  // namespace

std::optional<Conflict> FileConflict(const Access& earlier, const Access& later,
                                     ByteRange overlap) {
  // No library lets a rank out of MPI_Finalize before all have entered it.
  if (earlier.kind.Has(trait::kAfterFinalize) != later.kind.Has(trait::kAfterFinalize))
    return std::nullopt;
  std::optional<Conflict> conflict =
      IsInFile(later.kind.role)               ? ContentsConflict(earlier, later, overlap)
      : later.kind.role == Role::kFilePointer ? PointerConflict(earlier, later, overlap)
                                              : NameConflict(earlier, later, overlap);
  if (conflict)
    conflict->is_doubtful =
        earlier.kind.Has(trait::kMayBeUnused) || later.kind.Has(trait::kMayBeUnused);
  return conflict;
}

std::optional<Severity> SeverityGivenOrder(const Access& earlier, const Access& later,
                                           const Conflict& conflict, bool is_finished,
                                           bool is_gathered) {
  // ROMIO and ompio wait for all ranks in a collective open, though MPI does not ask them to.
  // Nor does it call a seek or a close an access, so there is nothing to warn of for those.
  const auto is_implicit = [](const Access& access) {
    return FindsEnd(access) || IsAnyOf(access.place.op, {Op::kFileClose, Op::kStat});
  };
  const bool is_of_name =
      IsOfFileName(later.kind.role) && (IsPlain(later) || earlier.kind.role != Role::kFileDelete);
  if (is_gathered && (is_implicit(earlier) || is_implicit(later) ||
                      (is_of_name && later.place.op != Op::kFileDelete)))
    return std::nullopt;
  if (is_gathered) return Severity::kWarning;
  // No write can change what a finished read has got.
  const bool read_is_over = IsInFile(earlier.kind.role) && !earlier.kind.writes && is_finished;
  return read_is_over ? Severity::kWarning : conflict.severity;
}

}  // namespace rmacheck::sim
