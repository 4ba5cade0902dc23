// The process, and MPI's allocator.
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/handles/lifetime.h"
#include "recorder/shmem/pe.h"

namespace rmacheck::recorder::handlers {

// The first is made before there is a Recording.
void InitAgain(Call& call) {
  call.Violates(Violation::kSecondInit);
  call.Forward();
}

void Finalize(Call& call) {
  if (!call.Make()) return;
  NoteFinalized();
  mpi_is_finalized = true;
  mpi_needs_finalize = false;
}

void SessionInit(Call& call) {
  NoteSession();
  call.Forward();
}

void Abort(Call& call, MPI_Comm, int code) {
  call.event.exit_code = code;
  NoteEnding(Ending::kAbort, code);
  call.Make();
}

void AllocMem(Call& call, MPI_Aint size, MPI_Info, void* result) {
  call.event.size = size;
  if (!call.Make()) return;
  call.event.address = ToWord(*static_cast<void**>(result));
  call.recording.blocks.Adopt(call.event.address, size, KnownBlocks::Owner::kAllocMem);
  if (call.recording.accesses && !call.is_inside()) call.recording.accesses->Allocated(call.event);
}

void FreeMem(Call& call, Address block) {
  call.event.address = ToWord(block);
  if (!call.recording.blocks.PrepareFreeMem(ToWord(block))) return call.WriteAfterwards();
  if (!call.Make()) return;
  call.Finish();
  call.recording.blocks.Release(ToWord(block));
}

}  // namespace rmacheck::recorder::handlers
