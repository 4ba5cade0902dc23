// The statements that share one grammar: NAME OPERANDS <- OPERANDS CLAUSES.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "traces/op.h"

namespace rmacheck::model {

// What a statement does that is not just the call that its Op names.
enum class Action : std::uint8_t { kCall, kCopy, kForget, kExpect, kPoll };

struct CallForm {
  std::string name;
  Op op = Op::kInit;
  Form form = Form::kPlain;
  Action action = Action::kCall;
  // A letter for each operand: Target, Source, Destination, Both, Comparand, rank, file, number,
  // pointer, mutex. Lower-case s and d may be left out; g (group) and q (requests) take several.
  std::string_view left;
  std::string_view right;
  std::string_view clauses;  // words between blanks; a '!' follows those that are required
  std::string_view usage;    // after the name
  std::int64_t flags = 0;    // that the name implies

  [[nodiscard]] bool Takes(std::string_view clause) const;
  [[nodiscard]] bool Requires(std::string_view clause) const;
  // Whether it may stand right of an '='.
  [[nodiscard]] bool HasValue() const {
    return form == Form::kRequest || op == Op::kRecv || op == Op::kProbe;
  }
  [[nodiscard]] std::string Usage() const { return "write: " + name + " " + std::string(usage); }
};

// Null if there is none.
const CallForm* FindCallForm(std::string_view name);
std::vector<std::string> CallNames();

// The flag of traces/event.h that a clause without an operand sets, or -1 if it has an operand.
std::int64_t FlagOfClause(std::string_view clause);

}  // namespace rmacheck::model
