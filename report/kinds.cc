#include "report/kinds.h"

namespace rmacheck {
namespace {

// In the order of sim::Kind.
constexpr KindDescription kDescriptions[] = {
    {"Conflicting accesses to window memory that nothing orders",
     "An operation may take effect at any time from its call until it is completed at its target. "
     "Two accesses race if they share a byte, one writes, and neither is completed before the "
     "other can start. The bytes are then undefined, even if this run got them right.",
     "rank 1: MPI_Put(to rank 0); MPI_Barrier\nrank 2: MPI_Barrier; MPI_Get(from rank 0)",
     "Complete the first access with a flush, an unlock or a fence, and synchronise after that. Or "
     "use exclusive locks, or accumulates with one operator."},
    {"A buffer is used before its operation completes",
     "MPI may read or write the buffer of a one-sided or nonblocking call until the operation is "
     "complete at its origin. Meanwhile nothing may write it, nor read one that MPI writes.",
     "MPI_Get(&x, ...); MPI_Put(&x, ...); MPI_Win_flush",
     "Wait, flush locally or end the epoch before the second use, or use another buffer."},
    {"File accesses that MPI's consistency rules leave undefined",
     "Outside atomic mode, a write is visible through another process's handle only after both "
     "have synchronised their handles. A barrier alone does not do that.",
     "rank 0: MPI_File_write_at; MPI_Barrier\nrank 1: MPI_Barrier; MPI_File_read_at",
     "Put MPI_File_sync, a barrier and MPI_File_sync between them, close and open the file, or "
     "turn on atomic mode."},
    {"Memory or a handle is freed twice",
     "A block, a handle or an attached region is released again. Often two ranks each conclude "
     "that they were its last user.",
     "MPI_Win_allocate(..., &p, &win); MPI_Win_free(&win); MPI_Free_mem(p)",
     "Give it one owner. Decide who frees from the value that an atomic returns, and not from a "
     "later read."},
    {"The wrong function, address or handle is used to free",
     "Memory must go back the way it came, and by the address that it came with.",
     "MPI_Alloc_mem(..., &p); free(p)",
     "Pair malloc with free, new with delete, and MPI_Alloc_mem with MPI_Free_mem. MPI_Win_free "
     "frees what MPI_Win_allocate gave."},
    {"Memory or a handle is used after its free, or freed while borrowed",
     "A window borrows its memory until it is freed or the region is detached, and an operation "
     "its buffers until it completes.",
     "MPI_Win_create(p, ..., &win); free(p); MPI_Win_free(&win)",
     "Complete the operations, and free the window or detach the region, before the memory goes."},
    {"An MPI object or MPI-allocated block is never freed",
     "It is still there at MPI_Finalize. In a loop, that uses up memory or the library's handles.",
     "MPI_Type_vector(..., &type); MPI_Finalize()",
     "Free it after its last use. A datatype may be freed while operations still use it."},
    {"An access lies outside its window, region or block",
     "The target's bytes are the displacement times the target's unit, plus the datatype's. Few "
     "libraries check them.",
     "MPI_Win_create(p, count, sizeof(int), ...)  // the size is in bytes",
     "Check the window's size and unit, the displacement, and the datatype's extent."},
    {"A call lies outside its epoch, or calls do not pair",
     "Each operation needs an open epoch to its target, each opening its closing, and each "
     "MPI_MODE_* must be true.",
     "MPI_Win_fence(MPI_MODE_NOSUCCEED, win); MPI_Put(..., win)",
     "Open the epoch first and close it once, and drop an assertion that does not hold."},
    {"Datatypes differ, or the call forbids the type",
     "The origin and the target must list the same basic types in the same order. Accumulates "
     "take one predefined type, which must suit the operator.",
     "MPI_Put(p, 2, MPI_INT, target, 0, 1, MPI_DOUBLE, win)",
     "Describe both sides with the same basic types and the same total count."},
    {"Ranks can wait for ever",
     "Each waits for what only another can do, or their collective calls do not match. A predicted "
     "one needs a send that is not buffered, or locks that are granted in another order.",
     "rank 0: MPI_Send(to 1); MPI_Recv\nrank 1: MPI_Send(to 0); MPI_Recv",
     "Take locks in one order, hold none while waiting for another rank, post receives first, and "
     "make collective calls on every rank."},
    {"Bytes that nothing has written are read or sent",
     "Their contents are whatever the memory held before, and end up in another rank or a file.",
     "p = malloc(64); fill the first 32; MPI_File_write(file, p, 64, MPI_BYTE, ...)",
     "Fill the whole buffer, or send only the part that is filled."},
    {"Bytes that no legal schedule gives",
     "The calls are legal, but a window, file or result does not hold what they wrote. That points "
     "at the library, or at a store that was not recorded. In a model, an expectation fails.",
     "MPI_File_write_all of legal, disjoint pieces; the file then lacks one",
     "Play the calls without the program, with rmacheck conform TRACE -- mpiexec -n N."},
    {"An assertion fails, or a rank dies",
     "A model's assert is false, a rank dies inside an MPI call, or a steered program crashes.",
     "assert(holders == 1)",
     "Step through the witness with rmacheck replay, or repeat it under a debugger with rmacheck "
     "run --schedule."},
    {"A call is illegal, whatever the other ranks do",
     "An argument or a handle is not one that the standard allows, a file's mode forbids the "
     "access, or MPI is not initialised. A library may abort, return an error, or carry on.",
     "MPI_Win_lock(MPI_LOCK_SHARED, MPI_MODE_NOCHECK, target, win)  // rank and assert swapped",
     "Correct the argument that the finding names, and check the results of calls that can fail."},
    {"Ranks disagree on the arguments of a collective call",
     "All ranks of a collective call must give the same operator, matching type signatures, and "
     "for a file the same name, mode and size. Few libraries check that.",
     "rank 0: MPI_Allreduce(..., MPI_SUM, comm)\nrank 1: MPI_Allreduce(..., MPI_MAX, comm)",
     "Compute the argument from values that all ranks share, or broadcast it first."},
};
static_assert(std::size(kDescriptions) == sim::kKindCount);

}  // namespace

std::vector<std::string> KindNames() {
  std::vector<std::string> names(sim::kKindCount);
  for (int kind = 0; kind < sim::kKindCount; ++kind)
    names[kind] = sim::Name(static_cast<sim::Kind>(kind));
  return names;
}

const KindDescription& DescriptionOf(sim::Kind kind) {
  return kDescriptions[static_cast<int>(kind)];
}

}  // namespace rmacheck
