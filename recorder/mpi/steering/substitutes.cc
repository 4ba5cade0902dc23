#include "recorder/mpi/steering/substitutes.h"

#include <climits>

#include "recorder/mpi/buffer.h"
#include "recorder/mpi/handles/unique_request.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {

MPI_Request NewCompleteRequest() {
  MPI_Status status{};
  status.MPI_SOURCE = MPI_ANY_SOURCE;
  status.MPI_TAG = MPI_ANY_TAG;
  return CompleteRequestWith(status);
}

KeptType::KeptType(MPI_Datatype type) {
  int integers = 0, addresses = 0, types = 0, combiner = MPI_COMBINER_NAMED;
  if (type != MPI_DATATYPE_NULL)
    PMPI(Type_get_envelope)(type, &integers, &addresses, &types, &combiner);
  if (combiner == MPI_COMBINER_NAMED) {
    type_ = std::make_shared<MPI_Datatype>(type);
    return;
  }
  type_ = {new MPI_Datatype, [](MPI_Datatype* kept) {
             PMPI(Type_free)(kept);
             delete kept;
           }};
  // MPI_Type_dup would run the program's attribute callbacks.
  Require(PMPI(Type_contiguous)(1, type, type_.get()), "MPI_Type_contiguous");
  PMPI(Type_commit)(type_.get());
}

Packed::Packed(const void* address, std::int64_t count, MPI_Datatype type) {
  int room = 0;
  if (count != 0) {
    SmallCount(SmallCount(count) * Layout::Of(type).size);
    Require(PMPI(Pack_size)(SmallCount(count), type, MPI_COMM_WORLD, &room), "MPI_Pack_size");
  }
  bytes = std::make_unique_for_overwrite<char[]>(room);
  if (room == 0) return;
  if (address == MPI_BOTTOM) {
    // MPICH refuses to pack from there, so the addresses are made relative to another place.
    static const char kAnchor = 0;
    const MPI_Aint back = -reinterpret_cast<MPI_Aint>(&kAnchor);
    PMPI(Type_create_hindexed_block)(1, SmallCount(count), &back, type, &type);
    PMPI(Type_commit)(&type);
    *this = Packed(&kAnchor, 1, type);
    PMPI(Type_free)(&type);
    return;
  }
  Require(PMPI(Pack)(address, SmallCount(count), type, bytes.get(), room, &size, MPI_COMM_WORLD),
          "MPI_Pack");
}

int SmallCount(std::int64_t count) {
  if (count > INT_MAX) GiveUp("a message or an operation has 2 GB or more");
  return static_cast<int>(count);
}

}  // namespace rmacheck::recorder
