#include "traces/binary/reading/decoder.h"

#include <bit>

#include "traces/binary/details_codec.h"

namespace rmacheck::binary {

void Decoder::Refuse(const char* cause) { throw Damage(cause); }

void Decoder::Start(std::string_view payload) {
  in_ = ByteReader(payload);
  clock_ = 0;
  contexts_.clear();
}

void Decoder::AddContext() {
  const int op = in_.Byte();
  const int form = in_.Byte();
  const std::uint64_t site = in_.Varint();
  if (op >= kOpCount || form >= kFormCount || !HasForm(Op(op), Form(form))) {
    Refuse("a call is of an unknown kind");
  }
  if (site >= sites_.size()) Refuse("a call is from an unknown site");
  if (contexts_.size() == kMaxContexts) Refuse("a chunk has too many contexts");
  contexts_.push_back(
      {.call = {.op = Op(op), .form = Form(form), .rank = rank_, .site = sites_[site]},
       .fields = kFieldsByOp[op] | kDetailsBit});
  FillImpliedFields(contexts_.back().call);
}

template <bool kIsCall>
void Decoder::ReadChanges(Context& context, Event& event) {
  ByteReader in = in_;  // a copy that stays in registers
  const std::uint64_t mask = in.Varint();
  if ((mask & ~std::uint64_t{context.fields}) != 0) Refuse("a call has an unknown argument");
  FieldSet changed = mask & ~kDetailsBit;
  ReadFrequent(context, kIsCall ? changed & kFrequent : 0, in, event);
  if (kIsCall) changed &= ~kFrequent;
  for (; changed != 0; changed &= changed - 1) {
    const int position = std::countr_zero(changed);
    const Field field = kFields[position];
    std::int64_t& last = kIsCall ? context.call.*field : context.revision[position];
    const std::uint64_t difference = in.Varint();
    event.*field = last =
        kTimeFields >> position & 1 ? Time(difference) : AddDifference(last, difference);
  }
  in_ = in;
  CheckFlags(event);
  if (static_cast<std::uint64_t>(event.reduction) > static_cast<std::uint64_t>(Reduction::kUser)) {
    Refuse("a call has an unknown reduction");
  }
  FillImpliedFields(event);
  if (kIsCall) FillImpliedFields(context.call);
  if (mask & kDetailsBit) [[unlikely]] {
    Details details = DecodeDetails(in_);
    if (details != Details{}) event.details = std::make_shared<const Details>(std::move(details));
  }
}

Record Decoder::NextOfAnyKind(Event& event) {
  while (!in_.empty()) {
    const std::uint64_t tag = in_.Varint();
    const auto kind = static_cast<RecordKind>(tag % (1 << kKindBits));
    const std::uint64_t number = tag >> kKindBits;
    if (kind == RecordKind::kSpecial) {
      if (number == kReturnTime) {
        event.returned = Time(in_.Varint());
        return {Record::Kind::kReturnTime};
      }
      if (number != kNewContext) Refuse("a record is of an unknown kind");
      AddContext();
      continue;
    }
    if (number >= contexts_.size()) Refuse("a record has an unknown context");
    if (kind == RecordKind::kRevision) {
      const std::uint64_t distance = in_.Varint();
      ReadChanges<false>(contexts_[number], event);
      return {distance == 0 ? Record::Kind::kReturn : Record::Kind::kAmendment, distance};
    }
    ReadChanges<true>(contexts_[number], event);
    return CallRecord(kind);
  }
  return {};
}

}  // namespace rmacheck::binary
