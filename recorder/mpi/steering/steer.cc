#include "recorder/mpi/steering/steer.h"

#include <pthread.h>

#include <set>

#include "recorder/accesses/hooks.h"
#include "recorder/files/file_calls.h"
#include "recorder/mpi/steering/channel.h"
#include "recorder/mpi/steering/steered_call.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

auto& steered_rank = *new SteeredRank;
auto& told_sites = *new std::set<SiteId>;
constinit std::atomic<pthread_t> caller = 0;  // the thread that is in a call
constinit std::atomic<bool> finalizing = false;
constinit pthread_t main_thread = 0;

// One thread at a time, which MPI's callbacks may bring here again.
class Turn {
 public:
  Turn() {
    if (!caller.compare_exchange_strong(outer_, pthread_self()) && outer_ != pthread_self())
      GiveUp("two of its threads call MPI at once");
  }
  ~Turn() { caller = outer_; }
  Turn(const Turn&) = delete;

 private:
  pthread_t outer_ = 0;
};

SiteId TellSite(EventLog& log, Origin origin) {
  Stack* const stack = StackCache::OfThisThread().Capture(origin);
  const SiteId site = log.SiteOf(stack);
  if (CurrentHost() == nullptr && told_sites.insert(site).second)
    Tell({.kind = Kind::kSite, .event = {.site = site}, .frames = RawFramesOf(*stack)});
  return site;
}

int MakeOneSided(SteeredCall& steered) {
  Call& call = steered.call;
  const std::int64_t id = ++steered.rank.last_id;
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
  finalizing = true;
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

// Nothing if this thread cannot ask now.
std::optional<SiteId> TellSiteBetweenCalls(Origin origin) {
  Recording* const recording = Recording::Current();
  if (finalizing || caller != 0 || pthread_self() != main_thread || recording == nullptr ||
      !recording->TryEnterBetweenCalls())
    return std::nullopt;
  const SiteId site = TellSite(recording->log, origin);
  recording->LeaveCall();
  return site;
}

// To the search, a round of such a loop is a probe that finds nothing, and looks at the windows.
void AskInSpin(Origin origin) {
  const std::optional<SiteId> site = TellSiteBetweenCalls(origin);
  if (!site) return;
  steered_rank.Ask({.event = {.op = Op::kProbe,
                              .form = Form::kRequest,
                              .site = *site,
                              .object = kCommSelf,
                              .source_tag = INT32_MAX}},
                   origin, MPI_WIN_NULL);
}

bool AskAboutName(Event event, Origin origin) {
  const std::optional<SiteId> site = TellSiteBetweenCalls(origin);
  if (!site) return false;
  event.site = *site;
  return !steered_rank.Ask({.event = std::move(event)}, origin, MPI_WIN_NULL).empty();
}

}  // namespace

void StartSteering(Rank rank, Rank ranks) {
  OpenChannel(settings.steering_channel, rank, ranks);
  ending_listener = SayFarewell;
  main_thread = pthread_self();
  spin_listener = AskInSpin;
  name_listener = AskAboutName;
}

void Divert(Call& call, Invocation& invocation) {
  if (finalizing) return;
  call.event.site = TellSite(call.recording.log, invocation.origin);
  call.diverted_from = std::exchange(invocation.next, MakeSteered);
}

void TellOfCreation(const Event& event) {
  const Family family = FamilyOf(event.op);
  const bool creates =
      family == Family::kCommunicator || family == Family::kWindow || event.op == Op::kFileOpen;
  if (creates && event.form == Form::kPlain && !finalizing && !event.Has(flag::kFailed) &&
      (event.created != kNullHandle ||
       (family == Family::kCommunicator && event.op != Op::kCommFree)))
    Tell({.kind = Kind::kCreated, .event = event});
}

}  // namespace rmacheck::recorder
