// Which datatypes go together, and with which operations (rule 4; MPI 4.1, "Type Matching Rules").
#pragma once

#include <cstdint>

#include "sim/core/observer.h"
#include "traces/layout/datatype.h"

namespace rmacheck::sim {

struct Step;

struct TypedBuffer {
  const CallInstance& place;
  const Datatype& type;
  std::int64_t count;
};

// Whether two basic types give every pattern of bits the same value, as `long` and `int64_t` do.
bool HaveSameValues(Handle a, Handle b);
// Whether data that is moved between them can keep its meaning: the above, or one is raw bytes.
bool KeepsValues(Handle a, Handle b);

// Data moves from `from` to `to` within the current one-sided call.
void CheckTransferSignature(Step& step, const TypedBuffer& from, const TypedBuffer& to);
void CheckMessageSignature(Observer& observer, const TypedBuffer& sent,
                           const TypedBuffer& received);
// The current accumulate-class call's operator must be defined on the target's type.
void CheckAtomicType(Step& step, const Datatype& target);

}  // namespace rmacheck::sim
