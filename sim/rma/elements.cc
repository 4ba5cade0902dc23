#include "sim/rma/elements.h"

#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <optional>

#include "sim/rma/reduction.h"

namespace rmacheck::sim {
namespace {

using Real = long double;
using Complex = std::complex<Real>;

constexpr bool kHasExtended = std::numeric_limits<Real>::digits == 64 && sizeof(Real) == 16;
constexpr std::size_t kExtendedBytes = 10;

template <typename Number>
Number Load(std::string_view bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

// Nothing for a number that is not finite. The x87 format shows its leading bit, which tells most
// numbers of other 16-byte formats from it.
std::optional<Real> LoadReal(std::string_view bytes) {
  Real number = std::numeric_limits<Real>::quiet_NaN();
  if (bytes.size() == sizeof(float)) number = Load<float>(bytes);
  if (bytes.size() == sizeof(double)) number = Load<double>(bytes);
  if (kHasExtended && bytes.size() == sizeof(Real)) number = Load<Real>(bytes);
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

void StoreReal(Real number, char* bytes, std::size_t size) {
  const auto single = static_cast<float>(number);
  const auto twice = static_cast<double>(number);
  if (size == sizeof single) std::memcpy(bytes, &single, size);
  if (size == sizeof twice) std::memcpy(bytes, &twice, size);
  if (kHasExtended && size == sizeof number) std::memcpy(bytes, &number, kExtendedBytes);
}

std::size_t PartSize(const BasicType& type) {
  return type.type_class == TypeClass::kComplex ? type.size / 2 : type.size;
}

std::optional<Complex> LoadNumber(const BasicType& type, std::string_view bytes) {
  if (type.name == "real16" || type.name == "complex32") return std::nullopt;
  const std::size_t size = PartSize(type);
  const std::optional<Real> real = LoadReal(bytes.substr(0, size));
  const std::optional<Real> imaginary = size < bytes.size() ? LoadReal(bytes.substr(size)) : 0;
  return real && imaginary ? std::optional(Complex(*real, *imaginary)) : std::nullopt;
}

bool CombineNumbers(Reduction reduction, const BasicType& type, char* target,
                    std::string_view operand) {
  const std::optional<Complex> a = LoadNumber(type, {target, operand.size()});
  const std::optional<Complex> b = LoadNumber(type, operand);
  if (!a || !b) return false;
  Complex result = (a->real() < b->real()) == (reduction == Reduction::kMax) ? *b : *a;
  if (reduction == Reduction::kSum) result = *a + *b;
  if (reduction == Reduction::kProd) result = *a * *b;
  const std::size_t size = PartSize(type);
  StoreReal(result.real(), target, size);
  if (size < operand.size()) StoreReal(result.imag(), target + size, size);
  return LoadNumber(type, {target, operand.size()}).has_value();
}

// A value and its index.
std::optional<std::pair<Real, Real>> LoadPair(const BasicType& type, std::string_view bytes) {
  const bool real_index = type.name == "2real" || type.name == "2double_precision";
  const std::size_t size = real_index ? bytes.size() / 2 : bytes.size() - sizeof(std::int32_t);
  const std::optional<Real> index =
      real_index ? LoadReal(bytes.substr(size)) : Load<std::int32_t>(bytes.substr(size));
  std::optional<Real> value;
  if (type.name == "2int" || type.name == "2integer") {
    value = Load<std::int32_t>(bytes);
  } else if (type.name == "short_int") {
    value = Load<std::int16_t>(bytes);
  } else if (type.name == "long_int") {
    value = Load<std::int64_t>(bytes);
  } else {
    value = LoadReal(bytes.substr(0, size));
  }
  return value && index ? std::optional(std::pair(*value, *index)) : std::nullopt;
}

bool CombinePairs(Reduction reduction, const BasicType& type, char* target,
                  std::string_view operand) {
  const auto a = LoadPair(type, {target, operand.size()});
  const auto b = LoadPair(type, operand);
  if (!a || !b) return false;
  const bool wins = a->first == b->first
                        ? b->second < a->second
                        : (a->first < b->first) == (reduction == Reduction::kMaxloc);
  if (wins) operand.copy(target, operand.size());
  return true;
}

bool CombineIntegers(Reduction reduction, Handle type, char* target, std::string_view operand) {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::memcpy(&a, target, operand.size());
  std::memcpy(&b, operand.data(), operand.size());
  const std::optional<std::uint64_t> result = Reduce(reduction, {type, std::ssize(operand)}, a, b);
  if (result) std::memcpy(target, &*result, operand.size());
  return result && std::endian::native == std::endian::little;
}

bool IsFloating(const BasicType& type) {
  return type.type_class == TypeClass::kFloating || type.type_class == TypeClass::kComplex;
}

template <typename Float>
std::pair<Real, Real> EpsilonAndLeast() {
  return {std::numeric_limits<Float>::epsilon(), std::numeric_limits<Float>::min()};
}

// The most by which two orders of evaluation can differ. Tiny numbers may be flushed to zero.
Real Tolerance(Reduction reduction, const BasicType& type,
               std::span<const std::string_view> terms) {
  const auto [epsilon, least] = PartSize(type) == sizeof(float)    ? EpsilonAndLeast<float>()
                                : PartSize(type) == sizeof(double) ? EpsilonAndLeast<double>()
                                                                   : EpsilonAndLeast<Real>();
  if (reduction != Reduction::kSum && reduction != Reduction::kProd) return least;
  Real sum = 0;
  Real large = 1;
  Real small = 1;
  for (const std::string_view term : terms) {
    const Real magnitude = std::abs(LoadNumber(type, term).value_or(0));
    sum += magnitude;
    (magnitude < 1 ? small : large) *= magnitude;
  }
  const auto count = static_cast<Real>(terms.size());
  // Some order overflows.
  if ((reduction == Reduction::kSum ? sum : large) * least > 1) return HUGE_VALL;
  if (reduction == Reduction::kSum) return count * (epsilon * sum + least);
  return count * large * (4 * epsilon * small + least);
}

}  // namespace

bool Combine(Reduction reduction, Handle type, std::string& target, std::string_view operand) {
  if (!IsBasicType(type)) return false;
  const BasicType& basic = BasicTypeOf(type);
  if (!IsDefinedOn(reduction, basic.type_class) || reduction >= Reduction::kReplace) return false;
  for (std::size_t at = 0; at < target.size(); at += basic.size) {
    const std::string_view element = operand.substr(at, basic.size);
    const bool done = IsFloating(basic) ? CombineNumbers(reduction, basic, &target[at], element)
                      : basic.type_class == TypeClass::kPair
                          ? CombinePairs(reduction, basic, &target[at], element)
                          : CombineIntegers(reduction, type, &target[at], element);
    if (!done) return false;
  }
  return true;
}

bool MayResultIn(Reduction reduction, Handle type, std::span<const std::string_view> terms,
                 std::string_view computed, std::string_view actual) {
  if (computed == actual) return true;
  const BasicType& basic = BasicTypeOf(type);
  if (IsLogical(reduction)) {
    // Compilers disagree on the bits of "true".
    const auto is_true = [](std::string_view bytes) {
      return bytes.find_first_not_of('\0') != std::string_view::npos;
    };
    return is_true(computed) == is_true(actual);
  }
  if (basic.type_class == TypeClass::kPair)
    return LoadPair(basic, computed) == LoadPair(basic, actual);
  if (!IsFloating(basic)) return false;
  const Real tolerance = Tolerance(reduction, basic, terms);
  const std::optional<Complex> a = LoadNumber(basic, computed);
  const std::optional<Complex> b = LoadNumber(basic, actual);
  return !a || std::isinf(tolerance) || (b && std::abs(*a - *b) <= tolerance);
}

bool HasPadding(Handle type) {
  return IsBasicType(type) && BasicTypeOf(type).name.find("long_double") != std::string_view::npos;
}

bool IsPadding(Handle type, std::int64_t position) {
  return HasPadding(type) &&
         static_cast<std::size_t>(position % BasicTypeOf(type).size) % sizeof(Real) >=
             kExtendedBytes;
}

bool IsExact(Reduction reduction, Handle type) {
  const BasicType& basic = BasicTypeOf(type);
  return !IsFloating(basic) && basic.type_class != TypeClass::kPair && !IsLogical(reduction);
}

}  // namespace rmacheck::sim
