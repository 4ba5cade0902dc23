// MPI's reduction operators.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "traces/basic_type.h"
#include "traces/event.h"

namespace rmacheck::sim {

std::string_view Name(Reduction reduction);

constexpr bool IsLogical(Reduction reduction) {
  return reduction == Reduction::kLand || reduction == Reduction::kLor ||
         reduction == Reduction::kLxor;
}

// MPI 4.1, "Predefined Reduction Operations" and "Compare and Swap".
bool IsDefinedOn(Reduction reduction, TypeClass type_class);
// A logical operator on a Fortran or multi-language integer, which only some libraries allow.
bool IsExtension(Reduction reduction, const BasicType& type);
bool CanCompareAndSwap(TypeClass type_class);

enum class Support : std::uint8_t {
  kStandard,
  kCommon,  // not by the standard, but by MPICH and Open MPI alike
  kLacking,
};
Support SupportFor(Reduction reduction, const BasicType& type);

// Nothing for the other operators.
template <typename Number>
std::optional<Number> Arithmetic(Reduction reduction, Number a, Number b) {
  switch (reduction) {
    case Reduction::kSum:
      return a + b;
    case Reduction::kProd:
      return a * b;
    case Reduction::kMax:
      return std::max(a, b);
    case Reduction::kMin:
      return std::min(a, b);
    default:
      return std::nullopt;
  }
}

// `size` bytes of elements of one basic type, packed as in Event::value.
struct Elements {
  Handle type = kNullHandle;
  std::int64_t size = 0;
  bool big_endian = false;
};

// What the target holds after an accumulate. Nothing for the types that it does not compute on.
std::optional<std::uint64_t> Reduce(Reduction reduction, const Elements& elements,
                                    std::uint64_t target, std::uint64_t operand);

// The lowest `size` bytes.
constexpr std::uint64_t LowBytes(std::uint64_t value, std::int64_t size) {
  return size >= 8 ? value : value & ((std::uint64_t{1} << (8 * size)) - 1);
}

}  // namespace rmacheck::sim
