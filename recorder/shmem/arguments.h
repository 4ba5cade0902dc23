// The rows of shmem_calls.def as data, and a call's arguments by what they mean. rmacheck's own
// library reads them here too.
#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <vector>

#include "recorder/preload/shmem_invocation.h"
#include "traces/basic_type.h"
#include "traces/shmem_abi.h"
#include "traces/value_bytes.h"
#include "traces/wait_condition.h"

namespace rmacheck::recorder {

// clang-format off
enum class Routine : std::uint8_t {
  kOperation, kOrdering, kOneWord, kAllWords, kAnyWord, kSomeWords, kSignal, kCollective, kLock,
  kInit, kFinalize, kExit, kHeap, kPointer, kCreateContext, kDestroyContext, kSplit, kDestroyTeam,
  kUnmodelled,
  // Queries.
  kOwnNumber, kTeamSize, kTranslate, kTeamConfig, kTeamOfContext, kAccessible, kThreadLevel,
  kVersion, kName, kNothing,
};

// In the order of kShmemLetters.
enum class Argument : std::uint8_t {
  kContext, kTeam,
  kObject,        // a symmetric address; of a collective, the destination
  kBuffer,        // a local address or an output; of a collective, the source
  kObjectStride,  // or an alignment
  kBufferStride,  // or the count of a shmem_calloc
  kCount, kInteger, kPe, kValue, kCompare, kCompares, kComparison,
  kMask,          // the words to leave out, or a team's configuration
  kSignal, kSignalValue, kSignalOperator,
  kStart, kSetStride, kSetSize, kSyncArray,
};
// clang-format on
inline constexpr std::string_view kShmemLetters = "ctabABnipvkKmugGosSzy";

struct ShmemRow {
  Routine routine;
  Op op;
  Form form;
  Reduction reduction;
  std::uint8_t type;  // a Handle; null for elements that are only so many bytes
  std::uint8_t size;
  std::array<std::uint8_t, kShmemLetters.size()> positions;
};

// By ShmemInvocation::row.
extern const ShmemRow kShmemRows[];

// The operator of a put with a signal, as SHMEM_SIGNAL_SET and SHMEM_SIGNAL_ADD give it.
constexpr Reduction SignalOperator(int code) {
  return code == 0 ? Reduction::kReplace : code == 1 ? Reduction::kSum : Reduction::kNone;
}

// An integer of `size` bytes, as in Event::value, and back.
std::int64_t BytesOfInteger(Word integer, std::int64_t size);
Word IntegerOfBytes(std::int64_t bytes, std::int64_t size);

// Empty unless all of them lie in a job of `pes`.
std::vector<std::int64_t> MembersOfActiveSet(int start, int log_stride, int size, int pes);

class ShmemArguments {
 public:
  explicit ShmemArguments(ShmemInvocation& invocation)
      : invocation(invocation), row(kShmemRows[invocation.row]) {}

  [[nodiscard]] const char* name() const { return ShmemFunctionName(invocation.row); }
  [[nodiscard]] bool Has(Argument argument) const {
    return PositionOf(argument) != kMostShmemArguments;
  }
  // Zero if the function has no such argument.
  template <typename T = std::int64_t>
  [[nodiscard]] T Get(Argument argument) const {
    return invocation.Unpack<T>(invocation.arguments[PositionOf(argument)]);
  }
  void Set(Argument argument, Word value) { invocation.arguments[PositionOf(argument)] = value; }

  [[nodiscard]] std::int64_t count() const {
    return Has(Argument::kCount)     ? Get(Argument::kCount)
           : Has(Argument::kInteger) ? Get<int>(Argument::kInteger)
                                     : 1;
  }
  // In elements.
  [[nodiscard]] std::int64_t StrideOf(Argument stride) const {
    return Has(stride) ? Get(stride) : 1;
  }
  // What a put of one element or an atomic sends, as an integer or as bits.
  [[nodiscard]] Word operand() const {
    return Has(Argument::kValue) ? Get<Word>(Argument::kValue) : 1;
  }
  // Of an allocation. It is negative if it overflows.
  [[nodiscard]] std::int64_t BytesToAllocate() const;

  // Of a wait or test. The flags are zero for a comparison that is not valid.
  [[nodiscard]] WaitCondition ConditionOf(const ShmemAbi& abi, std::int64_t word) const;
  [[nodiscard]] bool LeavesOut(std::int64_t word) const {
    const auto* const mask = Get<const int*>(Argument::kMask);
    return mask != nullptr && mask[word] != 0;
  }
  [[nodiscard]] std::int64_t AddressOf(std::int64_t word) const {
    return Get(Argument::kObject) + word * row.size;
  }
  // Whether that is all that a wait needs, if `met` of the `wanted` words meet their conditions.
  [[nodiscard]] bool IsOver(std::int64_t met, std::int64_t wanted) const {
    return met == wanted || (met > 0 && row.routine != Routine::kAllWords);
  }

  ShmemInvocation& invocation;
  const ShmemRow& row;

 private:
  [[nodiscard]] int PositionOf(Argument argument) const {
    return row.positions[static_cast<int>(argument)];
  }
};

}  // namespace rmacheck::recorder
