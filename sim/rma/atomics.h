// The accumulate operations: which are atomic together, their order, and their effect.
#pragma once

#include <optional>

#include "sim/core/access.h"

namespace rmacheck::sim {

// Rule 19; MPI 4.1, "Atomicity".
inline bool AreAtomicTogether(Reduction earlier, const AccessKind& later) {
  const bool one_only_reads = earlier == Reduction::kNoOp || later.reduction == Reduction::kNoOp;
  return earlier == later.reduction || later.Has(trait::kAnyOperator) ||
         (one_only_reads && !later.Has(trait::kSameOpOnly));
}

// Whether two operations of one origin take effect on their common bytes in the order of issue
// (rule 20; MPI 4.1, "Ordering"). One that fetches reads before it writes.
inline bool AreAppliedInOrder(Op first, const AccessKind& earlier, Op second,
                              const AccessKind& later) {
  if (!IsAtomic(first) || !IsAtomic(second) || earlier.object != later.object) return false;
  const auto keeps = [&](bool first_does, bool second_does, std::uint16_t pair) {
    return first_does && second_does && later.Has(pair);
  };
  const bool read_first = keeps(Fetches(first), Fetches(second), trait::kReadAfterRead) ||
                          keeps(Fetches(first), later.writes, trait::kWriteAfterRead);
  if (!earlier.writes) return read_first;
  if (keeps(true, Fetches(second), trait::kReadAfterWrite)) return true;
  // Where neither can come in the middle of the other, any ordered pair of halves orders both.
  const bool indivisible = AreAtomicTogether(earlier.reduction, later);
  return (indivisible && read_first) ||
         keeps(indivisible || !Fetches(second), later.writes, trait::kWriteAfterWrite);
}

// What an operation leaves in its target, or nothing if it leaves it alone (MPI 4.1, "Accumulate
// Functions"). Values are in the caller's own form: matches() compares the target with the
// comparand, and reduce() combines it with the operand.
template <typename Value, typename Matches, typename Reduce>
std::optional<Value> Update(Op op, Reduction reduction, const Value& operand,
                            const Matches& matches, const Reduce& reduce) {
  if (op == Op::kCompareAndSwap) return matches() ? std::optional<Value>(operand) : std::nullopt;
  if (op == Op::kGet || reduction == Reduction::kNoOp) return std::nullopt;
  return std::optional<Value>(
      std::in_place, IsAtomic(op) && reduction != Reduction::kReplace ? reduce() : operand);
}

}  // namespace rmacheck::sim
