#include "mpilib/core/arithmetic.h"

#include <algorithm>
#include <complex>
#include <cstring>

#include "sim/rma/reduction.h"

namespace rmacheck::mpilib {

namespace {

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif

template <typename T, typename Combine>
void CombineEach(std::string_view operand, std::span<char> target, const Combine& combine) {
  for (std::size_t offset = 0; offset + sizeof(T) <= operand.size(); offset += sizeof(T)) {
    T a, b;
    std::memcpy(&a, &operand[offset], sizeof a);
    std::memcpy(&b, &target[offset], sizeof b);
    b = combine(a, b);
    std::memcpy(&target[offset], &b, sizeof b);
  }
}

template <typename T>
void ReduceReal(Reduction reduction, std::string_view operand, std::span<char> target) {
  CombineEach<T>(operand, target,
                 [&](T a, T b) { return sim::Arithmetic(reduction, a, b).value_or(b); });
}

template <typename T>
void ReduceComplex(Reduction reduction, std::string_view operand, std::span<char> target) {
  struct Complex {
    T real, imaginary;
  };
  CombineEach<Complex>(operand, target, [&](Complex a, Complex b) -> Complex {
    if (reduction == Reduction::kSum) return {a.real + b.real, a.imaginary + b.imaginary};
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  });
}

// MPI 4.1, "MINLOC and MAXLOC".
template <typename Value, typename Index = int>
void ReducePair(Reduction reduction, std::string_view operand, std::span<char> target) {
  struct [[gnu::packed]] Pair {
    Value value;
    Index index;
  };
  CombineEach<Pair>(operand, target, [&](Pair a, Pair b) {
    if (a.value == b.value) return a.index < b.index ? a : b;
    return (a.value > b.value) == (reduction == Reduction::kMaxloc) ? a : b;
  });
}

using Reducer = void (*)(Reduction, std::string_view, std::span<char>);

// Long arrays are mostly summed, and this loop can be vectorised.
template <typename T>
void Sum(Reduction /*reduction*/, std::string_view operand, std::span<char> target) {
  CombineEach<T>(operand, target,
                 [](T a, T b) { return sim::Arithmetic(Reduction::kSum, a, b).value_or(b); });
}

Reducer SummerOf(const BasicType& type) {
  if (type.size != 4 && type.size != 8) return nullptr;
  if (type.type_class == TypeClass::kFloating) return type.size == 4 ? Sum<float> : Sum<double>;
  if (type.type_class != TypeClass::kSigned && type.type_class != TypeClass::kUnsigned)
    return nullptr;
  return type.size == 4 ? Sum<std::uint32_t> : Sum<std::uint64_t>;
}

// Null for the types whose values fit into an event, on which sim/ computes.
Reducer WideReducerOf(const BasicType& type) {
  constexpr std::pair<std::string_view, Reducer> kReducers[] = {
      {"real16", ReduceReal<Quad>},        {"long_double", ReduceReal<long double>},
      {"complex32", ReduceComplex<Quad>},  {"2int", ReducePair<int>},
      {"2integer", ReducePair<int>},       {"short_int", ReducePair<short>},
      {"long_int", ReducePair<long>},      {"float_int", ReducePair<float>},
      {"double_int", ReducePair<double>},  {"long_double_int", ReducePair<long double>},
      {"2real", ReducePair<float, float>}, {"2double_precision", ReducePair<double, double>}};
  if (type.size <= kMaxValueBytes && type.type_class != TypeClass::kPair &&
      type.type_class != TypeClass::kComplex)
    return nullptr;
  for (const auto& [name, reducer] : kReducers) {
    if (name == type.name) return reducer;
  }
  return type.size == 8    ? ReduceComplex<float>
         : type.size == 16 ? ReduceComplex<double>
                           : ReduceComplex<long double>;
}

}  // namespace

bool CanReduce(Reduction reduction, Handle basic_type) {
  if (reduction == Reduction::kReplace || reduction == Reduction::kNoOp) return true;
  return IsBasicType(basic_type) &&
         (sim::IsDefinedOn(reduction, BasicTypeOf(basic_type).type_class) ||
          sim::SupportFor(reduction, BasicTypeOf(basic_type)) != sim::Support::kLacking);
}

void Reduce(Reduction reduction, Handle basic_type, std::string_view operand,
            std::span<char> target) {
  operand = operand.substr(0, target.size());
  if (operand.empty()) return;
  // Both real libraries give a character its sign.
  if (BasicTypeOf(basic_type).type_class == TypeClass::kCharacter)
    basic_type = *FindBasicType("signed_char");
  const BasicType& type = BasicTypeOf(basic_type);
  if (const Reducer reducer = WideReducerOf(type)) return reducer(reduction, operand, target);
  if (const Reducer summer = SummerOf(type); summer != nullptr && reduction == Reduction::kSum)
    return summer(reduction, operand, target);
  for (std::size_t offset = 0; offset < operand.size(); offset += kMaxValueBytes) {
    const std::size_t size = std::min<std::size_t>(kMaxValueBytes, operand.size() - offset);
    std::uint64_t a = 0, b = 0;
    std::memcpy(&a, &operand[offset], size);
    std::memcpy(&b, &target[offset], size);
    b = sim::Reduce(reduction, {basic_type, static_cast<std::int64_t>(size)}, b, a).value_or(b);
    std::memcpy(&target[offset], &b, size);
  }
}

}  // namespace rmacheck::mpilib
