#include "sim/calls/signatures.h"

#include <fmt/core.h>

#include <utility>

#include "sim/core/step.h"
#include "sim/rma/reduction.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

std::optional<SignatureDifference> Compare(const TypedBuffer& from, const TypedBuffer& to) {
  if (&from.type == &to.type && from.count <= to.count) return std::nullopt;
  return CompareSignatures(from.type, from.count, to.type, to.count);
}

std::int64_t SizeOf(const TypedBuffer& buffer) { return buffer.type.size * buffer.count; }

std::string Describe(const SignatureDifference& difference, const TypedBuffer& from,
                     const TypedBuffer& to) {
  if (difference.received == kNullHandle || SizeOf(from) > SizeOf(to)) {
    return fmt::format("{} bytes are moved into a buffer of {}", SizeOf(from), SizeOf(to));
  }
  return fmt::format("{} is moved into {}", BasicTypeOf(difference.sent).mpi_name,
                     BasicTypeOf(difference.received).mpi_name);
}

constexpr const char* kAdvice = "describe both sides by the same sequence of basic types";

}  // namespace

bool HaveSameValues(Handle a, Handle b) {
  const BasicType& first = BasicTypeOf(a);
  const BasicType& second = BasicTypeOf(b);
  const auto either = [&](TypeClass type_class) {
    return first.type_class == type_class || second.type_class == type_class;
  };
  // Characters and truth values are small integers, and of neither sign.
  const bool small_integers = (either(TypeClass::kCharacter) || either(TypeClass::kLogical)) &&
                              !either(TypeClass::kFloating) && !either(TypeClass::kComplex);
  return first.size == second.size && (first.type_class == second.type_class || small_integers);
}

bool KeepsValues(Handle a, Handle b) {
  const BasicType* narrow = &BasicTypeOf(a);
  const BasicType* wide = &BasicTypeOf(b);
  if (wide->size < narrow->size) std::swap(narrow, wide);
  const bool raw =
      narrow->type_class == TypeClass::kByte || wide->type_class == TypeClass::kByte ||
      (narrow->size == 1 && wide->size > 1 && narrow->type_class != TypeClass::kLogical);
  const bool as_pairs = narrow->type_class == TypeClass::kFloating &&
                        wide->type_class == TypeClass::kComplex && wide->size == 2 * narrow->size;
  return raw || as_pairs || HaveSameValues(a, b);
}

void CheckTransferSignature(Step& step, const TypedBuffer& from, const TypedBuffer& to) {
  const std::optional<SignatureDifference> difference = Compare(from, to);
  if (!difference) return;
  constexpr Handle kByte = *FindBasicType("byte");
  const bool copies = step.event.op == Op::kPut || step.event.op == Op::kGet;
  const bool survives =
      copies && SizeOf(from) == SizeOf(to) && (from.type.basic == kByte || to.type.basic == kByte);
  step.Report(Kind::kTypeMismatch,
              fmt::format("origin and target of {} do not match: {}", step.place().name(),
                          Describe(*difference, from, to)),
              kAdvice, {}, survives ? Severity::kWarning : Severity::kError);
}

void CheckMessageSignature(Observer& observer, const TypedBuffer& sent,
                           const TypedBuffer& received) {
  const std::optional<SignatureDifference> difference = Compare(sent, received);
  if (!difference) return;
  // A program that means bytes scales one of the counts.
  const bool same_count = SizeOf(sent) != SizeOf(received) && sent.count == received.count;
  const bool harmless = SizeOf(sent) <= SizeOf(received) && !same_count &&
                        KeepsValues(difference->sent, difference->received);
  observer.Found(
      {.kind = Kind::kTypeMismatch,
       .severity = harmless ? Severity::kWarning : Severity::kError,
       .message = "a message does not match its receive: " + Describe(*difference, sent, received),
       .advice = kAdvice,
       .sides = {{sent.place, "sends it"}, {received.place, "receives it"}}});
}

void CheckAtomicType(Step& step, const Datatype& target) {
  const Event& event = step.event;
  const auto reduction = static_cast<Reduction>(event.reduction);
  const auto forbid = [&](const std::string& what, const char* advice,
                          Severity severity = Severity::kError) {
    step.Report(Kind::kTypeMismatch, fmt::format("{} does not allow {}", step.place().name(), what),
                advice, {}, severity);
  };
  if (target.size == 0) return;
  if (!IsBasicType(target.basic)) {
    return forbid("a datatype that mixes basic types", "make one call for each basic type");
  }
  const bool single = HasOneElement(event.op);
  if (single && !IsBasicType(event.type) &&
      !UseObject(step, event.type, HandleKind::kDatatype).predefined) {
    return forbid("a derived datatype", "use a predefined datatype, or MPI_Get_accumulate");
  }
  const BasicType& basic = BasicTypeOf(target.basic);
  const auto severity_of = [](Support support) {
    return support == Support::kCommon ? Severity::kWarning : Severity::kError;
  };
  if (event.op == Op::kCompareAndSwap) {
    if (CanCompareAndSwap(basic.type_class)) return;
    // Libraries compare the types that they can add.
    forbid(std::string(basic.mpi_name), "use an integer, logical or byte type",
           severity_of(SupportFor(Reduction::kSum, basic)));
  } else if (const Support support = SupportFor(reduction, basic); support != Support::kStandard) {
    forbid(fmt::format("{} on {}", Name(reduction), basic.mpi_name),
           "use a datatype that the operator is defined on", severity_of(support));
  }
}

}  // namespace rmacheck::sim
