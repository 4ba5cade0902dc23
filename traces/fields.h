// The numeric fields of an Event, by number, so that formats can treat them alike.
#pragma once

#include <cstdint>

#include "traces/event.h"

namespace rmacheck {

using Field = std::int64_t Event::*;

// Stored traces hold these positions. The first kFrequentFields change most often, and share one
// byte of a record's mask.
// clang-format off
inline constexpr Field kFields[] = {
    &Event::entered, &Event::offset, &Event::address, &Event::peer, &Event::value, &Event::flags,
    &Event::fetched,
    &Event::returned, &Event::object, &Event::created, &Event::result_address, &Event::count,
    &Event::size, &Event::compare,
    &Event::tag, &Event::source, &Event::source_tag, &Event::matched_source, &Event::matched_tag,
    &Event::result_count, &Event::target_count,
    &Event::type, &Event::result_type, &Event::target_type, &Event::compare_address,
    &Event::reduction, &Event::unit, &Event::request,
};
// clang-format on
inline constexpr int kFieldCount = std::size(kFields);
inline constexpr int kFrequentFields = 7;

// One bit for each position in kFields.
using FieldSet = std::uint32_t;

constexpr FieldSet BitOf(Field field) {
  for (int position = 0; position < kFieldCount; ++position) {
    if (kFields[position] == field) return FieldSet{1} << position;
  }
  return 0;
}

// MPI_Fetch_and_op and MPI_Compare_and_swap name one type, and act on one element of it. No format
// stores what follows from that.
inline void FillImpliedFields(Event& event) {
  if (!HasOneElement(event.op)) return;
  event.count = event.target_count = event.result_count = 1;
  event.target_type = event.result_type = event.type;
}

}  // namespace rmacheck
