// Packing and local reductions, which read one of the caller's buffers and write another.
#include <algorithm>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

// `packed` has `size` bytes, and MPI moves `position` over those that it uses.
void Convert(Call& call, Address plain, Count count, Type type, Address packed, Count size,
             Integers position, bool external) {
  const bool packs = call.row.op == Op::kPack;
  if (external) call.event.details = DetailsWithText(call.row.name);
  if (position.is_null()) call.Violates(Violation::kNullPointer, "position");
  if (size < 0) call.Violates(Violation::kNegative, "size", size);
  const Count start = position[0];
  if (start < 0) call.Violates(Violation::kNegative, "position", start);
  const Buffer elements = call.Describe(plain, count, type);
  const Count room = size >= 0 && start >= 0 ? std::max<Count>(size - start, 0) : 0;
  if (packs && !external && size >= 0 && elements.bytes > room)
    call.Violates(Violation::kInvalidValue, "size for a buffer that is to hold these data", size);
  const Buffer bytes = call.Describe(FromWord<Address>(ToWord(packed) + start),
                                     std::min(elements.bytes, room), MPI_PACKED);
  (packs ? elements : bytes).SetAsOrigin(call.event);
  (packs ? bytes : elements).SetAsResult(call.event);
  if (call.Make()) (packs ? call.event.result_count : call.event.count) = position[0] - start;
}

}  // namespace

void Pack(Call& call, Address in, Count count, Type type, Address out, Count size,
          Integers position) {
  Convert(call, in, count, type, out, size, position, /*external=*/false);
}

void Unpack(Call& call, Address in, Count size, Integers position, Address out, Count count,
            Type type) {
  Convert(call, out, count, type, in, size, position, /*external=*/false);
}

void PackExternal(Call& call, const char*, Address in, Count count, Type type, Address out,
                  Count size, Integers position) {
  Convert(call, in, count, type, out, size, position, /*external=*/true);
}

void UnpackExternal(Call& call, const char*, Address in, Count size, Integers position, Address out,
                    Count count, Type type) {
  Convert(call, out, count, type, in, size, position, /*external=*/true);
}

void ReduceLocal(Call& call, Address in, Address in_and_out, Count count, Type type, MPI_Op op) {
  call.SetReduction(op);
  call.Describe(in, count, type).SetAsOrigin(call.event);
  call.Describe(in_and_out, count, type).SetAsResult(call.event);
  call.Make();
}

}  // namespace rmacheck::recorder::handlers
