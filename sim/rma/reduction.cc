#include "sim/rma/reduction.h"

#include <algorithm>
#include <bit>

namespace rmacheck::sim {
namespace {

template <typename Float, typename Bits>
std::optional<std::uint64_t> ReduceFloat(Reduction reduction, std::uint64_t a, std::uint64_t b) {
  const std::optional<Float> result =
      Arithmetic(reduction, std::bit_cast<Float>(static_cast<Bits>(a)),
                 std::bit_cast<Float>(static_cast<Bits>(b)));
  if (!result) return std::nullopt;
  return std::bit_cast<Bits>(*result);
}

std::optional<std::uint64_t> ReduceElement(Reduction reduction, const BasicType& type,
                                           std::uint64_t a, std::uint64_t b) {
  if (type.type_class == TypeClass::kFloating) {
    return type.size == sizeof(float) ? ReduceFloat<float, std::uint32_t>(reduction, a, b)
                                      : ReduceFloat<double, std::uint64_t>(reduction, a, b);
  }
  if (type.type_class == TypeClass::kComplex || type.type_class == TypeClass::kPair) {
    return std::nullopt;
  }
  // Flipping the sign bit makes unsigned comparison right for signed numbers.
  const std::uint64_t sign =
      type.type_class == TypeClass::kSigned ? std::uint64_t{1} << (8 * type.size - 1) : 0;
  switch (reduction) {
    case Reduction::kMax:
      return std::max(a ^ sign, b ^ sign) ^ sign;
    case Reduction::kMin:
      return std::min(a ^ sign, b ^ sign) ^ sign;
    case Reduction::kLand:
      return a != 0 && b != 0 ? 1 : 0;
    case Reduction::kLor:
      return a != 0 || b != 0 ? 1 : 0;
    case Reduction::kLxor:
      return (a != 0) != (b != 0) ? 1 : 0;
    case Reduction::kBand:
      return a & b;
    case Reduction::kBor:
      return a | b;
    case Reduction::kBxor:
      return a ^ b;
    default:
      return Arithmetic(reduction, a, b);
  }
}

}  // namespace

std::string_view Name(Reduction reduction) {
  switch (reduction) {
    case Reduction::kNone:
      return "a null operator";
    case Reduction::kSum:
      return "MPI_SUM";
    case Reduction::kProd:
      return "MPI_PROD";
    case Reduction::kMax:
      return "MPI_MAX";
    case Reduction::kMin:
      return "MPI_MIN";
    case Reduction::kLand:
      return "MPI_LAND";
    case Reduction::kLor:
      return "MPI_LOR";
    case Reduction::kLxor:
      return "MPI_LXOR";
    case Reduction::kBand:
      return "MPI_BAND";
    case Reduction::kBor:
      return "MPI_BOR";
    case Reduction::kBxor:
      return "MPI_BXOR";
    case Reduction::kMaxloc:
      return "MPI_MAXLOC";
    case Reduction::kMinloc:
      return "MPI_MINLOC";
    case Reduction::kReplace:
      return "MPI_REPLACE";
    case Reduction::kNoOp:
      return "MPI_NO_OP";
    case Reduction::kUser:
      return "a user-defined operator";
  }
  return {};
}

bool IsDefinedOn(Reduction reduction, TypeClass type_class) {
  const bool integer = type_class == TypeClass::kSigned || type_class == TypeClass::kUnsigned;
  switch (reduction) {
    case Reduction::kSum:
    case Reduction::kProd:
      return integer || type_class == TypeClass::kFloating || type_class == TypeClass::kComplex;
    case Reduction::kMax:
    case Reduction::kMin:
      return integer || type_class == TypeClass::kFloating;
    case Reduction::kLand:
    case Reduction::kLor:
    case Reduction::kLxor:
      return integer || type_class == TypeClass::kLogical;
    case Reduction::kBand:
    case Reduction::kBor:
    case Reduction::kBxor:
      return integer || type_class == TypeClass::kByte;
    case Reduction::kMaxloc:
    case Reduction::kMinloc:
      return type_class == TypeClass::kPair;
    case Reduction::kReplace:
    case Reduction::kNoOp:
    case Reduction::kUser:
      return true;
    case Reduction::kNone:
      return false;
  }
  return false;
}

bool IsExtension(Reduction reduction, const BasicType& type) {
  return IsLogical(reduction) && (type.name.starts_with("integer") || type.name == "aint" ||
                                  type.name == "offset" || type.name == "count");
}

Support SupportFor(Reduction reduction, const BasicType& type) {
  if (IsExtension(reduction, type))
    return type.name == "integer" ? Support::kLacking : Support::kCommon;
  if (IsDefinedOn(reduction, type.type_class)) return Support::kStandard;
  const bool as_integer = type.type_class == TypeClass::kCharacter && type.size == 1 &&
                          IsDefinedOn(reduction, TypeClass::kSigned);
  return as_integer ? Support::kCommon : Support::kLacking;
}

bool CanCompareAndSwap(TypeClass type_class) {
  return type_class == TypeClass::kSigned || type_class == TypeClass::kUnsigned ||
         type_class == TypeClass::kLogical || type_class == TypeClass::kByte;
}

std::optional<std::uint64_t> Reduce(Reduction reduction, const Elements& elements,
                                    std::uint64_t target, std::uint64_t operand) {
  if (reduction == Reduction::kReplace) return operand;
  if (reduction == Reduction::kNoOp) return target;
  if (!IsBasicType(elements.type)) return std::nullopt;
  const BasicType& type = BasicTypeOf(elements.type);
  if (elements.size % type.size != 0) return std::nullopt;
  const auto in_order = [&](std::uint64_t value) {
    return elements.big_endian ? __builtin_bswap64(value) >> (64 - 8 * type.size)
                               : LowBytes(value, type.size);
  };
  std::uint64_t result = 0;
  for (std::int64_t shift = 0; shift < 8 * elements.size; shift += 8 * type.size) {
    const auto element =
        ReduceElement(reduction, type, in_order(target >> shift), in_order(operand >> shift));
    if (!element) return std::nullopt;
    result |= in_order(*element) << shift;
  }
  return result;
}

}  // namespace rmacheck::sim
