#include "mpilib/mpi/datatypes.h"

#include <algorithm>
#include <cfloat>

#include "mpilib/mpi/attributes.h"
#include "recorder/mpi/handles/basic_types.h"

namespace rmacheck::mpilib {

namespace {

Ptr<Type> Predefined(MPI_Datatype raw, std::string_view name, const Datatype& layout) {
  return std::make_shared<Type>(
      Type{.layout = layout, .committed = true, .permanent = raw, .name = name});
}

const Datatype& LayoutOf(std::string_view name) {
  return PredefinedDatatype(FindBasicType(name).value_or(0));
}

}  // namespace

void PredefineTypes(Handles& handles) {
  const auto add = [&](MPI_Datatype raw, std::string_view name, const Datatype& layout) {
    if (raw != MPI_DATATYPE_NULL && raw != MPI_Datatype{})
      handles.Predefine(raw, Predefined(raw, name, layout));
  };
  add(MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT", LayoutOf("long_long"));
  add(MPI_C_COMPLEX, "MPI_C_COMPLEX", LayoutOf("c_float_complex"));
  Handle number = kFirstBasicType;
  for (const MPI_Datatype raw : recorder::BasicTypeHandles()) {
    add(raw, BasicTypeOf(number).mpi_name, PredefinedDatatype(number));
    ++number;
  }
#ifdef MPI_LB
  add(MPI_LB, "MPI_LB", {});
  add(MPI_UB, "MPI_UB", {});
#endif
#ifdef MPI_LOGICAL1
  add(MPI_LOGICAL1, "MPI_LOGICAL1", LayoutOf("c_bool"));
  add(MPI_LOGICAL2, "MPI_LOGICAL2", LayoutOf("int16_t"));
  add(MPI_LOGICAL4, "MPI_LOGICAL4", LayoutOf("logical"));
  add(MPI_LOGICAL8, "MPI_LOGICAL8", LayoutOf("int64_t"));
#endif
}

bool Type::ForEachBasic(Count count, const std::function<bool(Handle, Count)>& visit) const {
  if (count == 0 || layout.size == 0) return true;
  if (types.empty() && BasicTypeOf(layout.basic).type_class != TypeClass::kPair)
    return visit(layout.basic, count);
  if (!types.empty() && combiner != MPI_COMBINER_STRUCT)
    return types[0]->ForEachBasic(count * (layout.size / types[0]->layout.size), visit);
  for (Count repeat = 0; repeat < count; ++repeat) {
    if (types.empty()) {
      const auto [value, index] = MembersOfPair(layout.basic);
      if (!visit(value, 1) || !visit(index, 1)) return false;
    }
    for (std::size_t member = 0; member < types.size(); ++member) {
      if (!types[member]->ForEachBasic(integers[member + 1], visit)) return false;
    }
  }
  return true;
}

Count Type::Elements() const {
  if (layout.size == 0) return 0;
  if (types.empty()) return BasicTypeOf(layout.basic).type_class == TypeClass::kPair ? 2 : 1;
  if (combiner != MPI_COMBINER_STRUCT)
    return layout.size / types[0]->layout.size * types[0]->Elements();
  Count elements = 0;
  for (std::size_t member = 0; member < types.size(); ++member)
    elements += integers[member + 1] * types[member]->Elements();
  return elements;
}

MPI_Datatype HandleOf(Call& call, const Ptr<Type>& type) {
  return type->permanent ? *type->permanent : call.self.handles.Add(type);
}

Buffer::Buffer(Call& call, BufferArguments arguments)
    : rank(call.self.rank),
      address(static_cast<std::int64_t>(ToWord(arguments.address))),
      count(arguments.count),
      raw_type(arguments.type) {
  Require(count >= 0, MPI_ERR_COUNT);
  if (count == 0) return;
  type = call.Find<Type>(arguments.type);
  Require(type->committed, MPI_ERR_TYPE);
  constexpr std::int64_t kLowestAddress = 4096;
  Require(size() == 0 ||
              (!arguments.in_place() && address + type->layout.bytes.begin() >= kLowestAddress),
          MPI_ERR_BUFFER);
}

Buffer Buffer::Skipping(Count blocks) const {
  Buffer next = *this;
  if (type != nullptr) next.address += blocks * count * type->layout.extent;
  return next;
}

Bytes Buffer::Read() const {
  Bytes bytes(size(), '\0');
  if (!bytes.empty()) job->ranks->Read(rank, type->layout.Select(address, count), bytes.data());
  return bytes;
}

void Buffer::Write(std::string_view bytes) const {
  if (!bytes.empty() && size() > 0) {
    const ByteSet all = type->layout.Select(address, count);
    job->ranks->Write(rank, bytes.data(),
                      std::ssize(bytes) < size() ? all.Slice(0, std::ssize(bytes)) : all);
  }
  Require(std::ssize(bytes) <= size(), MPI_ERR_TRUNCATE);
}

namespace {

using Numbers = std::vector<Count>;

Numbers Joined(std::initializer_list<Numbers> parts) {
  Numbers all;
  for (const Numbers& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Numbers Array(Integers values, Count count) {
  Require(count >= 0, MPI_ERR_COUNT);
  Require(count == 0 || !values.is_null());
  return values.First(count);
}

// The constructor's event names the old types by their positions.
Ptr<Type> Build(Call& call, Event constructor, Details details, Type type) {
  constructor.op = call.function.op;
  constructor.details = std::make_shared<const Details>(std::move(details));
  type.layout = BuildDatatype(constructor, [&](Handle position) -> const Datatype& {
    return type.types[position]->layout;
  });
  auto built = std::make_shared<Type>(std::move(type));
  Slot<Type>(call, call.Last<MPI_Datatype*>()).Set(built);
  return built;
}

void Contiguous(Call& call, Count count, const Ptr<Type>& old) {
  Require(count >= 0, MPI_ERR_COUNT);
  Build(call, {.count = count}, {},
        {.combiner = MPI_COMBINER_CONTIGUOUS, .integers = {count}, .types = {old}});
}

void Vector(Call& call, Count count, Count length, Count stride, const Ptr<Type>& old) {
  Require(count >= 0, MPI_ERR_COUNT);
  Type type{.combiner = MPI_COMBINER_HVECTOR, .integers = {count, length}, .types = {old}};
  if (call.function.op == Op::kTypeVector) type.combiner = MPI_COMBINER_VECTOR;
  (call.function.op == Op::kTypeVector ? type.integers : type.addresses).push_back(stride);
  Build(call, {.count = count, .block_length = length, .stride = stride}, {}, std::move(type));
}

void Indexed(Call& call, Count count, Integers lengths, Integers displacements,
             const Ptr<Type>& old) {
  const Details details{.lengths = Array(lengths, count),
                        .displacements = Array(displacements, count)};
  const bool in_bytes = call.function.op == Op::kTypeHindexed;
  Build(
      call, {}, details,
      {.combiner = in_bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED,
       .integers = Joined({{count}, details.lengths, in_bytes ? Numbers() : details.displacements}),
       .addresses = in_bytes ? details.displacements : Numbers(),
       .types = {old}});
}

void IndexedBlock(Call& call, Count count, Count length, Integers displacements,
                  const Ptr<Type>& old) {
  const Details details{.displacements = Array(displacements, count)};
  const bool in_bytes = call.function.op == Op::kTypeHindexedBlock;
  Build(call, {.block_length = length}, details,
        {.combiner = in_bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK,
         .integers = Joined({{count, length}, in_bytes ? Numbers() : details.displacements}),
         .addresses = in_bytes ? details.displacements : Numbers(),
         .types = {old}});
}

void Struct(Call& call, Count count, Integers lengths, Integers displacements,
            const MPI_Datatype* members) {
  Details details{.lengths = Array(lengths, count), .displacements = Array(displacements, count)};
  Type type{.combiner = MPI_COMBINER_STRUCT,
            .integers = Joined({{count}, details.lengths}),
            .addresses = details.displacements};
  Require(count == 0 || members != nullptr);
  std::optional<Count> lower, upper;
  for (Count member = 0; member < count; ++member) {
    details.handles.push_back(member);
    type.types.push_back(call.Find<Type>(members[member]));
    const Count at = displacements[member];
    if (type.types.back()->name == "MPI_LB") lower = std::min(lower.value_or(at), at);
    if (type.types.back()->name == "MPI_UB") upper = std::max(upper.value_or(at), at);
  }
  Datatype& layout = Build(call, {}, std::move(details), std::move(type))->layout;
  if (!lower && !upper) return;
  const Count end = upper.value_or(layout.lower_bound + layout.extent);
  layout.lower_bound = lower.value_or(layout.lower_bound);
  layout.extent = end - layout.lower_bound;
  layout.explicit_bounds = true;
}

Event InOrder(int order) {
  Require(order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN);
  return {.flags = order == MPI_ORDER_FORTRAN ? flag::kFortranOrder : 0};
}

void Subarray(Call& call, int dimensions, Integers sizes, Integers lengths, Integers starts,
              int order, const Ptr<Type>& old) {
  const Details details{.lengths = Array(lengths, dimensions),
                        .displacements = Array(starts, dimensions),
                        .sizes = Array(sizes, dimensions)};
  Build(call, InOrder(order), details,
        {.combiner = MPI_COMBINER_SUBARRAY,
         .integers =
             Joined({{dimensions}, details.sizes, details.lengths, details.displacements, {order}}),
         .types = {old}});
}

void DistributedArray(Call& call, int ranks, int rank, int dimensions, Integers sizes,
                      Integers manners, Integers blocks, Integers grid, int order,
                      const Ptr<Type>& old) {
  Details details{.sizes = Array(sizes, dimensions), .grid = Array(grid, dimensions)};
  const Numbers integers = Joined({{ranks, rank, dimensions},
                                   details.sizes,
                                   Array(manners, dimensions),
                                   Array(blocks, dimensions),
                                   details.grid,
                                   {order}});
  for (int i = 0; i < dimensions; ++i)
    details.lengths.push_back(
        recorder::BlockOfDistribution(manners[i], blocks[i], sizes[i], grid[i]));
  Event constructor = InOrder(order);
  constructor.peer = rank;
  Build(call, constructor, std::move(details),
        {.combiner = MPI_COMBINER_DARRAY, .integers = integers, .types = {old}});
}

void Resized(Call& call, const Ptr<Type>& old, Count lower_bound, Count extent) {
  Build(call, {.offset = lower_bound, .size = extent}, {},
        {.combiner = MPI_COMBINER_RESIZED, .addresses = {lower_bound, extent}, .types = {old}});
}

void Duplicate(Call& call, MPI_Datatype raw) {
  const Ptr<Type> old = call.Find<Type>(raw);
  const Ptr<Type> copy = Build(
      call, {}, {}, {.committed = old->committed, .combiner = MPI_COMBINER_DUP, .types = {old}});
  auto& labels = call.self.type_labels;
  if (!labels.contains(old)) return;
  // The handle stays null if a callback fails.
  const MPI_Datatype handle = std::exchange(*call.Last<MPI_Datatype*>(), MPI_DATATYPE_NULL);
  CopyAttributes(call, ToWord(raw), labels[old], labels[copy]);
  *call.Last<MPI_Datatype*>() = handle;
}

// The same arguments give the same handle.
void MakeFortranType(Call& call, int combiner, const Numbers& integers, std::string_view basic) {
  MPI_Datatype& out = binding::Convert<MPI_Datatype&>::From(call, call.Last<void*>());
  for (const auto& [type, label] : call.self.type_labels) {
    if (type->combiner != combiner || type->integers != integers) continue;
    out = type->permanent.value_or(MPI_DATATYPE_NULL);
    return;
  }
  const auto type = std::make_shared<Type>(Type{
      .layout = LayoutOf(basic), .committed = true, .combiner = combiner, .integers = integers});
  type->permanent = out = call.self.handles.Add(type);
  call.self.type_labels[type];
}

void FortranInteger(Call& call, int digits) {
  Require(digits <= 18);
  MakeFortranType(call, MPI_COMBINER_F90_INTEGER, {digits},
                  digits <= 2   ? "integer1"
                  : digits <= 4 ? "integer2"
                  : digits <= 9 ? "integer4"
                                : "integer8");
}

template <bool kComplex>
void FortranReal(Call& call, int digits, int range) {
  Require(digits <= DBL_DIG && range < DBL_MAX_10_EXP);
  const bool single = digits <= FLT_DIG && range < FLT_MAX_10_EXP;
  MakeFortranType(call, kComplex ? MPI_COMBINER_F90_COMPLEX : MPI_COMBINER_F90_REAL,
                  {digits, range},
                  kComplex ? (single ? "complex8" : "complex16") : (single ? "real4" : "real8"));
}

void MatchSize(Call& call, int type_class, int size, MPI_Datatype& out) {
  const std::pair<int, MPI_Datatype> types[] = {
      {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
      {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},
      {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},
      {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},  {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},
      {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16}, {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX}};
  const auto* const found = std::ranges::find_if(types, [&](const auto& each) {
    return each.first == type_class && call.Find<Type>(each.second)->layout.size == size;
  });
  Require(found != std::end(types));
  out = found->second;
}

void Commit(Call&, Slot<Type> type) { type.Get()->committed = true; }

void Free(Call& call, Slot<Type> slot) {
  const Ptr<Type> type = slot.Get();
  Require(!type->permanent, MPI_ERR_TYPE);
  if (const auto label = call.self.type_labels.find(type); label != call.self.type_labels.end()) {
    DeleteAttributes(call, ToWord(slot.raw()), label->second);
    call.self.type_labels.erase(label);
  }
  slot.Free();
}

void Size(Call&, const Ptr<Type>& type, Output size) { size.Set(type->layout.size); }
void Extent(Call&, const Ptr<Type>& type, Output extent) { extent.Set(type->layout.extent); }
void LowerBound(Call&, const Ptr<Type>& type, Output bound) { bound.Set(type->layout.lower_bound); }
void UpperBound(Call&, const Ptr<Type>& type, Output bound) {
  bound.Set(type->layout.lower_bound + type->layout.extent);
}

void Bounds(Call&, const Ptr<Type>& type, Output lower_bound, Output extent) {
  lower_bound.Set(type->layout.lower_bound);
  extent.Set(type->layout.extent);
}

void TrueBounds(Call&, const Ptr<Type>& type, Output lower_bound, Output extent) {
  lower_bound.Set(type->layout.bytes.begin());
  extent.Set(type->layout.bytes.end() - type->layout.bytes.begin());
}

void Envelope(Call&, const Ptr<Type>& type, Output integers, Output addresses, Output types,
              int& combiner) {
  integers.Set(std::ssize(type->integers));
  addresses.Set(std::ssize(type->addresses));
  types.Set(std::ssize(type->types));
  combiner = type->combiner;
}

void Contents(Call& call, const Ptr<Type>& type, Count most_integers, Count most_addresses,
              Count most_types, Output integers, Output addresses, MPI_Datatype* types) {
  Require(type->combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE);
  Require(most_integers >= std::ssize(type->integers) &&
          most_addresses >= std::ssize(type->addresses) && most_types >= std::ssize(type->types));
  for (Count i = 0; i < std::ssize(type->integers); ++i) integers.Set(type->integers[i], i);
  for (Count i = 0; i < std::ssize(type->addresses); ++i) addresses.Set(type->addresses[i], i);
  // A copy, so that freeing it leaves the attributes of the original alone.
  for (const Ptr<Type>& old : type->types)
    *types++ = HandleOf(call, old->permanent ? old : std::make_shared<Type>(*old));
}

// It gives large counts among the integers.
void LargeEnvelope(Call& call, const Ptr<Type>& type, Output integers, Output addresses,
                   Output counts, Output types, int& combiner) {
  counts.Set(0);
  Envelope(call, type, integers, addresses, types, combiner);
}

[[maybe_unused]] void LargeContents(Call& call, const Ptr<Type>& type, Count most_integers,
                                    Count most_addresses, Count, Count most_types, Output integers,
                                    Output addresses, Output, MPI_Datatype* types) {
  Contents(call, type, most_integers, most_addresses, most_types, integers, addresses, types);
}

void GetAddress(Call&, const void* location, Output address) {
  address.Set(static_cast<Count>(ToWord(location)));
}
void AddAddress(Call& call, Count base, Count distance) { call.result = Word(base) + distance; }
void SubtractAddress(Call& call, Count first, Count second) { call.result = Word(first) - second; }

#define CONSTRUCTOR(name, server, op) FORM_C(name, server, op, kPlain)

const Functions kFunctions{
    CONSTRUCTOR(MPI_Type_contiguous, Contiguous, kTypeContiguous),
    CONSTRUCTOR(MPI_Type_vector, Vector, kTypeVector),
    CONSTRUCTOR(MPI_Type_create_hvector, Vector, kTypeHvector),
    FORM(MPI_Type_hvector, Vector, kTypeHvector, kPlain),
    CONSTRUCTOR(MPI_Type_indexed, Indexed, kTypeIndexed),
    CONSTRUCTOR(MPI_Type_create_hindexed, Indexed, kTypeHindexed),
    FORM(MPI_Type_hindexed, Indexed, kTypeHindexed, kPlain),
    CONSTRUCTOR(MPI_Type_create_indexed_block, IndexedBlock, kTypeIndexedBlock),
    CONSTRUCTOR(MPI_Type_create_hindexed_block, IndexedBlock, kTypeHindexedBlock),
    CONSTRUCTOR(MPI_Type_create_struct, Struct, kTypeStruct),
    FORM(MPI_Type_struct, Struct, kTypeStruct, kPlain),
    CONSTRUCTOR(MPI_Type_create_subarray, Subarray, kTypeSubarray),
    CONSTRUCTOR(MPI_Type_create_darray, DistributedArray, kTypeDarray),
    CONSTRUCTOR(MPI_Type_create_resized, Resized, kTypeResized),
    FORM(MPI_Type_dup, Duplicate, kTypeDup, kPlain),
    SERVE(MPI_Type_create_f90_integer, FortranInteger),
    SERVE(MPI_Type_create_f90_real, FortranReal<false>),
    SERVE(MPI_Type_create_f90_complex, FortranReal<true>), SERVE(MPI_Type_match_size, MatchSize),
    SERVE(MPI_Type_commit, Commit), SERVE(MPI_Type_free, Free), SERVE_C(MPI_Type_size, Size),
    SERVE(MPI_Type_size_x, Size), SERVE(MPI_Type_extent, Extent), SERVE(MPI_Type_lb, LowerBound),
    SERVE(MPI_Type_ub, UpperBound), SERVE_C(MPI_Type_get_extent, Bounds),
    SERVE(MPI_Type_get_extent_x, Bounds), SERVE_C(MPI_Type_get_true_extent, TrueBounds),
    SERVE(MPI_Type_get_true_extent_x, TrueBounds), SERVE(MPI_Type_get_envelope, Envelope),
    // The recorder asks this whatever mpi.h declares.
    AS(MPI_Type_get_envelope_c,
       int(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*), LargeEnvelope),
    SERVE(MPI_Type_get_contents, Contents), SERVE(MPI_Type_get_contents_c, LargeContents),
    ANY_TIME(MPI_Get_address, GetAddress), ANY_TIME(MPI_Address, GetAddress),
    AS(MPI_Aint_add, MPI_Aint(MPI_Aint, MPI_Aint), AddAddress),
    AS(MPI_Aint_diff, MPI_Aint(MPI_Aint, MPI_Aint), SubtractAddress)};

}  // namespace

}  // namespace rmacheck::mpilib
