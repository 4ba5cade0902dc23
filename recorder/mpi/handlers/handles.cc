// Groups, infos and operators: handles that matter only as things to be freed once.
#include <vector>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

// Null if the call failed.
template <typename Raw>
const Raw* Create(Call& call) {
  call.RequireOutput("new handle");
  call.event.details = DetailsWithText(call.row.name);
  if (!call.Make()) return nullptr;
  call.event.created = call.objects.NewNumber();
  return call.LastArgument<Raw*>();
}

// One that the recorder does not know is predefined, or older than MPI_Init.
template <typename Raw, typename State>
void Free(Call& call, HandleTable<Raw, State>& table, Raw* variable, Raw null, const char* noun) {
  call.RequireOutput(noun);
  auto* entry = variable != nullptr ? table.Find(*variable) : nullptr;
  if (variable != nullptr && entry == nullptr &&
      CannotBeHandle(call.recording.blocks, *variable, null))
    call.Violates(Violation::kUnknownHandle, noun);
  if (entry == nullptr || (call.objects.incomplete && !entry->alive)) {
    call.Forward();
    return;
  }
  call.event.object = entry->NumberIn(variable);
  if (call.Make()) entry->Free(call.event.object);
}

// The ranks that a call picks from a group must be its own, and distinct.
class PickedRanks {
 public:
  PickedRanks(Call& call, MPI_Group group) : call_(call) {
    const Groups::Entry* entry = call.objects.groups.Find(group);
    known_ = entry != nullptr && entry->alive;
    int size = 0;
    if (known_) PMPI(Group_size)(group, &size);
    picked_.resize(size);
  }

  // False if there is no use in going on.
  bool Add(std::int64_t rank) {
    if (!known_ || call_.is_illegal) return false;
    if (rank < 0 || rank >= std::ssize(picked_)) {
      call_.Violates(Violation::kInvalidValue, "rank of its group", rank);
      return false;
    }
    if (picked_[rank]) call_.Violates(Violation::kRepeatedRank, "rank", rank);
    picked_[rank] = true;
    return true;
  }

 private:
  Call& call_;
  bool known_ = false;
  std::vector<bool> picked_;
};

}  // namespace

// MPI_GROUP_EMPTY may be freed or not, so a call that returns it leaves no event.
void GroupCreate(Call& call) {
  call.RequireOutput("new group");
  call.event.details = DetailsWithText(call.row.name);
  if (call.Forward()) {
    const auto* group = call.LastArgument<MPI_Group*>();
    if (*group == MPI_GROUP_EMPTY || *group == MPI_GROUP_NULL) return;
    call.event.created = call.objects.NewNumber();
    call.objects.groups.AddReference(group, call.event.created);
  }
  call.WriteAfterwards();
}

void GroupOfRanks(Call& call, MPI_Group group, int count, const int* ranks) {
  if (count > 0 && ranks == nullptr) call.Violates(Violation::kNullPointer, "ranks");
  PickedRanks picked(call, group);
  for (int i = 0; ranks != nullptr && i < count && picked.Add(ranks[i]);) ++i;
  GroupCreate(call);
}

void GroupOfRanges(Call& call, MPI_Group group, int count, int (*ranges)[3]) {
  if (count > 0 && ranges == nullptr) call.Violates(Violation::kNullPointer, "ranges");
  PickedRanks picked(call, group);
  for (int i = 0; ranges != nullptr && i < count; ++i) {
    const auto [first, last, stride] = ranges[i];
    if (stride == 0) {
      call.Violates(Violation::kInvalidValue, "stride", stride);
      break;
    }
    std::int64_t rank = first;
    while ((stride > 0 ? rank <= last : rank >= last) && picked.Add(rank)) rank += stride;
  }
  GroupCreate(call);
}

void GroupFree(Call& call, MPI_Group* group) {
  Free(call, call.objects.groups, group, MPI_GROUP_NULL, "group");
}

void InfoCreate(Call& call) {
  if (const auto* info = Create<MPI_Info>(call)) call.objects.infos.Add(*info, call.event.created);
}

void InfoFree(Call& call, MPI_Info* info) {
  Free(call, call.objects.infos, info, MPI_INFO_NULL, "info");
}

void OpCreate(Call& call) {
  if (const auto* op = Create<MPI_Op>(call))
    call.objects.operators.Add(*op, call.event.created, Reduction::kUser);
}

void OpFree(Call& call, MPI_Op* op) {
  Free(call, call.objects.operators, op, MPI_OP_NULL, "operator");
}

}  // namespace rmacheck::recorder::handlers
