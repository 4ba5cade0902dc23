#include "mpilib/mpi/windows.h"

#include "mpilib/mpi/attributes.h"
#include "mpilib/ranks/arena.h"

namespace rmacheck::mpilib {

namespace {

constexpr std::size_t kAlignment = 64;

void* Allocate(Count size) {
  Require(size >= 0, MPI_ERR_SIZE);
  void* const block = exposed_arena.Allocate(size, kAlignment, /*zeroed=*/true);
  Require(block != nullptr, MPI_ERR_NO_MEM);
  return block;
}

// Each member's numbers are its base, its size and its unit.
Ptr<Window> Assemble(const Comm& comm, int flavour, const Meeting& meeting) {
  auto window = std::make_shared<Window>(comm.group());
  Count total = 0;
  bool is_contiguous = flavour == MPI_WIN_FLAVOR_SHARED;
  for (int member = 0; member < comm.group()->size(); ++member) {
    const std::vector<Count>& numbers = meeting.NumbersOf(member);
    window->members.push_back({comm.group()->ranks[member], numbers[0], numbers[1], numbers[2]});
    total += numbers[1];
    is_contiguous &= numbers[3] == 0;
  }
  const auto allocate = [&](Count size) {
    return static_cast<Count>(ToWord(window->allocations.emplace_back(Allocate(size))));
  };
  // As in MPICH and Open MPI, segments that need not be contiguous begin on pages of their own.
  constexpr Count kPage = 4096;
  Count next = flavour != MPI_WIN_FLAVOR_SHARED
                   ? 0
                   : allocate(total + (is_contiguous ? 1 : 1 + comm.group()->size()) * kPage);
  for (Exposure& member : window->members) {
    if (flavour == MPI_WIN_FLAVOR_ALLOCATE && member.size > 0) member.base = allocate(member.size);
    if (flavour != MPI_WIN_FLAVOR_SHARED) continue;
    if (!is_contiguous) next = (next + kPage - 1) / kPage * kPage;
    member.base = std::exchange(next, next + member.size);
  }
  window->number = world->rules.AddWindow(comm.context->number, comm.group()->ranks,
                                          flavour == MPI_WIN_FLAVOR_SHARED);
  return window;
}

// Returns its base.
void* Open(Call& call, int flavour, void* base, Count size, Count unit, MPI_Info info,
           const Comm& comm) {
  Require(!comm.inter(), MPI_ERR_COMM);
  Require(size >= 0, MPI_ERR_SIZE);
  Require(unit > 0, MPI_ERR_DISP);
  const Slot<Win> slot(call, call.Last<MPI_Win*>());
  const auto win = std::make_shared<Win>(Win{.member = comm.rank,
                                             .handler = MPI_ERRORS_ARE_FATAL,
                                             .hints = {{{"no_locks", "false"},
                                                        {"accumulate_ordering", "rar,raw,war,waw"},
                                                        {"accumulate_ops", "same_op_no_op"},
                                                        {"same_size", "false"},
                                                        {"same_disp_unit", "false"},
                                                        {"alloc_shared_noncontig", "false"}}},
                                             .flavour = flavour,
                                             .unit = static_cast<int>(unit),
                                             .size = size});
  win->hints.UpdateKnown(Info::Of(call, info));
  win->window = Agree(*comm.context, comm.rank, Op::kWinCreate,
                      {.numbers = {static_cast<Count>(ToWord(base)), size, unit,
                                   *win->hints.Find("alloc_shared_noncontig") == "true"}},
                      [&](const Meeting& meeting) { return Assemble(comm, flavour, meeting); });
  slot.Set(win);
  return FromWord<void*>(win->own().base);
}

void Create(Call& call, void* base, Count size, Count unit, MPI_Info info, const Ptr<Comm>& comm) {
  Open(call, MPI_WIN_FLAVOR_CREATE, base, size, unit, info, *comm);
}

template <int kFlavour>
void CreateWithMemory(Call& call, Count size, Count unit, MPI_Info info, const Ptr<Comm>& comm,
                      void*& base) {
  base = Open(call, kFlavour, nullptr, size, unit, info, *comm);
}

void CreateDynamic(Call& call, MPI_Info info, const Ptr<Comm>& comm) {
  Open(call, MPI_WIN_FLAVOR_DYNAMIC, nullptr, 0, 1, info, *comm);
}

void Attach(Call&, const Ptr<Win>& win, const void* base, Count size) {
  Require(win->flavour == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR);
  Require(size >= 0, MPI_ERR_SIZE);
  MayYield();
  const auto begin = static_cast<Count>(ToWord(base));
  win->own().regions[begin] = {begin, begin + size};
}

void Detach(Call&, const Ptr<Win>& win, const void* base) {
  Require(win->flavour == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR);
  MayYield();
  win->own().regions.erase(static_cast<Count>(ToWord(base)));
}

void Query(Call&, const Ptr<Win>& win, int rank, Output size, Output unit, void*& base) {
  Require(rank == MPI_PROC_NULL || win->HasMember(rank), MPI_ERR_RANK);
  const std::vector<Exposure>& members = win->window->members;
  const auto member =
      rank != MPI_PROC_NULL
          ? members.begin() + rank
          : std::ranges::find_if(members, [](const Exposure& each) { return each.size > 0; });
  const bool reachable = member != members.end() && win->flavour == MPI_WIN_FLAVOR_SHARED;
  size.Set(reachable ? member->size : 0);
  unit.Set(member != members.end() ? member->unit : 1);
  base = reachable && member->size > 0 ? FromWord<void*>(member->base) : nullptr;
}

void Free(Call& call, Slot<Win> slot) {
  const Ptr<Win> win = slot.Get();
  Window& window = *win->window;
  DeleteAttributes(call, ToWord(slot.raw()), *win);
  Complete(*win, std::nullopt, /*at_target=*/true);
  Agree(window.context, win->member, Op::kWinFree, {}, [&](const Meeting&) {
    world->rules.MakeTogether(Op::kWinFree, window.number, window.context.sides[0]->ranks);
    for (void* const block : window.allocations) exposed_arena.Free(block);
    return true;
  });
  slot.Free();
}

void GetGroup(Call& call, const Ptr<Win>& win, MPI_Group* group) {
  GiveGroup(win->window->context.sides[0], group, call);
}
void SetInfo(Call& call, const Ptr<Win>& win, MPI_Info info) {
  win->hints.UpdateKnown(Info::Of(call, info));
}
void GetInfo(Call&, const Ptr<Win>& win, Slot<Info> info) {
  info.Set(std::make_shared<Info>(win->hints));
}

void AllocateMemory(Call&, Count size, MPI_Info, void*& base) { base = Allocate(size); }

void FreeMemory(Call&, void* base) {
  if (base == nullptr) return;
  Require(exposed_arena.IsLive(base), MPI_ERR_BASE);
  exposed_arena.Free(base);
}

const Functions kFunctions{
    SERVE_C(MPI_Win_create, Create),
    SERVE_C(MPI_Win_allocate, CreateWithMemory<MPI_WIN_FLAVOR_ALLOCATE>),
    SERVE_C(MPI_Win_allocate_shared, CreateWithMemory<MPI_WIN_FLAVOR_SHARED>),
    SERVE(MPI_Win_create_dynamic, CreateDynamic), SERVE(MPI_Win_attach, Attach),
    SERVE(MPI_Win_detach, Detach), SERVE(MPI_Win_shared_query, Query),
    // The recorder asks this whatever mpi.h declares.
    AS(MPI_Win_shared_query_c, int(MPI_Win, int, MPI_Aint*, MPI_Aint*, void*), Query),
    SERVE(MPI_Win_free, Free), SERVE(MPI_Win_get_group, GetGroup), SERVE(MPI_Win_set_info, SetInfo),
    SERVE(MPI_Win_get_info, GetInfo), SERVE(MPI_Alloc_mem, AllocateMemory),
    SERVE(MPI_Free_mem, FreeMemory)};

}  // namespace

}  // namespace rmacheck::mpilib
