// Accumulate operators on arrays of any basic type, in this machine's representation.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "traces/event.h"

namespace rmacheck::sim {

// Applies `operand` to `target`, which are whole elements and equally long. False where the result
// is not one value that this machine can compute, as with a NaN or a quadruple-precision number.
bool Combine(Reduction reduction, Handle type, std::string& target, std::string_view operand);

// Whether one element may come out as `actual`, if combining `terms` in their order gives
// `computed`. Floating-point operators may be applied in any order.
bool MayResultIn(Reduction reduction, Handle type, std::span<const std::string_view> terms,
                 std::string_view computed, std::string_view actual);

// A long double has bytes that are no part of its value. `position` counts from the start of an
// array.
bool HasPadding(Handle type);
bool IsPadding(Handle type, std::int64_t position);

// Whether every order of the terms gives the same bytes.
bool IsExact(Reduction reduction, Handle type);

}  // namespace rmacheck::sim
