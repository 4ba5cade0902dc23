// The layouts of MPI's predefined datatypes on 64-bit Linux.
#include <algorithm>
#include <string_view>
#include <vector>

#include "traces/basic_type.h"
#include "traces/layout/datatype.h"
#include "traces/layout/signature.h"

namespace rmacheck {
namespace {

// The types of MPI_MINLOC and MPI_MAXLOC, which are laid out as a C struct of two members.
struct Pair {
  std::string_view name;
  std::string_view value;
  std::string_view index;
};

constexpr Pair kPairs[] = {
    {"2int", "int", "int"},
    {"short_int", "short", "int"},
    {"long_int", "long", "int"},
    {"float_int", "float", "int"},
    {"double_int", "double", "int"},
    {"long_double_int", "long_double", "int"},
    {"2integer", "integer", "integer"},
    {"2real", "real", "real"},
    {"2double_precision", "double_precision", "double_precision"},
};

Datatype Scalar(Handle handle) {
  const BasicType& type = BasicTypeOf(handle);
  return {.bytes = ByteSet(0, type.size),
          .size = type.size,
          .extent = type.size,
          .basic = handle,
          .signature = std::make_shared<Signature>(Signature{.basic = handle, .size = type.size}),
          .alignment = type.type_class == TypeClass::kComplex ? type.size / 2 : type.size};
}

Datatype PairOf(Handle handle, const Datatype& value, const Datatype& index) {
  const std::int64_t alignment = std::max(value.alignment, index.alignment);
  const ByteSet members[] = {value.bytes, index.bytes.Shifted(alignment)};
  SignatureBuilder signature;
  signature.Append(value.signature, value.size);
  signature.Append(index.signature, index.size);
  return {.bytes = ByteSet::Concatenate(members),
          .size = value.size + index.size,
          .extent = 2 * alignment,
          .basic = handle,
          .signature = signature.Build(),
          .alignment = alignment};
}

std::vector<Datatype> AllPredefined() {
  std::vector<Datatype> types;
  for (Handle handle = kFirstBasicType; IsBasicType(handle); ++handle) {
    types.push_back(Scalar(handle));
  }
  const auto named = [&](std::string_view name) -> Datatype& {
    return types[FindBasicType(name).value() - kFirstBasicType];
  };
  for (const Pair& pair : kPairs) {
    named(pair.name) = PairOf(named(pair.name).basic, named(pair.value), named(pair.index));
  }
  return types;
}

}  // namespace

std::pair<Handle, Handle> MembersOfPair(Handle pair) {
  const Pair& found = *std::ranges::find(kPairs, BasicTypeOf(pair).name, &Pair::name);
  return {FindBasicType(found.value).value(), FindBasicType(found.index).value()};
}

const Datatype& PredefinedDatatype(Handle handle) {
  static const std::vector<Datatype> kTypes = AllPredefined();
  return kTypes[handle - kFirstBasicType];
}

}  // namespace rmacheck
