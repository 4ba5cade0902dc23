// Making and freeing windows.
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/hints.h"

namespace rmacheck::recorder::handlers {
namespace {

void AddSegments(MPI_Win win, int ranks, Details& details) {
  // The older function refuses a displacement unit beyond int.
  using LargeQuery = int (*)(MPI_Win, int, MPI_Aint*, MPI_Aint*, void*);
  const auto large_query = reinterpret_cast<LargeQuery>(kFunction<"PMPI_Win_shared_query_c">);
  for (int rank = 0; rank < ranks; ++rank) {
    MPI_Aint size = 0, large_unit = 0;
    int unit = 0;
    void* base = nullptr;
    if (large_query != nullptr) {
      large_query(win, rank, &size, &large_unit, &base);
    } else {
      PMPI(Win_shared_query)(win, rank, &size, &unit, &base);
    }
    details.displacements.push_back(size > 0 ? ToWord(base) : 0);
    details.sizes.push_back(size);
  }
}

void Lend(Call& call, Address base, MPI_Aint size) {
  if (size <= 0) return;
  if (ToWord(base) < kLowestAddress) call.Violates(Violation::kNullBuffer, "base", size);
  call.recording.blocks.Touch(ToWord(base));
}

bool IsSeparate(MPI_Win win) {
  const int* model = nullptr;
  int found = 0;
  PMPI(Win_get_attr)(win, MPI_WIN_MODEL, &model, &found);
  return found != 0 && *model == MPI_WIN_SEPARATE;
}

// Null if the call failed.
Window* Create(Call& call, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm) {
  call.RequireOutput("new window");
  const Communicators::Entry& members = call.Comm(comm);
  const auto details = call.SetDetails({.hints = GivenHints(call.objects, info)});
  call.event.object = members.number;
  call.member = members.state.rank;
  call.event.size = size;
  call.event.unit = unit;
  if (!call.Make()) return nullptr;
  const MPI_Win win = *call.LastArgument<MPI_Win*>();
  AddHintsInEffect(PMPI(Win_get_info), win, details->hints);
  if (call.event.op == Op::kWinAllocateShared) {
    AddSegments(win, members.state.size, *details);
  } else if (IsSeparate(win)) {
    call.event.flags |= flag::kSeparate;
  }
  call.event.created = call.objects.NewNumber();
  return &call.objects.windows
              .Add(win, call.event.created, {.shared = call.event.op == Op::kWinAllocateShared})
              .state;
}

}  // namespace

void WinCreate(Call& call, Address base, MPI_Aint size, MPI_Aint unit, MPI_Info info,
               MPI_Comm comm) {
  Lend(call, base, size);
  // The base of an empty window may be anything, here and from MPI_Win_allocate.
  if (size > 0) call.event.address = ToWord(base);
  Create(call, size, unit, info, comm);
}

void WinAllocate(Call& call, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                 void* result) {
  Window* window = Create(call, size, unit, info, comm);
  if (window == nullptr || size <= 0) return;
  window->allocated = ToWord(*static_cast<void**>(result));
  call.event.address = window->allocated;
  call.recording.blocks.Adopt(window->allocated, size, KnownBlocks::Owner::kWindow);
}

void WinCreateDynamic(Call& call, MPI_Info info, MPI_Comm comm) { Create(call, 0, 1, info, comm); }

void WinAttach(Call& call, MPI_Win win, Address base, MPI_Aint size) {
  Lend(call, base, size);
  call.event.object = call.Win(win).number;
  call.event.address = ToWord(base);
  call.event.size = size;
  call.Make();
}

void WinDetach(Call& call, MPI_Win win, Address base) {
  call.event.object = call.Win(win).number;
  call.event.address = ToWord(base);
  call.Make();
}

void WinSetInfo(Call& call, MPI_Win win, MPI_Info info) {
  const Windows::Entry& entry = call.Win(win);
  const auto details = call.SetDetails({.hints = GivenHints(call.objects, info)});
  call.event.object = entry.number;
  if (call.Make() && entry.alive) AddHintsInEffect(PMPI(Win_get_info), win, details->hints);
}

// Since MPI 4.1, any window may let its members reach each other's memory.
void WinSharedQuery(Call& call, MPI_Win win, int target, MPI_Aint* size) {
  const Windows::Entry* entry = call.objects.windows.Find(win);
  // Older libraries refuse other windows, and programs ask in order to find that out.
  if (!call.Forward() || entry == nullptr || !entry->alive || *size <= 0) return;
  call.event.object = entry->number;
  call.event.peer = ToRank(target);
  call.event.address = ToWord(*call.LastArgument<void**>());
  call.event.size = *size;
  if (!entry->state.shared) return call.WriteAfterwards();
  // The trace has the segments already, but the program may now use all that it was told of.
  if (call.recording.accesses) call.recording.accesses->Left(call.event);
}

void WinFree(Call& call, MPI_Win* win) {
  Windows::Entry& entry = call.Win(win != nullptr ? *win : MPI_WIN_NULL);
  call.event.object = entry.number;
  if (!call.Make() || !entry.alive) return;
  call.Finish();
  entry.Free(entry.number);
  const Window window = std::exchange(entry.state, {});
  if (window.allocated != 0) call.recording.blocks.Release(window.allocated);
}

}  // namespace rmacheck::recorder::handlers
