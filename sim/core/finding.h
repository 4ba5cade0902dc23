// Something wrong with a program, as a value. report/ renders it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/order/clock.h"
#include "traces/event.h"

namespace rmacheck::sim {

// One call in one run.
struct CallInstance {
  std::int64_t index = 0;   // among its rank's calls
  std::int64_t serial = 0;  // among all calls, in the order that the schedule entered them
  Rank rank = 0;            // or the number of a thread, as in an Event
  SiteId site = 0;
  Op op = Op::kInit;
  Form form = Form::kPlain;
  bool is_pe : 1 = false;         // its process has initialised OpenSHMEM
  std::int16_t thread : 15 = -1;  // within its process; -1 for the main one
  Rank process = 0;               // in MPI_COMM_WORLD

  [[nodiscard]] bool SameCall(const CallInstance& other) const {
    return rank == other.rank && index == other.index;
  }
  [[nodiscard]] std::string name() const { return ProgramName(op, form); }
  [[nodiscard]] const char* noun() const { return is_pe ? "PE" : "rank"; }
  // "rank 3", or "rank 3.0" for its first thread.
  [[nodiscard]] std::string who() const;
};

inline Stamp EntryOf(const CallInstance& call) { return {call.rank, EnterTick(call.index)}; }

enum class Kind : std::uint8_t {
  kRmaRace,
  kBufferRace,
  kFileRace,
  kDoubleFree,
  kInvalidFree,
  kUseAfterFree,
  kLeak,
  kOutOfBounds,
  kEpochMisuse,
  kTypeMismatch,
  kDeadlock,
  kUninitialisedRead,
  kCorruption,
  kAssertion,
  kArgumentMisuse,
  kCollectiveMismatch,
};
inline constexpr int kKindCount = static_cast<int>(Kind::kCollectiveMismatch) + 1;

enum class Severity : std::uint8_t { kError, kWarning };
enum class Certainty : std::uint8_t { kObserved, kPredicted, kConfirmed };

std::string_view Name(Kind kind);
std::string_view Name(Severity severity);
std::string_view Name(Certainty certainty);

struct Location {
  CallInstance place;
  std::string detail;     // continues a sentence that starts with its name
  std::string statement;  // of a model, where that is no call

  [[nodiscard]] std::string name() const { return statement.empty() ? place.name() : statement; }
};

// A remark on the order of things. If it has a moment, the call made then goes between its halves.
struct Note {
  std::string before;
  Stamp moment;
  std::string after;
};

struct Finding {
  Kind kind = Kind::kRmaRace;
  Severity severity = Severity::kError;
  Certainty certainty = Certainty::kObserved;
  std::string message;
  std::string advice;
  std::vector<Location> sides;    // the calls at fault; repeats are folded by their lines
  std::vector<Location> context;  // where things were created or lent, and epochs opened
  std::vector<Note> notes;
};

// "bytes 8..15", both ends included.
std::string DescribeBytes(std::int64_t begin, std::int64_t end);

}  // namespace rmacheck::sim
