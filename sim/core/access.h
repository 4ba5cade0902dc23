// An access is a set of bytes and an interval of time (rule 1 of docs/memory-model.md).
#pragma once

#include <cstdint>
#include <memory>

#include "sim/core/finding.h"
#include "sim/order/clock.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::sim {

// What addresses refer to. A rank's memory has the rank's number; files, shared windows and the
// epochs of a window have higher ones.
using Space = std::int32_t;

// The accesses that complete together, such as all that one flush ends.
using CompletionGroup = std::int32_t;
inline constexpr CompletionGroup kNoCompletion = -1;

// Names a communicator, a window or a collectively opened file for all its ranks.
using ContextId = std::int32_t;
inline constexpr ContextId kNoContext = -1;

// A rank's position in a context's group.
using Member = std::int32_t;
inline constexpr Member kAllMembers = -1;

// Besides data, whatever must not be concurrent with something else is an access, so one search
// finds and predicts all such faults.
enum class Role : std::uint8_t {
  kBuffer,  // an origin, result, message or I/O buffer
  kTarget,
  kFree,
  kAttach,
  kDetach,
  // In a space for the copies of a window's memory (rules 21 and 23).
  kPrivateCopy,   // a load or store, from the synchronisation before it to that after a store
  kPrivateWhole,  // a store again, as if to all of the window
  kPublicCopy,    // an operation's target again
  // In a window's epoch space, where a byte stands for a member.
  kLockEpoch,
  kExposure,
  kHoldAndWait,  // a call that can block, made inside a lock epoch
  kThreadEpoch,  // a lock epoch again, among the threads of its rank; a byte for each pair
  // In a file.
  kFileData,
  kFileResize,
  kFileSize,  // a call whose result depends on where the file ends
  // In a space for a shared file pointer, where a byte stands for the time between two collective
  // calls that move it.
  kFilePointer,
  // In a space that stands for a file's name.
  kFileOpen,  // or any other look for it
  kFileCreate,
  kFileDelete,
};

enum class LockMode : std::uint8_t { kNone, kShared, kExclusive };

constexpr bool Excludes(LockMode a, LockMode b) {
  return a != LockMode::kNone && b != LockMode::kNone &&
         (a == LockMode::kExclusive || b == LockMode::kExclusive);
}

struct LockName {
  ContextId window = kNoContext;
  Member target = kAllMembers;

  auto operator<=>(const LockName&) const = default;
};

// The locks that a rank is known to hold, latest first.
struct Hold {
  LockName lock;
  LockMode mode = LockMode::kNone;
  Tick since = 0;
  std::shared_ptr<const Hold> next;
  ByteRange bytes = {0, 1};                           // of a lock on a file
  std::int32_t length = next ? next->length + 1 : 1;  // of the list from here
};
using Holds = std::shared_ptr<const Hold>;

// Bits of AccessKind::traits.
namespace trait {
inline constexpr std::uint16_t kReadAfterRead = 1 << 0;  // the pairs of accumulate_ordering
inline constexpr std::uint16_t kReadAfterWrite = 1 << 1;
inline constexpr std::uint16_t kWriteAfterRead = 1 << 2;
inline constexpr std::uint16_t kWriteAfterWrite = 1 << 3;
inline constexpr std::uint16_t kAllOrderings = 0xf;
inline constexpr std::uint16_t kSameOpOnly = 1 << 4;  // accumulate_ops=same_op
inline constexpr std::uint16_t kAtomic = 1 << 5;      // accumulate-class, or a file's atomic mode
inline constexpr std::uint16_t kNoCheck = 1 << 6;
inline constexpr std::uint16_t kByFence = 1 << 7;
inline constexpr std::uint16_t kDeletedByMember = 1 << 8;  // an open after one of its ranks' delete
inline constexpr std::uint16_t kPolling = 1 << 9;
inline constexpr std::uint16_t kNeedsNoSync = 1 << 10;         // a file access (A12)
inline constexpr std::uint16_t kOrderedAcrossTypes = 1 << 15;  // an accumulate (A13)
// Of loads and stores.
inline constexpr std::uint16_t kRecorded = 1 << 11;   // in a real run
inline constexpr std::uint16_t kHardware = 1 << 12;   // a C or C++ atomic
inline constexpr std::uint16_t kAfterSync = 1 << 13;  // one word, right after MPI_Win_sync
// An atomic that stands for a library's put or get (rule 46).
inline constexpr std::uint16_t kPromisesNoAtomicity = 1 << 14;
// Of OpenSHMEM's operations, which have no use for the bits of epochs and names.
inline constexpr std::uint16_t kOfSharedTeam = 1 << 6;  // an atomic, in that team's domain
inline constexpr std::uint16_t kAnyOperator = 1 << 7;   // an atomic that is no signal
inline constexpr std::uint16_t kUnderLock = 1 << 8;
// Of files and their names, which have no use for the bits of the accumulates' hints.
inline constexpr std::uint16_t kCoherent = 1 << 0;      // its process sees it through any handle
inline constexpr std::uint16_t kEndsWithCall = 1 << 1;  // what follows its call needs no sync
inline constexpr std::uint16_t kAppends = 1 << 2;
inline constexpr std::uint16_t kKeepsSize = 1 << 3;      // a truncation to the size that there was
inline constexpr std::uint16_t kNeedsCreation = 1 << 4;  // a look whose outcome depends on one
inline constexpr std::uint16_t kAfterFinalize = 1 << 6;
inline constexpr std::uint16_t kMayBeUnused = 1 << 7;  // the program may ignore what it finds
}  // namespace trait

constexpr bool IsCopy(Role role) {
  return role == Role::kPrivateCopy || role == Role::kPrivateWhole || role == Role::kPublicCopy;
}

constexpr bool IsOfFileName(Role role) {
  return role == Role::kFileOpen || role == Role::kFileCreate || role == Role::kFileDelete;
}
constexpr bool IsInFile(Role role) {
  return role == Role::kFileData || role == Role::kFileResize || role == Role::kFileSize;
}

// All that decides what an access conflicts with, apart from its bytes and its time.
struct AccessKind {
  Role role = Role::kBuffer;
  bool writes = false;
  LockMode lock = LockMode::kNone;         // of its own epoch
  Reduction reduction = Reduction::kNone;  // kNone for compare-and-swap
  std::uint16_t basic_type = 0;
  std::uint16_t traits = 0;
  ContextId object = kNoContext;  // its window or file
  Member target = 0;
  std::int32_t size_calls = 0;  // its file handle's collective calls that set or read the size
  std::uint32_t word =
      0;  // a hash of the value of a library's put of one word, or of a barrier's active set

  bool operator==(const AccessKind&) const = default;
  [[nodiscard]] bool Has(std::uint16_t any_of) const { return (traits & any_of) != 0; }
};

// The call that opened an access's epoch, on the same rank.
struct EpochOpening {
  SiteId site = 0;
  Op op = Op::kInit;  // kInit if there is none
};

// OpenSHMEM lets a PE learn that an operation is over before its origin completes it. Each way to
// learn that has an entry of its own in the clocks, after those of the ranks, whose ticks are those
// of the issuing thread. An access is over for a clock that has one of its entries at its start.
// Zero stands for none.
struct Deliveries {
  Rank quiet = 0;   // by another thread's quiet
  Rank fence = 0;   // by the arrival of an operation that follows a fence
  Rank signal = 0;  // by the arrival of its signal
};

struct Access {
  CallInstance place;
  ByteSet bytes;
  Space space = 0;
  AccessKind kind;
  Tick start = 0;  // on the rank that made the call
  CompletionGroup completion = kNoCompletion;
  // Ends the access for some purposes only: a fetch's completion at its origin (rule 6), or a file
  // access's completion for its own handle (rule 27).
  CompletionGroup early_completion = kNoCompletion;
  EpochOpening epoch;
  Deliveries deliveries;
};

// Whether precedes(stamp) holds of a stamp that shows the access to be over.
template <typename Precedes>
bool IsDelivered(const Access& access, const Precedes& precedes) {
  const auto has = [&](Rank entry) { return entry != 0 && precedes(Stamp{entry, access.start}); };
  const Deliveries& by = access.deliveries;
  return has(by.fence) || has(by.signal) || has(by.quiet);
}

}  // namespace rmacheck::sim
