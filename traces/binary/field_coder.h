// Writes the fields in which an event differs from an earlier one, with code made for its
// operation.
#pragma once

#include <cstdint>
#include <utility>

#include "traces/binary/record.h"
#include "traces/binary/tail.h"

namespace rmacheck::binary {

// A time is stored against `clock`, the last one in the chunk that was not zero.
inline std::uint64_t TimeDifference(std::int64_t time, std::int64_t& clock) {
  const std::uint64_t difference = Difference(time, clock);
  if (time != 0) clock = time;
  return difference;
}

[[gnu::always_inline]] inline void WriteField(Cursor& out, const Event& event, int position,
                                              FieldValues& last, std::int64_t& clock) {
  const std::int64_t value = event.*kFields[position];
  const std::int64_t base = std::exchange(last[position], value);
  out.Varint(kTimeFields >> position & 1 ? TimeDifference(value, clock) : Difference(value, base));
}

// As WriteChanges, for an event that differs from `call` only in frequent fields among `kUsed`.
template <FieldSet kUsed>
[[gnu::always_inline]] inline Cursor WriteFrequent(Cursor out, const Event& event,
                                                   FieldValues& call, std::int64_t& clock) {
  // The mask is known to take one byte, so it can be filled in afterwards.
  char* const mask_place = out.next++;
  std::uint8_t mask = 0;
#pragma GCC unroll kFrequentFields
  for (int position = 0; position < kFrequentFields; ++position) {
    if ((kUsed >> position & 1) == 0 || event.*kFields[position] == call[position]) continue;
    mask |= 1 << position;
    WriteField(out, event, position, call, clock);
  }
  *mask_place = static_cast<char>(mask);
  out.sum += mask;
  return out;
}

struct FieldCoder {
  FieldSet (*compare)(const Event& event, const FieldValues& call);
  // Does what WriteChanges does for the fields that differ from `call`. The event has no details.
  Cursor (*write_call)(Cursor out, const Event& event, FieldValues& call, std::int64_t& clock);
};

FieldCoder CoderOf(Op op);

// Writes the mask, then each changed field's difference from its `last` value, which it updates.
Cursor WriteChanges(Cursor out, const Event& event, FieldSet changed, FieldValues& last,
                    std::int64_t& clock);

}  // namespace rmacheck::binary
