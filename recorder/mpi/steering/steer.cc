#include "recorder/mpi/steering/steer.h"

#include "recorder/mpi/steering/steered_call.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

int MakeOneSided(SteeredCall& steered) {
  Call& call = steered.call;
  const std::int64_t id = NewDeferredId();
  steered.Ask({.event = call.event,
               .id = id,
               .numbers = steered.rank.operations.Add(id, call, steered.real)});
  steered.rank.operations.KeepDatatypes(id);
  if (call.row.form == Form::kRequest) *call.LastArgument<MPI_Request*>() = NewCompleteRequest();
  return MPI_SUCCESS;
}

int MakeEpochCall(SteeredCall& steered) {
  Call& call = steered.call;
  const Op op = call.row.op;
  const bool succeeds = !steered.Ask().empty();
  if (op == Op::kWinTest) {
    *call.LastArgument<int*>() = succeeds ? 1 : 0;
    return succeeds ? PMPI(Win_wait)(call.Argument<MPI_Win>(0)) : MPI_SUCCESS;
  }
  // rmacheck keeps the epochs apart, and may grant this one much later. So the library must not
  // wait for the lock.
  if (op == Op::kWinLock) steered.real.arguments[0] = MPI_LOCK_SHARED;
  if (op == Op::kWinFlushLocal || op == Op::kWinFlushLocalAll)
    steered.rank.operations.CopyOrigins();
  // The time of an unlock's entry is taken for its place among the lock's holders.
  if (Unlocks(op)) call.event.entered = call.recording.log.Now();
  return steered.Forward();
}

// For a group's leader: the other one's rank in MPI_COMM_WORLD, and the tag.
std::vector<std::int64_t> LeadersOf(Call& call) {
  if (call.event.object == kNullHandle) GiveUp(std::string("it calls ") + call.row.name);
  const int leader = call.Argument<int>(1);
  if (DescribeCommunicator(call.Argument<MPI_Comm>(0)).rank != leader) return {};
  const auto bridge = call.Argument<MPI_Comm>(2);
  const std::vector<std::int64_t> peers = MembersOf(bridge, DescribeCommunicator(bridge).inter);
  const auto other = static_cast<std::size_t>(call.Argument<int>(3));
  if (other >= peers.size()) GiveUp("MPI_Intercomm_create names a leader that does not exist");
  return {peers[other], call.Argument<int>(4)};
}

int MakeCommunicatorCall(SteeredCall& steered) {
  Call& call = steered.call;
  steered.Ask({.event = call.event,
               .numbers = call.row.op == Op::kIntercommCreate ? LeadersOf(call)
                                                              : std::vector<std::int64_t>()});
  if (call.row.op != Op::kCommFree) return steered.Forward();
  auto* const comm = call.Argument<MPI_Comm*>(0);
  if (comm == nullptr || !steered.rank.messages.WillUse(*comm)) return steered.Forward();
  // A deferred receive needs the handle, so the communicator is left to MPI_Finalize.
  *comm = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

int MakeLocalCall(SteeredCall& steered) {
  const Call& call = steered.call;
  const int result = steered.real.Forward();
  if (call.row.op != Op::kWinSharedQuery || result != MPI_SUCCESS) return result;
  const Windows::Entry* window = call.objects.windows.Find(call.Argument<MPI_Win>(0));
  if (window != nullptr && !window->state.shared && *call.Argument<MPI_Aint*>(2) > 0)
    GiveUp("it shares the memory of a window that is not from MPI_Win_allocate_shared");
  return result;
}

int MakeByFamily(SteeredCall& steered) {
  const Row& row = steered.call.row;
  if (row.treatment == Treatment::kUnmodelled || steered.call.has_unknown_handle())
    GiveUp(std::string(row.name) + " is not modelled");
  if (row.op == Op::kUnmodelled) return MakeCancel(steered);
  switch (FamilyOf(row.op)) {
    case Family::kMemory:
    case Family::kHandle:
    case Family::kDatatype:
      return steered.real.Forward();
    case Family::kLocal:
      return MakeLocalCall(steered);
    case Family::kPartitioned:
      GiveUp(std::string("it calls ") + row.name);
    case Family::kMessage:
      return MakeMessageCall(steered);
    case Family::kCompletion:
      return MakeCompletion(steered);
    case Family::kOneSided:
      return MakeOneSided(steered);
    case Family::kEpoch:
      return MakeEpochCall(steered);
    case Family::kCommunicator:
      return MakeCommunicatorCall(steered);
    default:
      break;
  }
  if (row.op == Op::kAbort || row.op == Op::kInit) return steered.real.Forward();
  steered.Ask();
  if (row.op != Op::kFinalize) return steered.Forward();
  steered.rank.messages.Close();
  steering_has_ended = true;
  return steered.real.Forward();
}

int MakeSteered(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) {
  Call& call = *this_thread.call;
  const Turn turn;
  SteeredCall steered{steered_rank, call, call.Undiverted()};
  const std::optional<int> failure =
      settings.may_fail ? MakeFailing(steered, MakeByFamily) : std::nullopt;
  return failure ? *failure : MakeByFamily(steered);
}

}  // namespace

void Divert(Call& call, Invocation& invocation) {
  if (steering_has_ended) return;
  call.event.site = TellSite(call.recording.log, invocation.origin);
  call.diverted_from = std::exchange(invocation.next, MakeSteered);
}

void TellOfCreation(const Event& event) {
  const Family family = FamilyOf(event.op);
  const bool creates =
      family == Family::kCommunicator || family == Family::kWindow || event.op == Op::kFileOpen;
  if (creates && event.form == Form::kPlain && !steering_has_ended && !event.Has(flag::kFailed) &&
      (event.created != kNullHandle ||
       (family == Family::kCommunicator && event.op != Op::kCommFree)))
    Tell({.kind = Kind::kCreated, .event = event});
}

}  // namespace rmacheck::recorder
