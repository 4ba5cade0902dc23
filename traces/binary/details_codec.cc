#include "traces/binary/details_codec.h"

namespace rmacheck::binary {
namespace {

// Visits the members in their stored order, which is also the order of their bits in the mask.
template <typename MaybeConstDetails, typename Visitor>
void ForEachMember(MaybeConstDetails& details, Visitor visit) {
  std::uint64_t bit = 1;
  const auto visit_all = [&](auto&... members) { ((visit(members, bit), bit <<= 1), ...); };
  visit_all(details.handles, details.group, details.text, details.sends, details.receives,
            details.hints, details.remote_group, details.lengths, details.displacements,
            details.sizes, details.grid, details.data, details.result, details.error,
            details.argument);
}

constexpr std::int64_t Part::*kPartFields[] = {&Part::peer, &Part::address, &Part::count,
                                               &Part::type};

void Encode(const std::string& text, ByteWriter& out) { out.String(text); }
void Decode(std::string& text, ByteReader& in) { text = in.String(); }

void Encode(const StringPairs& pairs, ByteWriter& out) { out.Pairs(pairs); }
void Decode(StringPairs& pairs, ByteReader& in) { pairs = in.Pairs(); }

void Encode(const std::vector<std::int64_t>& values, ByteWriter& out) {
  out.Varint(values.size());
  std::int64_t last = 0;
  for (const std::int64_t value : values) out.Varint(Difference(value, std::exchange(last, value)));
}

void Decode(std::vector<std::int64_t>& values, ByteReader& in) {
  values.resize(in.Count());
  std::int64_t last = 0;
  for (std::int64_t& value : values) value = last = AddDifference(last, in.Varint());
}

void Encode(const std::vector<Part>& parts, ByteWriter& out) {
  out.Varint(parts.size());
  Part last;
  for (const Part& part : parts) {
    for (const auto field : kPartFields) out.Varint(Difference(part.*field, last.*field));
    last = part;
  }
}

void Decode(std::vector<Part>& parts, ByteReader& in) {
  Part part;
  for (std::size_t left = in.Count(); left > 0; --left) {
    for (const auto field : kPartFields) part.*field = AddDifference(part.*field, in.Varint());
    parts.push_back(part);
  }
}

}  // namespace

void EncodeDetails(const Details& details, ByteWriter& out) {
  std::uint64_t mask = 0;
  ForEachMember(details, [&](const auto& member, std::uint64_t bit) {
    if (!member.empty()) mask |= bit;
  });
  out.Varint(mask);
  ForEachMember(details, [&](const auto& member, std::uint64_t bit) {
    if (mask & bit) Encode(member, out);
  });
}

Details DecodeDetails(ByteReader& in) {
  Details details;
  std::uint64_t mask = in.Varint();
  ForEachMember(details, [&](auto& member, std::uint64_t bit) {
    if (mask & bit) Decode(member, in);
    mask &= ~bit;
  });
  if (mask != 0) throw Damage("a call has an unknown argument");
  return details;
}

}  // namespace rmacheck::binary
