// One call by one rank: the vocabulary shared by the recorder, the formats and the simulator.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "traces/op.h"

namespace rmacheck {

using Rank = std::int32_t;
using SiteId = std::uint32_t;

// Names an MPI object of any kind within one rank. A number is never given out twice, so a stale
// handle stays recognisable. Predefined datatypes have the numbers of basic_type.h.
using Handle = std::int64_t;
inline constexpr Handle kNullHandle = 0;
inline constexpr Handle kCommWorld = 1;
inline constexpr Handle kCommSelf = 2;
inline constexpr Handle kFirstBasicType = 16;
inline constexpr Handle kFirstUserHandle = 256;

// Special ranks and tags.
inline constexpr std::int64_t kAny = -1;
inline constexpr std::int64_t kProcNull = -2;
inline constexpr std::int64_t kRoot = -3;  // MPI_ROOT, in an intercommunicator

// The longest value that an event holds, and the longest message payload that it hashes.
inline constexpr std::int64_t kMaxValueBytes = 8;
inline constexpr std::int64_t kMaxHashedBytes = 256;

// clang-format off
enum class Reduction : std::uint8_t {
  kNone, kSum, kProd, kMax, kMin, kLand, kLor, kLxor, kBand, kBor, kBxor, kMaxloc, kMinloc,
  kReplace, kNoOp, kUser,
};
// clang-format on

// What is illegal about a call, where the fields of its event cannot show it. Stored traces hold
// these numbers.
enum class Violation : std::uint8_t {
  kNullPointer,
  kNullBuffer,
  kNullHandle,
  kUnknownHandle,
  kNegative,
  kInvalidValue,
  kRepeatedRank,
  kTagTooLarge,
  kMisplacedInPlace,
  kBeforeInit,
  kAfterFinalize,
  kSecondInit,
  kNoFinalize,
};

// Bits of Event::flags. Stored traces hold these numbers.
namespace flag {
// How the call went.
inline constexpr std::int64_t kUnfinished = 1 << 0;  // the rank never came back from it
inline constexpr std::int64_t kFailed = 1 << 1;      // it returned an error
inline constexpr std::int64_t kCancelled = 1 << 2;   // a send or receive, cancelled with success
// Which optional fields hold something.
inline constexpr std::int64_t kHasValue = 1 << 3;    // value, and compare for compare_and_swap
inline constexpr std::int64_t kHasFetched = 1 << 4;  // fetched
inline constexpr std::int64_t kHasMatch = 1 << 5;    // matched_source, matched_tag
inline constexpr std::int64_t kHasOffset = 1 << 6;   // offset, of a file access by own pointer
inline constexpr std::int64_t kHasSize = 1 << 7;     // size, of a receive or a type constructor
// The program passed MPI_STATUS_IGNORE, so it cannot tell which message came.
inline constexpr std::int64_t kStatusIgnored = 1 << 8;
// Lock types and asserts.
inline constexpr std::int64_t kExclusive = 1 << 9;
inline constexpr std::int64_t kNoCheck = 1 << 10;
inline constexpr std::int64_t kNoStore = 1 << 11;
inline constexpr std::int64_t kNoPut = 1 << 12;
inline constexpr std::int64_t kNoPrecede = 1 << 13;
inline constexpr std::int64_t kNoSucceed = 1 << 14;
// Files.
inline constexpr std::int64_t kReadOnly = 1 << 15;
inline constexpr std::int64_t kWriteOnly = 1 << 16;
inline constexpr std::int64_t kCreate = 1 << 17;
inline constexpr std::int64_t kAppend = 1 << 18;
inline constexpr std::int64_t kDeleteOnClose = 1 << 19;
inline constexpr std::int64_t kAtomic = 1 << 20;       // also of a load or store
inline constexpr std::int64_t kFromCurrent = 1 << 21;  // MPI_SEEK_CUR
inline constexpr std::int64_t kFromEnd = 1 << 22;      // MPI_SEEK_END
// Datatypes.
inline constexpr std::int64_t kFortranOrder = 1 << 23;
// The library owns the new handle, as with MPI_Type_create_f90_real: nobody has to free it.
inline constexpr std::int64_t kPredefined = 1 << 24;
// A load, MPI_Win_sync or look for a file that is repeated until its rank sees what it waits for.
inline constexpr std::int64_t kPolling = 1 << 25;
// Made by the MPI library, inside the program's call.
inline constexpr std::int64_t kInside = 1 << 26;
// The program's call, as it is entered. The library's events follow, and then the call again.
inline constexpr std::int64_t kOpening = 1 << 27;
// A look at memory or a file, taken as the next call is entered and not as the last one returns.
inline constexpr std::int64_t kEntering = 1 << 28;
// What a look does not list is zero, and not as at the look before.
inline constexpr std::int64_t kFresh = 1 << 29;
// A put or accumulate whose data is that of its rank's last one that has any.
inline constexpr std::int64_t kSameData = 1 << 30;
// A lock or MPI_Win_sync whose caller's loads are recorded, so that none has to be assumed.
inline constexpr std::int64_t kWatched = std::int64_t{1} << 31;
// It comes after every call of its rank's other threads that had returned when it was entered.
inline constexpr std::int64_t kInTurn = std::int64_t{1} << 32;
// A volatile load that was not seen to be repeated.
inline constexpr std::int64_t kVolatile = std::int64_t{1} << 33;
// An atomic load that does not acquire, or an atomic store that does not release.
inline constexpr std::int64_t kRelaxed = std::int64_t{1} << 34;
// The library returned an error whose class says that an argument is not valid.
inline constexpr std::int64_t kRejected = std::int64_t{1} << 35;
// The program has said that it tests error handling with this call.
inline constexpr std::int64_t kErrorExpected = std::int64_t{1} << 36;
// A collective that is given MPI_IN_PLACE.
inline constexpr std::int64_t kInPlace = std::int64_t{1} << 37;
// More modes of MPI_File_open, where kExclusive stands for MPI_MODE_EXCL.
inline constexpr std::int64_t kSequential = std::int64_t{1} << 38;
inline constexpr std::int64_t kUniqueOpen = std::int64_t{1} << 39;

// A write that stays in its stream's buffer, or a read of bytes that were there already.
inline constexpr std::int64_t kBuffered = std::int64_t{1} << 40;
// A read by a language's runtime, of bytes that the program may never ask for.
inline constexpr std::int64_t kReadAhead = std::int64_t{1} << 41;
// An open that empties its file.
inline constexpr std::int64_t kTruncating = std::int64_t{1} << 42;
// A load or store beside a window's memory, or in that of a freed window, and in no other object.
inline constexpr std::int64_t kOutside = std::int64_t{1} << 43;
// A descriptor that was first seen in use, so its open is not known.
inline constexpr std::int64_t kInherited = std::int64_t{1} << 44;
// A lock that belongs to its descriptor and not to its process, and one of flock's in particular.
inline constexpr std::int64_t kOfDescriptor = std::int64_t{1} << 45;
inline constexpr std::int64_t kFlock = std::int64_t{1} << 46;
// An open that has made its file.
inline constexpr std::int64_t kNewFile = std::int64_t{1} << 47;
// There was no file of that name.
inline constexpr std::int64_t kMissing = std::int64_t{1} << 48;
// The put, and then the atomic, that a put-with-signal consists of.
inline constexpr std::int64_t kSignals = std::int64_t{1} << 49;
// A context of SHMEM_TEAM_SHARED, or of a team that was split from it.
inline constexpr std::int64_t kOfSharedTeam = std::int64_t{1} << 50;
// How a word has to compare with `compare` for a wait to end. Any of them will do.
inline constexpr std::int64_t kLess = std::int64_t{1} << 51;
inline constexpr std::int64_t kEqual = std::int64_t{1} << 52;
inline constexpr std::int64_t kGreater = std::int64_t{1} << 53;
// The library gives the new window the separate memory model.
inline constexpr std::int64_t kSeparate = std::int64_t{1} << 54;
inline constexpr std::int64_t kLast = kSeparate;
}  // namespace flag

// What a collective with one count for each peer sends to, or receives from, one of them.
struct Part {
  std::int64_t peer = 0;
  std::int64_t address = 0;
  std::int64_t count = 0;
  Handle type = kNullHandle;

  bool operator==(const Part&) const = default;
};

// The arguments of variable size, which frequent calls do not have.
struct Details {
  std::string text;  // a path, a data representation, a function name or a reason
  std::vector<std::pair<std::string, std::string>> hints;
  std::vector<std::int64_t> group;         // ranks of MPI_COMM_WORLD, in the group's order
  std::vector<std::int64_t> remote_group;  // likewise
  std::vector<Handle> handles;             // requests, or the member types of a struct
  std::vector<Part> sends;                 // without the empty parts
  std::vector<Part> receives;              // likewise
  std::vector<std::int64_t> lengths;
  std::vector<std::int64_t> displacements;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> grid;
  // The bytes that a call sends or a look finds, and those that a call fetches, in type-map order.
  std::string data;
  std::string result;
  std::string error;     // what the library says of a call that failed
  std::string argument;  // the one that a violation is about, or a second name

  bool operator==(const Details&) const = default;
};

// A field that an operation does not use is zero. docs/trace-format.md lists the fields of each.
// Results that come later, such as what a Get fetched or whom an Irecv matched, stand in the event
// that asked for them. The names in a union belong to different operations, and the formats store
// them as one field.
struct Event {
  Op op = Op::kInit;
  Form form = Form::kPlain;
  Rank rank = 0;  // in MPI_COMM_WORLD, or the number of a thread: see TraceInfo::threads
  SiteId site = 0;
  std::int64_t flags = 0;

  // Nanoseconds on a clock that the ranks of a host share; zero where not taken.
  std::int64_t entered = 0;
  std::int64_t returned = 0;

  Handle object = kNullHandle;   // the communicator, window, file or other handle acted on
  Handle created = kNullHandle;  // the new object; the request, in a form that has one
  Handle request = kNullHandle;  // comm_idup alone, which creates two things

  std::int64_t peer = 0;  // destination, target or root, as a rank of `object`
  union {
    std::int64_t tag = 0;
    std::int64_t skipped;     // in a call that has data: how many bytes come before those kept
    std::int64_t exit_code;   // Op::kAbort
    std::int64_t thread;      // Op::kThread
    std::int64_t violation;   // Op::kViolation
    std::int64_t descriptor;  // Family::kPlainFile
  };
  std::int64_t source = 0;  // as the receive asked, so possibly kAny
  std::int64_t source_tag = 0;
  std::int64_t matched_source = 0;
  std::int64_t matched_tag = 0;

  // The origin, send or I/O buffer.
  std::int64_t address = 0;
  union {
    std::int64_t count = 0;
    std::int64_t repeats;     // of a load or store, after the first time
    std::int64_t calls;       // Op::kRetains
    std::int64_t new_folder;  // Op::kRename
  };
  Handle type = kNullHandle;
  // The receive or result buffer.
  std::int64_t result_address = 0;
  std::int64_t result_count = 0;
  Handle result_type = kNullHandle;
  // The target buffer, or the place in a file. OpenSHMEM names a symmetric object, or a pSync
  // array, by the caller's own address for it.
  std::int64_t offset = 0;
  union {
    std::int64_t target_count = 0;
    std::int64_t block_length;  // of a datatype
    std::int64_t partitions;
    std::int64_t folder;  // what `inode` is for the folder of a path
  };
  Handle target_type = kNullHandle;

  std::int64_t compare_address = 0;
  std::int64_t size = 0;
  union {
    std::int64_t unit = 0;  // of a window's displacements
    std::int64_t stride;    // of a datatype, or of repeated loads or stores
    std::int64_t inode;     // tells a file from all others; zero if unknown
  };
  std::int64_t reduction = 0;  // a Reduction

  // Up to kMaxValueBytes of data, the byte at the lowest address least significant. For a
  // message, `value` is a hash of the payload sent and `fetched` one of the payload received.
  std::int64_t value = 0;
  std::int64_t compare = 0;
  std::int64_t fetched = 0;

  std::shared_ptr<const Details> details;  // null when all of it is empty

  [[nodiscard]] bool Has(std::int64_t any_of) const { return (flags & any_of) != 0; }
  [[nodiscard]] const Details& more() const {
    static const Details kEmpty;
    return details ? *details : kEmpty;
  }
};

// Only a deep trace has such events.
inline bool BelongsToLibrary(const Event& event) {
  return event.Has(flag::kInside | flag::kOpening) || FamilyOf(event.op) == Family::kLibrary;
}

}  // namespace rmacheck
