// What an OpenSHMEM wait or test asks of a word.
#pragma once

#include <cstdint>

#include "traces/basic_type.h"
#include "traces/event.h"

namespace rmacheck {

struct WaitCondition {
  Handle type = kNullHandle;  // an integer
  std::int64_t flags = 0;     // any of flag::kLess, flag::kEqual and flag::kGreater
  std::int64_t bound = 0;

  // Only as many bytes of the two count as the type has.
  [[nodiscard]] constexpr bool IsMetBy(std::int64_t value) const {
    const BasicType& basic = BasicTypeOf(type);
    // With the sign bit turned over, signed numbers compare as unsigned ones do.
    const std::uint64_t sign = basic.type_class == TypeClass::kSigned ? std::uint64_t{1} << 63 : 0;
    const auto widened = [&](std::int64_t number) {
      return static_cast<std::uint64_t>(number) << (64 - 8 * basic.size) ^ sign;
    };
    const std::uint64_t word = widened(value), limit = widened(bound);
    return (flags & (word < limit   ? flag::kLess
                     : word > limit ? flag::kGreater
                                    : flag::kEqual)) != 0;
  }
};

}  // namespace rmacheck
