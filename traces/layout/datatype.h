// What an MPI datatype selects, and the sequence of basic types that it stands for.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "traces/event.h"
#include "traces/layout/byte_set.h"

namespace rmacheck {

struct Signature;

struct Datatype {
  ByteSet bytes;  // of one element at address 0
  std::int64_t size = 0;
  std::int64_t lower_bound = 0;
  std::int64_t extent = 0;
  // The one predefined type that it is built from; kNullHandle if there are several, or none.
  Handle basic = kNullHandle;
  std::shared_ptr<const Signature> signature;  // repeats to fill `size`
  // What decides the extent of a struct that has this type as a member.
  std::int64_t alignment = 1;
  bool explicit_bounds = false;

  // The bytes of `count` elements at `address`. Throws std::overflow_error.
  [[nodiscard]] ByteSet Select(std::int64_t address, std::int64_t count) const;
};

// `handle` must satisfy IsBasicType.
const Datatype& PredefinedDatatype(Handle handle);

// The types of the value and the index of one of TypeClass::kPair.
std::pair<Handle, Handle> MembersOfPair(Handle pair);

// The type that an event of Family::kDatatype builds. Throws std::invalid_argument, with the cause,
// for arguments that MPI forbids, and std::overflow_error.
Datatype BuildDatatype(const Event& constructor,
                       const std::function<const Datatype&(Handle)>& find);

struct SignatureDifference {
  Handle sent;      // the first basic type that differs
  Handle received;  // kNullHandle where the receiving side is too short
};

// Nothing if what is sent is a prefix of what is received, as MPI requires. MPI_PACKED matches
// anything that is long enough.
std::optional<SignatureDifference> CompareSignatures(const Datatype& sent, std::int64_t sent_count,
                                                     const Datatype& received,
                                                     std::int64_t received_count);

}  // namespace rmacheck
