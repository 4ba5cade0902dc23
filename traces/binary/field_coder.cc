#include "traces/binary/field_coder.h"

#include <bit>

namespace rmacheck::binary {
namespace {

// The loops below are unrolled, so that a field that has not changed costs a load and a branch.
template <FieldSet kUsed>
[[gnu::always_inline]] inline bool AllSame(const Event& event, const FieldValues& call) {
#pragma GCC unroll kFieldCount
  for (int position = 0; position < kFieldCount; ++position) {
    if ((kUsed >> position & 1) && event.*kFields[position] != call[position]) return false;
  }
  return true;
}

template <FieldSet kUsed>
[[gnu::noinline]] FieldSet Compare(const Event& event, const FieldValues& call) {
  FieldSet changed = 0;
#pragma GCC unroll kFieldCount
  for (int position = 0; position < kFieldCount; ++position) {
    if ((kUsed >> position & 1) == 0) continue;
    changed |= FieldSet{event.*kFields[position] != call[position]} << position;
  }
  return changed;
}

template <FieldSet kUsed>
[[gnu::noinline]] Cursor WriteAnyCall(Cursor out, const Event& event, FieldValues& call,
                                      std::int64_t& clock) {
  return WriteChanges(out, event, Compare<kUsed>(event, call), call, clock);
}

template <FieldSet kUsed>
Cursor WriteCall(Cursor out, const Event& event, FieldValues& call, std::int64_t& clock) {
  if (!AllSame<kUsed & ~kFrequent>(event, call)) [[unlikely]] {
    return WriteAnyCall<kUsed>(out, event, call, clock);
  }
  return WriteFrequent<kUsed>(out, event, call, clock);
}

constexpr auto kCoders = []<int... kOps>(std::integer_sequence<int, kOps...>) {
  return std::array{FieldCoder{Compare<kFieldsByOp[kOps]>, WriteCall<kFieldsByOp[kOps]>}...};
}
(std::make_integer_sequence<int, kOpCount>());

}  // namespace

FieldCoder CoderOf(Op op) { return kCoders[static_cast<int>(op)]; }

Cursor WriteChanges(Cursor out, const Event& event, FieldSet changed, FieldValues& last,
                    std::int64_t& clock) {
  out.Varint(event.details ? changed | kDetailsBit : changed);
  for (; changed != 0; changed &= changed - 1) {
    WriteField(out, event, std::countr_zero(changed), last, clock);
  }
  return out;
}

}  // namespace rmacheck::binary
