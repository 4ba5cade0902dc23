// Taking the ranks' calls, and letting them go on where that decides nothing.
#include <algorithm>

#include "checker/systems/program/steered_run.h"
#include "sim/core/hash.h"

namespace rmacheck::steering {
namespace {

// Of more memory, only the landings are counted.
constexpr std::int64_t kMostBytesCompared = 256 << 10;

// Without addresses and data, which may differ between runs that take the same path.
std::uint64_t HashOfCall(const Event& call, std::uint64_t site, bool names_address) {
  return sim::Hash(site, call.op, call.form, call.object, call.peer, call.tag, call.source,
                   call.source_tag, call.count, call.result_count, call.target_count,
                   names_address ? 0 : call.offset);
}

// Equal for the calls of two rounds of a loop that waits.
std::uint64_t SignatureOf(const Mirror& mirror, const Message& message, std::uint64_t hash) {
  const Event& call = message.event;
  hash = sim::Hash(hash, call.offset, call.value, call.compare);
  // Each round's operations have new requests.
  if (Poll::Is(message) && Poll(mirror, message).IsOnOwnOperations()) return hash;
  for (const std::int64_t number : message.numbers) hash = sim::Hash(hash, number);
  return hash;
}

// Rule 11, for a member of an intracommunicator.
bool OnlyContributes(const Event& call, sim::Member member) {
  if (call.form != Form::kPlain) return false;
  if (SendsFromRoot(call.op)) return member == call.peer;
  if (SendsToRoot(call.op)) return member != call.peer;
  return IsPrefixReduction(call.op) && member == 0;
}

bool MayBringOrder(const Event& call) {
  return FamilyOf(call.op) != Family::kOneSided && !IsAnyOf(call.op, {Op::kSend, Op::kBsend});
}

}  // namespace

SteeredRun::SteeredRun(Channel& channel, Listener listener)
    : channel_(channel),
      listener_(std::move(listener)),
      ranks_(channel.ranks()),
      mirror_(channel.ranks(), *this),
      transfers_(mirror_) {}

bool SteeredRun::finished() const {
  return std::ranges::all_of(ranks_,
                             [](const Actor& each) { return each.status == Status::kFinished; });
}

std::int64_t SteeredRun::Progress() const {
  std::int64_t progress = 0;
  for (const Actor& actor : ranks_) progress += actor.trail.first();
  return progress;
}

std::optional<std::size_t> SteeredRun::CurrentStep() const {
  return dependence_ != nullptr ? std::optional(dependence_->steps().size() - 1) : std::nullopt;
}

sim::ContextId SteeredRun::ContextOf(const Event& call) const {
  const sim::Object* object = mirror_.Find(call.rank, call.object);
  return object != nullptr ? object->membership.context : sim::kNoContext;
}

sim::LockName SteeredRun::LockNamedBy(const Event& call) const {
  const bool all = call.op == Op::kWinLockAll || call.op == Op::kWinUnlockAll;
  return {ContextOf(call), all ? sim::kAllMembers : static_cast<sim::Member>(call.peer)};
}

void SteeredRun::RemarkOn(const Event& call, std::string what, bool fatal) {
  if (std::ranges::count(remarks_, what, &Remark::what) == 0)
    remarks_.push_back({std::move(what), channel_.SpotOf(call), fatal});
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
    while (mirror_.Advance() || MakeForcedChoices()) {
    }
    ReopenQuestions();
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
       actor.message = channel_.Next(rank))
    mirror_.Create(actor.message.event);
  const Event& call = actor.message.event;
  const std::uint64_t hash =
      HashOfCall(call, channel_.HashOfSite(call), mirror_.NamesAddress(call));
  actor.call = actor.trail.Add(SignatureOf(mirror_, actor.message, hash));
  actor.status = Status::kUndecided;
  actor.prepared = actor.needs_step = actor.could_cancel = false;
  actor.outcome.clear();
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
  const bool transfers = FamilyOf(call.op) == Family::kOneSided;
  const Transfer* transfer = transfers ? transfers_.Add(actor.message, actor.call) : nullptr;
  if (transfer != nullptr && transfer->passive) {
    actor.trail.Find(actor.call)->pending = true;
  } else if (!IsPassiveTarget(call.op)) {
    actor.trail.Acted(actor.call);
  }
  actor.status = Status::kEntered;
  mirror_.Enter(actor.message);
  if (transfers && transfer == nullptr)
    channel_.Order(rank, {.kind = Kind::kIssue, .id = actor.message.id});
}

bool SteeredRun::MakeForcedChoices() {
  for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
    for (const sim::Pairing pairing : Pairings(rank)) {
      if (state().messages.live.at(pairing.receive).receive->pattern.source == kAny) continue;
      mirror_.machine().Pair(rank, pairing, *this);
      return true;
    }
    if (ranks_[rank].status != Status::kUndecided) continue;
    const Poll poll(mirror_, ranks_[rank].message);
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
  const Poll poll(mirror_, actor.message);
  if (finding == kNothing && poll.Cancels()) {
    const sim::Object* request = mirror_.Find(rank, call.object);
    if (request == nullptr) throw Misuse{call};
    actor.receives.erase(request->created.index);
    mirror_.machine().Withdraw(rank, call.object);
  }
  if (poll.Cancels() || (finding != kNothing && !poll.IsOnOwnOperations()))
    actor.trail.Acted(actor.call);
  Poll::Outcome outcome = poll.OutcomeOf(finding);
  actor.outcome = std::move(outcome.numbers);
  actor.status = Status::kEntered;
  mirror_.Enter(call, outcome.stand_in);
}

// Whether the rank may be about to look at window memory, for what others have put there.
bool SteeredRun::Glances(Rank rank) {
  Actor& actor = ranks_[rank];
  const Op op = mirror_.Current(rank).op;
  if (op == Op::kWinSync) return true;
  const std::optional<std::int64_t> start = actor.trail.RoundBefore(actor.call);
  if (!IsPassiveTarget(op) || !start || actor.trail.at(actor.call).moved) return false;
  // So may any loop that does nothing else, such as one of empty flushes.
  const bool did_before = actor.trail.at(*start).looked;
  for (std::int64_t call = *start + (did_before ? 1 : 0); call < actor.call; ++call) {
    const Trail::Entry& entry = actor.trail.at(call);
    if (entry.looked || entry.pending || !entry.sights.empty()) return false;
  }
  return true;
}

void SteeredRun::Prepare(Rank rank) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  actor.prepared = true;
  actor.awaited_atomics = 0;
  for (const Transfer* due : transfers_.Due(rank)) {
    if (due->secluded()) {
      Land(rank, due->call);
    } else if (due->atomic()) {
      ++actor.awaited_atomics;
    } else {
      actor.needs_step = true;
    }
  }
  if (call.op == Op::kWinFence) {
    const sim::ContextId window = ContextOf(call);
    const auto prepared = [&](const sim::Side& side) { return ranks_[side.rank].prepared; };
    if (std::ranges::count_if(state().windows.at(window).sides, prepared) == 1)
      transfers_.MarkContested(window);
  }
  if (call.op == Op::kWinComplete) {
    actor.needs_step |= std::ranges::any_of(transfers_.Closed(rank), &Transfer::atomic);
  }
  const bool shares_file = IsSharedAccess(call.op) || (FamilyOf(call.op) == Family::kFileAccess &&
                                                       !IsCollectiveAccess(call.op) &&
                                                       actor.atomic_files.contains(call.object));
  actor.needs_step = actor.needs_step || shares_file || Glances(rank);
}

bool SteeredRun::CanGo(Rank rank) {
  Actor& actor = ranks_[rank];
  if (actor.status != Status::kEntered) return false;
  if (!actor.prepared) {
    if (!mirror_.CanLeave(rank, actor.unbuffered)) return false;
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

void SteeredRun::PayDebts(Rank rank) {
  const Event& call = mirror_.Current(rank);
  const Family family = FamilyOf(call.op);
  if (dependence_ == nullptr || (family != Family::kEpoch && family != Family::kCompletion)) return;
  const sim::Stamp now{rank, state().ranks[rank].tick + 1};
  std::erase_if(ranks_[rank].debts, [&](const Debt& debt) {
    const bool completed = debt.transfer
                               ? mirror_.machine().Completes(call, *debt.transfer->access)
                               : std::ranges::count(call.more().handles, debt.request) > 0;
    if (completed) dependence_->AddEffect(debt.step, now);
    return completed;
  });
}

void SteeredRun::NoteOrder(Rank rank) {
  if (dependence_ == nullptr) return;
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  const sim::Object* comm =
      FamilyOf(call.op) == Family::kCollective ? mirror_.Find(rank, call.object) : nullptr;
  if (comm != nullptr && !state().context(comm->membership.context).group->inter() &&
      OnlyContributes(call, comm->membership.member)) {
    actor.needless_wait = {call, actor.steps_heard_of, dependence_->steps().size()};
  } else if (MayBringOrder(call) && (!IsPassiveTarget(call.op) || actor.has_looked)) {
    actor.steps_heard_of = dependence_->steps().size();
    actor.needless_wait.reset();
    actor.has_looked = false;
  }
}

// What the rank does now would have changed the outcome of another rank's earlier step.
void SteeredRun::CheckOvertaking(Rank rank, std::size_t step) {
  const std::optional<NeedlessWait>& wait = ranks_[rank].needless_wait;
  if (!wait || step < wait->first || step >= wait->end ||
      dependence_->steps()[step].move.actor == rank)
    return;
  RemarkOn(wait->call,
           "the schedules in which a rank leaves " + ProgramName(wait->call.op, wait->call.form) +
               " before the others enter it, and overtakes what they do before it",
           true);
}

void SteeredRun::Release(Rank rank) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  PayDebts(rank);
  NoteOrder(rank);
  if (Unlocks(call.op)) actor.locks.erase(LockNamedBy(call));
  mirror_.Leave(rank);
  actor.status = call.op == Op::kFinalize ? Status::kFinished : Status::kRunning;
  actor.prepared = false;
  channel_.Tell(rank, {.numbers = actor.outcome, .arrivals = std::exchange(actor.arrivals, {})});
}

std::uint64_t SteeredRun::ValueOf(const Stretch& memory) const {
  const std::int64_t size = memory.bytes.end - memory.bytes.begin;
  const std::uint64_t changes = ranks_[memory.rank].changes;
  if (size < 0 || size > kMostBytesCompared) return changes;
  return channel_.HashOfMemory(memory.rank, memory.bytes).value_or(changes);
}

void SteeredRun::Look(Rank rank, std::int64_t call, const std::vector<Stretch>& memory) {
  ranks_[rank].has_looked = true;
  Trail& trail = ranks_[rank].trail;
  if (trail.Find(call) == nullptr) return;
  trail.Find(call)->looked = true;
  for (const Stretch& stretch : memory) trail.Saw(call, {stretch, ValueOf(stretch)});
}

bool SteeredRun::Land(Rank origin, std::int64_t call) {
  const Transfer transfer = transfers_.Take(origin, call);
  Actor& actor = ranks_[origin];
  actor.has_looked |= transfer.fetches();
  const std::uint64_t before = ValueOf(transfer.target);
  if (Trail::Entry* entry = actor.trail.Find(call)) {
    entry->pending = false;
    entry->looked = transfer.fetches();
    actor.trail.Saw(call, {transfer.target, before});
  }
  channel_.Order(origin,
                 {.kind = transfer.passive ? Kind::kLand : Kind::kIssue, .id = transfer.id});
  if (transfer.contested) {
    // Only a fence completes it, and that takes every member.
    const std::vector<sim::Side>& sides = state().windows.at(transfer.window).sides;
    for (const sim::Side& side : sides) channel_.Tell(side.rank, {.kind = Kind::kFence});
    for (const sim::Side& side : sides) channel_.Next(side.rank);
  }
  if (!transfer.footprint.writes) return false;
  std::uint64_t& changes = ranks_[transfer.target.rank].changes;
  ++changes;
  if (ValueOf(transfer.target) == before) {
    --changes;
    return false;
  }
  std::vector<Update>& updates = ranks_[transfer.target.rank].updates[transfer.target.bytes];
  if (updates.size() == 2) updates.erase(updates.begin());
  updates.push_back({updates_++, {.op = transfer.op, .rank = origin, .site = transfer.site}});
  actor.trail.Acted(call);
  return true;
}

void SteeredRun::Began(const sim::Access& access, const sim::Past& past, const sim::Holds&) {
  if (access.manner.role == sim::Role::kTarget) transfers_.Admit(access, past.issue, CurrentStep());
}

void SteeredRun::Matched(const sim::Send& send, const sim::Receive& receive) {
  Actor& actor = ranks_[receive.place.rank];
  const auto posted = actor.receives.extract(receive.place.index);
  if (posted.empty()) return;
  actor.arrivals.push_back(
      {posted.mapped().id, send.envelope.source - receive.first_peer, send.envelope.tag});
}

void SteeredRun::Sent(const sim::Send& send) {
  if (dependence_ == nullptr) return;
  for (Question& question : questions_) {
    if (!question.pattern || !send.envelope.Fits(*question.pattern) ||
        !question.known.insert(send.envelope.source).second)
      continue;
    CheckOvertaking(send.place.rank, question.step);
    if (std::ranges::none_of(dependence_->steps()[question.step].effects,
                             [&](sim::Stamp effect) { return send.clock.Observes(effect); }))
      reopened_.push_back(question.step);
  }
}

void SteeredRun::ReopenQuestions() {
  if (dependence_ == nullptr) return;
  std::erase_if(questions_, [&](Question& question) {
    if (question.pattern) return false;
    const Poll poll(mirror_, *question.poll);
    const std::size_t known = question.known.size();
    std::ranges::copy(poll.Findings(), std::inserter(question.known, question.known.end()));
    if (question.known.size() > known) reopened_.push_back(question.step);
    return !poll.CanFindMore();
  });
}

}  // namespace rmacheck::steering
