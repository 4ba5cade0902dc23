// How a few bytes of a program's memory become Event::value, on a machine of either byte order.
#pragma once

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>

#include "traces/event.h"

namespace rmacheck {

// As they lie in memory, followed by zeros.
using ValueBytes = std::array<char, kMaxValueBytes>;

inline std::int64_t ToValue(const ValueBytes& bytes) {
  return static_cast<std::int64_t>(le64toh(std::bit_cast<std::uint64_t>(bytes)));
}

inline ValueBytes ToBytes(std::int64_t value) {
  return std::bit_cast<ValueBytes>(htole64(static_cast<std::uint64_t>(value)));
}

}  // namespace rmacheck
