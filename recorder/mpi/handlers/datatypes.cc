// The datatype constructors.
#include <algorithm>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/handles/basic_types.h"
#include "recorder/mpi/handles/predefined_types.h"

namespace rmacheck::recorder::handlers {
namespace {

using Members = std::vector<std::shared_ptr<Datatype>>;

bool IsBoundMarker([[maybe_unused]] Type type) {
#ifdef OPEN_MPI
  return type != nullptr && (type == kVariable<"ompi_mpi_lb"> || type == kVariable<"ompi_mpi_ub">);
#elif defined(MPI_LB)
  return type == MPI_LB || type == MPI_UB;
#else
  return false;
#endif
}

// Blocks of no length lie nowhere.
bool Ascends(const Details& details) {
  std::int64_t last = INT64_MIN;
  for (std::size_t i = 0; i < details.displacements.size(); ++i) {
    if (i < details.lengths.size() && details.lengths[i] == 0) continue;
    if (details.displacements[i] <= last) return false;
    last = details.displacements[i];
  }
  return true;
}

void Construct(Call& call, Members members, bool ascending) {
  call.RequireOutput("new datatype");
  if (!call.Make()) return;
  const Type created = *call.LastArgument<Type*>();
  auto type =
      std::make_shared<Datatype>(Datatype{.layout = Layout::Of(created), .ascending = ascending});
  for (const auto& member : members) {
    if (member == nullptr) continue;
    // Copies of a type that is longer than its extent interleave.
    const bool interleaves = member->layout.extent < member->layout.true_extent;
    type->ascending &= member->ascending && !interleaves;
    type->same_size_in_external32 &= member->same_size_in_external32;
  }
  call.event.created = call.objects.NewNumber();
  call.event.offset = type->layout.lower_bound;
  call.event.size = type->layout.extent;
  call.event.flags |= flag::kHasSize;
  type->constructor = call.event;
  type->members = std::move(members);
  call.objects.datatypes.Add(created, call.event.created, std::move(type)).variable =
      call.LastArgument<Type*>();
}

void Construct(Call& call, Type old, bool ascending = true) {
  const Datatypes::Entry& entry = call.Type(old);
  call.event.type = entry.number;
  Construct(call, Members{entry.state}, ascending);
}

// The event holds only the lists, which a negative count or a null array leaves empty.
void CheckLists(Call& call, Count count, std::initializer_list<Integers> lists) {
  if (count < 0) call.Violates(Violation::kNegative, "count", count);
  if (count > 0 && std::ranges::any_of(lists, &Integers::is_null))
    call.Violates(Violation::kNullPointer, "array");
}

void SetOrder(Call& call, int order) {
  if (order == MPI_ORDER_FORTRAN) {
    call.event.flags |= flag::kFortranOrder;
  } else if (order != MPI_ORDER_C) {
    call.Violates(Violation::kInvalidValue, "order", order);
  }
}

// The same arguments give the same handle, which nobody frees.
void CreateF90Type(Call& call, std::initializer_list<Type> nearest) {
  if (!call.Forward()) return;
  const Type type = *call.LastArgument<Type*>();
  const Datatypes::Entry* entry = call.objects.datatypes.Find(type);
  if (entry != nullptr && entry->predefined) return;
  DefineByNearest(call.objects, call.recording.log, type, nearest);
}

}  // namespace

void TypeContiguous(Call& call, Count count, Type old) {
  call.event.count = count;
  Construct(call, old);
}

void TypeVector(Call& call, Count count, Count length, Count stride, Type old) {
  call.event.count = count;
  call.event.block_length = length;
  call.event.stride = stride;
  Construct(call, old, count <= 1 || stride > 0);
}

void TypeIndexed(Call& call, Count count, Integers lengths, Integers displacements, Type old) {
  CheckLists(call, count, {lengths, displacements});
  call.SetDetails({.lengths = lengths.First(count), .displacements = displacements.First(count)});
  Construct(call, old, Ascends(*call.event.details));
}

void TypeIndexedBlock(Call& call, Count count, Count length, Integers displacements, Type old) {
  CheckLists(call, count, {displacements});
  call.event.block_length = length;
  call.SetDetails({.displacements = displacements.First(count)});
  Construct(call, old, Ascends(*call.event.details));
}

void TypeStruct(Call& call, Count count, Integers lengths, Integers displacements,
                const Type* types) {
  CheckLists(call, count, {lengths, displacements});
  if (count > 0 && types == nullptr) call.Violates(Violation::kNullPointer, "array");
  const auto details = call.SetDetails({});
  Members members;
  for (Count i = 0; i < count && types != nullptr; ++i) {
    if (IsBoundMarker(types[i])) {
      members.emplace_back();
      continue;
    }
    const Datatypes::Entry& entry = call.Type(types[i]);
    members.push_back(entry.state);
    details->handles.push_back(entry.number);
    details->lengths.push_back(lengths[i]);
    details->displacements.push_back(displacements[i]);
  }
  Construct(call, std::move(members), Ascends(*details));
}

void TypeSubarray(Call& call, int dimensions, Integers sizes, Integers subsizes, Integers starts,
                  int order, Type old) {
  CheckLists(call, dimensions, {sizes, subsizes, starts});
  SetOrder(call, order);
  call.SetDetails({.lengths = subsizes.First(dimensions),
                   .displacements = starts.First(dimensions),
                   .sizes = sizes.First(dimensions)});
  Construct(call, old);
}

void TypeDarray(Call& call, int, int rank, int dimensions, Integers sizes, Integers distributions,
                Integers blocks, Integers grid, int order, Type old) {
  const auto details =
      call.SetDetails({.sizes = sizes.First(dimensions), .grid = grid.First(dimensions)});
  for (int i = 0; i < dimensions; ++i)
    details->lengths.push_back(BlockOfDistribution(distributions[i], blocks[i], sizes[i], grid[i]));
  SetOrder(call, order);
  call.event.peer = rank;
  Construct(call, old);
}

void TypeResized(Call& call, Type old, Count lower_bound, Count extent) {
  call.event.offset = lower_bound;
  call.event.size = extent;
  call.event.flags |= flag::kHasSize;
  Construct(call, old);
}

void TypeDup(Call& call, Type old) { Construct(call, old); }

void TypeF90Integer(Call& call) {
  CreateF90Type(call, {MPI_INTEGER8, MPI_INTEGER4, MPI_INTEGER2, MPI_INTEGER1});
}

void TypeF90Real(Call& call) {
  CreateF90Type(call, {MPI_LONG_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL});
}

void TypeF90Complex(Call& call) {
  CreateF90Type(call, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX});
}

void TypeCommit(Call& call, Type* type) {
  call.event.object = call.Type(type != nullptr ? *type : MPI_DATATYPE_NULL).number;
  call.Make();
}

void TypeFree(Call& call, Type* type) {
  Datatypes::Entry& entry = call.Type(type != nullptr ? *type : MPI_DATATYPE_NULL);
  call.event.object = entry.NumberIn(type);
  if (!call.Make() || entry.predefined) return;
  if (call.event.object == entry.state->constructor.created) entry.state->freed = true;
  entry.Free(call.event.object);
}

}  // namespace rmacheck::recorder::handlers
