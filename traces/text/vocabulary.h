// The words of the text form, which its reader and its writer share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "traces/event.h"
#include "traces/schema.h"

namespace rmacheck::text {

inline constexpr std::string_view kFirstWord = "rmacheck-trace";
inline constexpr int kVersion = 1;
inline constexpr std::string_view kHintPrefix = "hint.";

struct NamedNumber {
  std::string_view name;
  std::int64_t number;
};

inline constexpr NamedNumber kFlagWords[] = {
    {"exclusive", flag::kExclusive},
    {"nocheck", flag::kNoCheck},
    {"nostore", flag::kNoStore},
    {"noput", flag::kNoPut},
    {"noprecede", flag::kNoPrecede},
    {"nosucceed", flag::kNoSucceed},
    {"read_only", flag::kReadOnly},
    {"write_only", flag::kWriteOnly},
    {"create", flag::kCreate},
    {"append", flag::kAppend},
    {"delete_on_close", flag::kDeleteOnClose},
    {"sequential", flag::kSequential},
    {"unique_open", flag::kUniqueOpen},
    {"in_place", flag::kInPlace},
    {"atomic", flag::kAtomic},
    {"from_current", flag::kFromCurrent},
    {"from_end", flag::kFromEnd},
    {"fortran_order", flag::kFortranOrder},
    {"predefined", flag::kPredefined},
    {"polling", flag::kPolling},
    {"volatile", flag::kVolatile},
    {"relaxed", flag::kRelaxed},
    {"status_ignored", flag::kStatusIgnored},
    {"entering", flag::kEntering},
    {"fresh", flag::kFresh},
    {"inside", flag::kInside},
    {"opening", flag::kOpening},
    {"same_data", flag::kSameData},
    {"watched", flag::kWatched},
    {"in_turn", flag::kInTurn},
    {"buffered", flag::kBuffered},
    {"read_ahead", flag::kReadAhead},
    {"truncating", flag::kTruncating},
    {"outside", flag::kOutside},
    {"inherited", flag::kInherited},
    {"of_descriptor", flag::kOfDescriptor},
    {"flock", flag::kFlock},
    {"new_file", flag::kNewFile},
    {"missing", flag::kMissing},
    {"signals", flag::kSignals},
    {"separate", flag::kSeparate},
    {"of_shared_team", flag::kOfSharedTeam},
    {"less", flag::kLess},
    {"equal", flag::kEqual},
    {"greater", flag::kGreater},
    {"cancelled", flag::kCancelled},
    {"failed", flag::kFailed},
    {"rejected", flag::kRejected},
    {"error_expected", flag::kErrorExpected},
    {"unfinished", flag::kUnfinished},
};

inline constexpr NamedNumber kRankWords[] = {{"any", kAny}, {"null", kProcNull}, {"root", kRoot}};
inline constexpr NamedNumber kTagWords[] = {{"any", kAny}};
inline constexpr NamedNumber kHandleWords[] = {
    {"null", kNullHandle}, {"world", kCommWorld}, {"self", kCommSelf}};

constexpr NamedNumber WordFor(std::string_view name, Violation violation) {
  return {name, static_cast<std::int64_t>(violation)};
}
inline constexpr NamedNumber kViolationWords[] = {
    WordFor("null_pointer", Violation::kNullPointer),
    WordFor("null_buffer", Violation::kNullBuffer),
    WordFor("null_handle", Violation::kNullHandle),
    WordFor("unknown_handle", Violation::kUnknownHandle),
    WordFor("negative", Violation::kNegative),
    WordFor("invalid_value", Violation::kInvalidValue),
    WordFor("repeated_rank", Violation::kRepeatedRank),
    WordFor("tag_too_large", Violation::kTagTooLarge),
    WordFor("misplaced_in_place", Violation::kMisplacedInPlace),
    WordFor("before_init", Violation::kBeforeInit),
    WordFor("after_finalize", Violation::kAfterFinalize),
    WordFor("second_init", Violation::kSecondInit),
    WordFor("no_finalize", Violation::kNoFinalize),
};

// By Reduction.
inline constexpr std::string_view kReductionWords[] = {
    "none", "sum", "prod", "max",    "min",    "land",    "lor",   "lxor",
    "band", "bor", "bxor", "maxloc", "minloc", "replace", "no_op", "user",
};
static_assert(std::size(kReductionWords) == static_cast<int>(Reduction::kUser) + 1);

// In a verbatim trace a handle's name ends in its number, counted so that the first is 1.
inline constexpr std::uint64_t kHandleNumberBase = kFirstUserHandle - 1;

struct CallSyntax {
  std::string name;
  Schema schema;
};

// `form` must satisfy HasForm.
const CallSyntax& SyntaxOf(Op op, Form form);

// `text` as one word: bare if that is safe, else in quotes. Either way it has no control
// characters.
std::string Quote(std::string_view text);

// The bytes of the printable UTF-8 character that `text` begins with, or zero.
std::size_t PrintableLength(std::string_view text);

}  // namespace rmacheck::text
