// Making and freeing communicators.
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

// `expected` holds the members if the arguments tell them, so that a hang can be explained.
void Create(Call& call, std::vector<std::int64_t> expected = {}) {
  call.RequireOutput("new communicator");
  call.SetDetails({.text = call.row.name, .group = std::move(expected)});
  if (!call.Make()) return;
  const auto details = call.SetDetails({.text = call.row.name});
  const MPI_Comm created = *call.LastArgument<MPI_Comm*>();
  if (created == MPI_COMM_NULL) return;
  const Communicator state = DescribeCommunicator(created);
  details->group = MembersOf(created, /*remote=*/false);
  if (state.inter) details->remote_group = MembersOf(created, /*remote=*/true);
  const auto foreign = [](std::int64_t rank) { return rank == MPI_UNDEFINED; };
  if (std::ranges::any_of(details->group, foreign) ||
      std::ranges::any_of(details->remote_group, foreign)) {
    call.objects.incomplete = true;
    call.event = {.op = Op::kUnmodelled,
                  .site = call.Site(),
                  .details = DetailsWithText("a communicator with processes of another job")};
    return;
  }
  call.event.created = call.objects.NewNumber();
  call.objects.communicators.Add(created, call.event.created, state);
}

std::vector<std::int64_t> MembersIfAlive(Call& call, MPI_Group group) {
  const Groups::Entry* entry = call.objects.groups.Find(group);
  return entry != nullptr && entry->alive ? WorldRanks(group) : std::vector<std::int64_t>();
}

}  // namespace

void CommDup(Call& call, MPI_Comm comm) {
  const Communicators::Entry& parent = call.Comm(comm);
  call.event.object = parent.number;
  call.RequireOutput("new communicator", call.event.form == Form::kRequest ? 1 : 0);
  call.event.created = call.objects.NewNumber();
  call.event.details = DetailsWithText(call.row.name);
  if (!call.Make()) return;
  // Nothing can be asked of a duplicate until its request completes.
  const MPI_Comm created = *call.LastArgument<MPI_Comm*>(call.event.form == Form::kRequest ? 1 : 0);
  call.objects.communicators.Add(created, call.event.created, parent.state);
}

void CommFromParent(Call& call, MPI_Comm comm) {
  call.event.object = call.Comm(comm).number;
  Create(call);
}

void CommSplit(Call& call, MPI_Comm comm, int color) {
  if (color < 0 && color != MPI_UNDEFINED) call.Violates(Violation::kNegative, "color", color);
  CommFromParent(call, comm);
}

void CartCreate(Call& call, MPI_Comm comm, int dimensions, Integers sizes) {
  const Communicators::Entry& parent = call.Comm(comm);
  std::int64_t ranks = 1;
  for (int i = 0; i < dimensions && parent.alive && !sizes.is_null(); ++i) {
    ranks *= sizes[i];
    if (sizes[i] < 0) call.Violates(Violation::kNegative, "dimension", sizes[i]);
    if (ranks > parent.state.size)
      call.Violates(Violation::kInvalidValue, "size for a grid over this communicator", ranks);
    if (ranks < 0 || ranks > parent.state.size) break;
  }
  CommFromParent(call, comm);
}

void CommCreateGroup(Call& call, MPI_Comm comm, MPI_Group group, int tag) {
  call.event.tag = tag;
  call.event.object = call.Comm(comm).number;
  Create(call, MembersIfAlive(call, group));
}

void CommCreateFromGroup(Call& call, MPI_Group group) { Create(call, MembersIfAlive(call, group)); }

void CommFree(Call& call, MPI_Comm* comm) {
  Communicators::Entry& entry = call.Comm(comm != nullptr ? *comm : MPI_COMM_NULL);
  call.event.object = entry.number;
  call.event.details = DetailsWithText(call.row.name);
  if (call.Make()) entry.Free(entry.number);
}

}  // namespace rmacheck::recorder::handlers
