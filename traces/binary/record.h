// The records in a chunk of events: what the encoder and the decoder agree on.
//
// A context is an operation, form and site, with the last call made there. A record holds only the
// fields that differ from that call. Contexts last for one chunk, so chunks decode independently.
#pragma once

#include <array>
#include <cstdint>

#include "traces/fields.h"
#include "traces/schema.h"

namespace rmacheck::binary {

// A record begins with a varint: the context's number, then two bits of RecordKind.
inline constexpr int kKindBits = 2;
enum class RecordKind : std::uint8_t {
  kCall,
  kPromisedCall,  // an amendment may follow
  kRevision,      // at distance 0 the latest call's return; at distance d the d-th last's amendment
  kSpecial,       // in place of a context there is one of the numbers below
};
inline constexpr std::uint64_t kNewContext = 0;
inline constexpr std::uint64_t kReturnTime =
    1;  // the latest call returned, and only the time is new

constexpr std::uint64_t RecordTag(RecordKind kind, std::uint64_t context) {
  return context << kKindBits | static_cast<std::uint64_t>(kind);
}

inline constexpr std::size_t kMaxContexts = 1024;

// Readers hold back this many calls for their amendments, and look ahead for those further off.
inline constexpr std::uint64_t kNearDistance = 16;

// In a record's mask, beside the fields: Details follow.
inline constexpr FieldSet kDetailsBit = FieldSet{1} << kFieldCount;
// The fields of its first byte.
inline constexpr FieldSet kFrequent = (1 << kFrequentFields) - 1;
// Times differ from the last time in the chunk, whatever its context.
inline constexpr FieldSet kTimeFields = BitOf(&Event::entered) | BitOf(&Event::returned);

// A new context, then a tag, a distance, a mask and every field, each as the longest varint.
inline constexpr std::size_t kMaxRecordSize = (4 + 3 + kFieldCount) * 10;

using FieldValues = std::array<std::int64_t, kFieldCount>;

inline constexpr auto kFieldsByOp = [] {
  std::array<FieldSet, kOpCount> fields{};
  for (int op = 0; op < kOpCount; ++op) fields[op] = FieldsOf(static_cast<Op>(op));
  return fields;
}();

}  // namespace rmacheck::binary
