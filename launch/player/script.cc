#include "launch/player/script.h"

#include "traces/binary/bytes.h"

namespace rmacheck::player {
namespace {

using binary::ByteReader;
using binary::ByteWriter;

template <typename Item, typename EncodeItem>
void EncodeList(const std::vector<Item>& items, ByteWriter& out, const EncodeItem& encode) {
  out.Varint(items.size());
  for (const Item& item : items) encode(item, out);
}

template <typename Item>
std::vector<Item> DecodeList(ByteReader& in, Item (*decode)(ByteReader&)) {
  std::vector<Item> items(in.Count());
  for (Item& item : items) item = decode(in);
  return items;
}

std::int64_t Number(ByteReader& in) { return static_cast<std::int64_t>(in.Varint()); }

void EncodeArgument(const Argument& argument, ByteWriter& out) {
  out.Byte(static_cast<std::uint8_t>(argument.kind));
  out.Varint(argument.number);
  out.String(argument.text);
  EncodeList(argument.items, out, EncodeArgument);
}

Argument DecodeArgument(ByteReader& in) {
  return {static_cast<Argument::Kind>(in.Byte()), Number(in), in.String(),
          DecodeList(in, DecodeArgument)};
}

void EncodeStep(const Step& step, ByteWriter& out) {
  out.Varint(step.rank);
  out.Varint(step.event);
  out.String(step.function);
  EncodeList(step.arguments, out, EncodeArgument);
}

Step DecodeStep(ByteReader& in) {
  return {static_cast<std::int32_t>(in.Varint()), Number(in), in.String(),
          DecodeList(in, DecodeArgument)};
}

void EncodeRoutine(const Routine& routine, ByteWriter& out) {
  out.Varint(routine.memory);
  out.Varint(routine.repeats);
  out.Varint(routine.patience_seconds);
  out.Pairs(routine.variables);
  EncodeList(routine.steps, out, EncodeStep);
}

Routine DecodeRoutine(ByteReader& in) {
  return {Number(in), Number(in), Number(in), in.Pairs(), DecodeList(in, DecodeStep)};
}

}  // namespace

std::string Encode(const Script& script) {
  ByteWriter out;
  out.Pairs(script.environment);
  out.String(script.library);
  out.String(script.prefix);
  out.Varint(script.milliseconds);
  EncodeList(script.routines, out, EncodeRoutine);
  return std::move(out.bytes);
}

Script DecodeScript(std::string_view bytes) {
  ByteReader in(bytes);
  return {in.Pairs(), in.String(), in.String(), Number(in), DecodeList(in, DecodeRoutine)};
}

}  // namespace rmacheck::player
