// Taking the ranks' calls, and letting them go on where that decides nothing.
#include <algorithm>

#include "checker/systems/program/polls.h"
#include "checker/systems/program/stand_ins.h"
#include "checker/systems/program/steered_run.h"
#include "sim/core/hash.h"

namespace rmacheck::steering {
namespace {

// Without addresses and data, which may differ between runs that take the same path.
std::uint64_t HashOfCall(const Event& call, std::uint64_t site, bool names_address) {
  return sim::Hash(site, call.op, call.form, call.object, call.peer, call.tag, call.source,
                   call.source_tag, call.count, call.result_count, call.target_count,
                   names_address ? 0 : call.offset);
}

// Equal for the calls of two rounds of a loop that waits.
std::uint64_t SignatureOf(const ShadowMachine& shadow, const Message& message, std::uint64_t hash) {
  const Event& call = message.event;
  hash = sim::Hash(hash, call.offset, call.value, call.compare);
  // Each round's operations have new requests.
  if (Poll::Is(message) && Poll(shadow, message).IsOnOwnOperations()) return hash;
  for (const std::int64_t number : message.numbers) hash = sim::Hash(hash, number);
  return hash;
}

}  // namespace

SteeredRun::SteeredRun(Channel& channel, Listener listener, FaultInjector fails)
    : channel_(channel),
      listener_(std::move(listener)),
      fails_(std::move(fails)),
      ranks_(channel.ranks()),
      remarks_{channel},
      shadow_(channel.ranks(), *this),
      transfers_(shadow_),
      order_(shadow_, remarks_),
      memory_(channel, shadow_) {}

bool SteeredRun::finished() const {
  return std::ranges::all_of(ranks_,
                             [](const Actor& each) { return each.status == Status::kFinished; });
}

sim::ContextId SteeredRun::ContextOf(const Event& call) const {
  const sim::Object* object = shadow_.Find(call.rank, call.object);
  return object != nullptr ? object->membership.context : sim::kNoContext;
}

sim::LockName SteeredRun::LockNamedBy(const Event& call) const {
  return {ContextOf(call),
          NamesTarget(call.op) ? static_cast<sim::Member>(call.peer) : sim::kAllMembers};
}

// The ranks go in step, so that the order in which they are heard depends on nothing else.
void SteeredRun::Settle() {
  for (;;) {
    std::vector<Rank> ranks;
    for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
      if (ranks_[rank].status == Status::kRunning) ranks.push_back(rank);
    }
    for (const Rank rank : ranks) TakeCall(rank);
    for (const Rank rank : ranks) Enter(rank);
    while (shadow_.Advance() || MakeForcedChoices()) {
    }
    order_.ReopenQueries();
    ranks.clear();
    for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
      if (CanGo(rank)) ranks.push_back(rank);
    }
    if (ranks.empty()) return;
    for (const Rank rank : ranks) Release(rank);
  }
}

void SteeredRun::TakeCall(Rank rank) {
  Actor& actor = ranks_[rank];
  for (actor.message = channel_.Next(rank); actor.message.kind != Kind::kCall;
       actor.message = channel_.Next(rank)) {
    if (actor.message.kind == Kind::kMayFail) {
      channel_.Tell(rank, {.id = fails_(actor.message.event) ? 1 : 0});
    } else {
      shadow_.Create(actor.message.event);
    }
  }
  const Event& call = actor.message.event;
  actor.status = Status::kUndecided;
  actor.prepared = actor.needs_step = actor.could_cancel = false;
  actor.outcome.clear();
  // Witnesses count MPI calls alone.
  if (FamilyOf(call.op) == Family::kPlainFile) return;
  const std::uint64_t hash =
      HashOfCall(call, channel_.HashOfSite(call), shadow_.NamesAddress(call));
  actor.call = memory_.of(rank).Add(SignatureOf(shadow_, actor.message, hash));
  actor.unbuffered = listener_(call, actor.call, hash);
}

void SteeredRun::NoteCall(Rank rank, const Event& call) {
  Actor& actor = ranks_[rank];
  if (Locks(call.op)) {
    sim::Clock asked = state().ranks[rank].clock;
    asked.Advance(state().ranks[rank].tick + 1);
    actor.locks[LockNamedBy(call)] = {actor.call, call.site, asked};
  }
  if (call.op == Op::kFileSetAtomicity) {
    actor.atomic_files.erase(call.object);
    if (call.Has(flag::kAtomic)) actor.atomic_files.insert(call.object);
  }
  if (IsAnyOf(call.op, {Op::kRecv, Op::kSendrecv, Op::kSendrecvReplace}) &&
      call.source != kProcNull) {
    actor.receives[state().ranks[rank].place.index + 1] = {actor.message.id, actor.call,
                                                           call.created, call.site};
  }
}

void SteeredRun::Enter(Rank rank) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  if (Poll::Is(actor.message)) {
    if (FamilyOf(call.op) != Family::kCompletion) return;
    // Asking about a request enables its operation, whatever the answer.
    return transfers_.Enable(
        {.op = Op::kWaitall,
         .rank = rank,
         .details = std::make_shared<const Details>(Details{.handles = actor.message.numbers})});
  }
  transfers_.Enable(call);
  NoteCall(rank, call);
  const bool transfers = IsTransfer(actor.message);
  const Transfer* transfer = transfers ? transfers_.Add(actor.message, actor.call) : nullptr;
  if (transfer != nullptr && transfer->passive) {
    memory_.of(rank).Find(actor.call)->pending = true;
  } else if (!IsPassiveTarget(call.op) && FamilyOf(call.op) != Family::kPlainFile &&
             !IsAnyOf(call.op, {Op::kQuiet, Op::kOrderingFence})) {
    memory_.of(rank).Acted(actor.call);
  }
  actor.status = Status::kEntered;
  shadow_.Enter(actor.message);
  if (transfers && transfer == nullptr)
    channel_.Order(rank, {.kind = Kind::kIssue, .id = actor.message.id});
}

bool SteeredRun::MakeForcedChoices() {
  for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
    if (shadow_.machine().MakeForcedMatch(rank, *this)) return true;
    if (ranks_[rank].status != Status::kUndecided) continue;
    const Poll poll(shadow_, ranks_[rank].message);
    if (!poll.IsForced()) continue;
    for (const std::int64_t finding : poll.Findings(ranks_[rank].unbuffered)) {
      Decide(rank, finding);
      return true;
    }
  }
  return false;
}

void SteeredRun::Decide(Rank rank, std::int64_t finding) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  const Poll poll(shadow_, actor.message);
  if (finding == kNothing && poll.Cancels()) {
    const sim::Object* request = shadow_.Find(rank, call.object);
    if (request == nullptr) throw Misuse{call};
    actor.receives.erase(request->created.index);
    shadow_.machine().Withdraw(rank, call.object);
  }
  if (poll.Cancels() || (finding != kNothing && !poll.IsOnOwnOperations()))
    memory_.of(rank).Acted(actor.call);
  Poll::Outcome outcome = poll.OutcomeOf(finding);
  actor.outcome = std::move(outcome.numbers);
  actor.status = Status::kEntered;
  shadow_.Enter(call, outcome.stand_in);
}

bool SteeredRun::UsesFileName(const Event& call) const {
  if (call.op != Op::kFileOpen)
    return FamilyOf(call.op) == Family::kPlainFile || call.op == Op::kFileDelete;
  // The members of a collective call have to be let go together.
  return call.Has(flag::kCreate) && ContextOf(call) != sim::kNoContext &&
         state().context(ContextOf(call)).group->size() == 1;
}

void SteeredRun::Prepare(Rank rank) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  actor.prepared = true;
  actor.awaited_atomics = 0;
  for (const Transfer* due : transfers_.Due(rank)) {
    if (due->exclusive()) {
      Land(rank, due->call);
    } else if (due->atomic()) {
      ++actor.awaited_atomics;
    } else {
      actor.needs_step = true;
    }
  }
  if (call.op == Op::kWinFence) {
    const sim::ContextId window = ContextOf(call);
    const auto prepared = [&](const sim::WindowMember& side) { return ranks_[side.rank].prepared; };
    if (std::ranges::count_if(state().windows.at(window).sides, prepared) == 1)
      transfers_.MarkContested(window);
  }
  if (call.op == Op::kWinComplete) {
    actor.needs_step |= std::ranges::any_of(transfers_.Closed(rank), &Transfer::atomic);
  }
  const bool shares_file = IsSharedAccess(call.op) || (FamilyOf(call.op) == Family::kFileAccess &&
                                                       !IsCollectiveAccess(call.op) &&
                                                       actor.atomic_files.contains(call.object));
  actor.needs_step = actor.needs_step || shares_file || UsesFileName(call) ||
                     memory_.MayReadWindow(rank, actor.call);
}

bool SteeredRun::CanGo(Rank rank) {
  Actor& actor = ranks_[rank];
  if (actor.status != Status::kEntered) return false;
  if (!actor.prepared) {
    if (!shadow_.CanLeave(rank, actor.unbuffered)) return false;
    Prepare(rank);
  }
  const Event& call = actor.message.event;
  if (actor.needs_step || actor.awaited_atomics > 0 ||
      (call.op == Op::kWinFence && transfers_.IsContested(ContextOf(call))))
    return false;
  for (const Transfer* closed : transfers_.Closed(rank))
    channel_.Order(rank, {.kind = Kind::kIssue, .id = transfers_.Take(rank, closed->call).id});
  return true;
}

void SteeredRun::Release(Rank rank) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  order_.Leaving(call);
  if (Unlocks(call.op)) actor.locks.erase(LockNamedBy(call));
  shadow_.Leave(rank);
  actor.status = call.op == Op::kFinalize ? Status::kFinished : Status::kRunning;
  actor.prepared = false;
  channel_.Tell(rank, {.numbers = actor.outcome, .arrivals = std::exchange(actor.arrivals, {})});
}

bool SteeredRun::Land(Rank origin, std::int64_t call) {
  const Transfer transfer = transfers_.Take(origin, call);
  if (transfer.fetches()) order_.Looked(origin);
  return memory_.WatchLanding(transfer, [&] {
    channel_.Order(origin,
                   {.kind = transfer.passive ? Kind::kLand : Kind::kIssue, .id = transfer.id});
    if (!transfer.contested) return;
    // Only a fence completes it, and that takes every member.
    const std::vector<sim::WindowMember>& sides = state().windows.at(transfer.lock().window).sides;
    for (const sim::WindowMember& side : sides) channel_.Tell(side.rank, {.kind = Kind::kFence});
    for (const sim::WindowMember& side : sides) channel_.Next(side.rank);
  });
}

void SteeredRun::Look(Rank rank, std::int64_t call, const std::vector<MemoryRange>& memory) {
  order_.Looked(rank);
  memory_.Look(rank, call, memory);
}

void SteeredRun::Began(const sim::Access& access, const sim::StartClocks& past, const sim::Holds&) {
  if (access.kind.role == sim::Role::kTarget) transfers_.Admit(access, past, order_.CurrentStep());
}

void SteeredRun::Matched(const sim::Send& send, const sim::Receive& receive) {
  Actor& actor = ranks_[receive.place.rank];
  const auto posted = actor.receives.extract(receive.place.index);
  if (posted.empty()) return;
  actor.arrivals.push_back(
      {posted.mapped().id, send.envelope.source - receive.first_peer, send.envelope.tag});
}

}  // namespace rmacheck::steering
