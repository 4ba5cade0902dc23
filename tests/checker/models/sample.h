// A small model in a form of the tests' own, which can be both printed and enumerated.
#pragma once

#include <cstdint>
#include <vector>

namespace rmacheck::sample {

inline constexpr int kMostRanks = 3;
inline constexpr int kMostThreads = 3;

// Every cell is one integer. Each rank has its own, but for those that say otherwise.
enum Cell : std::int8_t {
  kNoCell = -1,
  kX,
  kY,
  kA,
  kB,
  kWho,     // holds a rank, or -1
  kSlot,    // on rank 0; holds a pointer, which is 0 or its block's rank + 1
  kBox,     // on rank 0, and has to be freed
  kHeap,    // the one block that a rank may allocate; as a target, it is reached by register p
  kShared,  // this and the next two are not in the window
  kOut,     // the rank's last r
  kBuffer,  // a thread has its own
  kG,       // this and the next are globals
  kH,
  kMutex,
  kGlobalMutex,
  kCells,
};

// An actor has the registers r, for numbers, k, for a rank, p, for a pointer, and one request.
enum class Term : std::uint8_t { kConstant, kR, kNextR, kMe, kNeighbour, kK, kOwnBlock, kAny };

struct Operand {
  Term term = Term::kConstant;
  int constant = 0;
};

enum class Test : std::uint8_t { kRIs, kRIsNot, kHasK, kKIsMe, kHasP };

enum class Verb : std::uint8_t {
  // Control. kIf, kLoop and kThreads open a block, and the next two close one.
  kIf,
  kLoop,
  kThreads,
  kEnd,
  kUntil,
  // Local.
  kChoose,
  kAssume,
  kAssert,
  kLoad,
  kStore,
  kAdd,  // to a global, in one step
  kMutexLock,
  kMutexUnlock,
  kAllocate,
  kFree,
  // One-sided. An atomic that fetches into a register includes a flush_local.
  kPut,
  kGet,
  kAccumulate,
  kFetch,
  kLock,
  kUnlock,
  kFlush,
  kFlushLocal,
  kFence,
  // Two-sided.
  kSend,
  kReceive,
  kWait,
  kTest,
  kBarrier,
  kBcast,
};

enum class Operator : std::uint8_t { kNone, kNoOp, kSum, kMax, kReplace, kCas };

struct Statement {
  Verb verb = Verb::kEnd;
  Cell cell = kNoCell;
  Operand peer;  // Term::kAny is every target, or any source
  Operand value;
  Operator op = Operator::kNone;
  Cell buffer = kNoCell;  // in place of `value`, or of a register for the result
  Test test = Test::kRIs;
  int number = 0;       // to compare with, a tag (-1 for any), or a count of threads
  bool strong = false;  // an exclusive lock, a synchronous send, or a loop written as a wait
  bool request = false;
};

using Code = std::vector<Statement>;

struct Body {
  int first_rank = 0;
  int end_rank = 0;
  Code code;  // at most one rank has threads
};

struct Sample {
  int ranks = 2;
  std::vector<Body> bodies;
  bool has_box = false;
  bool has_pointers = false;
  bool observes_all_ranks = false;  // at the end, which tells them apart
  Code finally;                     // assertions, as if r were `cell` of rank 0
};

inline bool Opens(Verb verb) { return verb <= Verb::kThreads; }
inline bool Closes(Verb verb) { return verb == Verb::kEnd || verb == Verb::kUntil; }
inline bool IsGlobal(Cell cell) { return cell == kG || cell == kH || cell == kGlobalMutex; }

struct Place {
  int rank = 0;
  Cell cell = kNoCell;
};

// The cells whose final values are compared.
inline std::vector<Place> Observed(const Sample& sample) {
  std::vector<Place> places = {{0, kG}, {0, kH}};
  for (int rank = 0; rank < (sample.observes_all_ranks ? sample.ranks : 1); ++rank) {
    for (const Cell cell : {kX, kY, kA, kB, kShared, kOut}) places.push_back({rank, cell});
  }
  return places;
}

}  // namespace rmacheck::sample
