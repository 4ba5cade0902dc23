#include "checker/systems/trace/reordering.h"

#include <algorithm>

#include "sim/core/hash.h"
#include "sim/order/protection.h"

namespace rmacheck {
namespace {

const sim::Access& SideOf(const Race& race, int side) {
  return side == 0 ? race.earlier.access : race.later;
}

// Whether `call` may give the program the result of an earlier `fetch`.
bool MayDeliver(const Event& call, const Event& fetch) {
  if (IsShmem(fetch.form)) return fetch.form == Form::kShmem || FamilyOf(call.op) == Family::kShmem;
  if (FamilyOf(call.op) == Family::kCompletion) return true;
  return CompletesAtOrigin(call.op) && call.object == fetch.object &&
         (!NamesTarget(call.op) || call.peer == fetch.peer);
}

}  // namespace

Script::Script(const TraceSlice& slice, const Outcomes& outcomes)
    : slice(slice), outcomes(outcomes), rematcher(slice, outcomes), calls(slice.ended.size()) {
  for (const RecordedCall& call : slice.calls) calls[call.event.rank].push_back(&call);
  for (const RecordedCall& call : slice.unfinished) calls[call.event.rank].push_back(&call);
}

Reordering::Reordering(const Script& script, const Race* race, sim::Buffering buffering)
    : script_(&script),
      race_(race),
      machine_(*script.slice.start),
      cursors_(script.calls.size()),
      claims_(script.rematcher.first_claims()) {
  machine_.set_buffering(buffering);
  for (Rank rank = 0; rank < std::ssize(cursors_); ++rank) {
    const RecordedCall* call = Current(rank);
    cursors_[rank].entered = call != nullptr && call->place.serial < machine_.state().calls;
  }
}

const RecordedCall* Reordering::Current(Rank rank) const {
  const Cursor& cursor = cursors_[rank];
  if (cursor.rematched) return cursor.rematched.get();
  return cursor.next < script_->calls[rank].size() ? script_->calls[rank][cursor.next] : nullptr;
}

bool Reordering::EntryIsChoice(const RecordedCall& call) const {
  const Event& event = call.event;
  // Once issued, an update can be seen by another rank's fetch.
  const bool updates =
      IsAtomic(event.op) && event.reduction != static_cast<std::int64_t>(Reduction::kNoOp);
  return updates || script_->rematcher.Ambiguous(call.place) != nullptr;
}

bool Reordering::ReturnIsChoice(const RecordedCall& call) const {
  return call.event.op != Op::kWinSync && machine_.DependsOnWindow(call.event);
}

bool Reordering::IsHeldBack(const RecordedCall& call) const {
  if (race_ == nullptr) return false;
  if (race_->conflict.kind == sim::Kind::kDeadlock) {
    return call.place.SameCall(race_->earlier.access.place) ||
           call.place.SameCall(race_->later.place);
  }
  const sim::Tick tick = sim::LeaveTick(call.place.index);
  for (const int side : {0, 1}) {
    const std::optional<PastAccess>& recorded = script_->slice.sides[side];
    const sim::Access& other = SideOf(*race_, 1 - side);
    // To other handles, a file access starts at the sync before it.
    if (!recorded || (sim::IsInFile(other.kind.role) &&
                      machine_.state().ranks[other.place.rank].tick >= other.start))
      continue;
    const auto ends_here = [&](sim::Stamp end) {
      return end.rank == call.place.rank && end.tick == tick;
    };
    if (call.place.SameCall(recorded->access.place) && !sides_[side]) continue;
    if (ends_here(recorded->end)) return true;
    if (!ends_here(recorded->early_end)) continue;
    const std::optional<sim::Conflict> conflict = sim::FindConflict(SideOf(*race_, side), other);
    if (conflict && (conflict->ending == sim::Ending::kEarlyOrFull ||
                     conflict->ending == sim::Ending::kEarlyBeforeCall)) {
      return true;
    }
  }
  return false;
}

// Whether the message is sent only once a side of the race has ended.
bool Reordering::IsTooLate(const sim::Send& send) const {
  return std::ranges::any_of(script_->slice.sides, [&](const std::optional<PastAccess>& side) {
    return side && send.clock.Forces(side->end);
  });
}

// A fetch that stays pending until the fault need not get the value that it got in the recorded
// run.
bool Reordering::IsNeverReceived(Rank rank) const {
  const auto rest = std::span(script_->calls[rank]).subspan(cursors_[rank].next);
  const Event& fetch = rest.front()->event;
  if (race_ == nullptr || FamilyOf(fetch.op) != Family::kOneSided || !fetch.Has(flag::kHasFetched))
    return false;
  for (const RecordedCall* call : rest) {
    if (IsHeldBack(*call)) return true;
    if (MayDeliver(call->event, fetch)) return false;
  }
  return false;
}

bool Reordering::HasReached(const sim::Clock& clock, Rank except) const {
  const std::vector<sim::RankState>& ranks = machine_.state().ranks;
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    if (rank != except && ranks[rank].tick < clock.Forced(rank)) return false;
  }
  return true;
}

bool Reordering::CanEnter(const RecordedCall& call) const {
  // OpenSHMEM's barriers and unlocks complete operations as they are entered.
  const auto is_ended = [&](const std::optional<PastAccess>& side) {
    return side && side->end.rank == call.place.rank &&
           side->end.tick == sim::EnterTick(call.place.index);
  };
  if (race_ != nullptr && race_->conflict.kind != sim::Kind::kDeadlock &&
      IsShmem(call.event.form) && std::ranges::any_of(script_->slice.sides, is_ended))
    return false;
  return call.entered.empty() || HasReached(call.entered, call.event.rank);
}

bool Reordering::CanReturn(const RecordedCall& call) const {
  if (call.left.empty() || IsHeldBack(call)) return false;
  if (OnlyIssues(call.event.op, call.event.form)) return true;
  return HasReached(call.left, call.event.rank) && !machine_.Blocker(call.event);
}

std::int64_t Reordering::Settle() {
  std::int64_t steps = 0;
  for (std::int64_t before = -1; steps != before;) {
    before = steps;
    for (Rank rank = 0; rank < std::ssize(cursors_); ++rank) {
      while (const RecordedCall* call = valid() && !raced_ ? Current(rank) : nullptr) {
        if (cursors_[rank].entered ? ReturnIsChoice(*call) || !CanReturn(*call)
                                   : EntryIsChoice(*call) || !CanEnter(*call))
          break;
        Make({.actor = rank});
        ++steps;
      }
    }
  }
  return steps;
}

std::vector<Move> Reordering::Moves() const {
  std::vector<Move> moves;
  for (Rank rank = 0; rank < std::ssize(cursors_); ++rank) {
    const RecordedCall* call = Current(rank);
    if (call == nullptr || (!cursors_[rank].entered && !CanEnter(*call))) continue;
    const sim::Receive* receive =
        cursors_[rank].entered ? nullptr : script_->rematcher.Ambiguous(call->place);
    if (receive != nullptr) {
      std::vector<const sim::Send*> sends = script_->rematcher.Choices(*receive, claims_);
      std::stable_partition(sends.begin(), sends.end(),
                            [&](const sim::Send* send) { return !IsTooLate(*send); });
      for (const sim::Send* send : sends) {
        moves.push_back({.kind = Move::Kind::kMatch,
                         .actor = rank,
                         .which = send->envelope.tag,
                         .option = send->envelope.source});
      }
    } else if (!cursors_[rank].entered || CanReturn(*call)) {
      moves.push_back({.actor = rank});
    }
  }
  const std::span<const RecordedCall> recorded = script_->slice.calls;
  std::ranges::stable_sort(moves, {}, [&](const Move& move) {
    const RecordedCall* call = script_->calls[move.actor][cursors_[move.actor].next];
    return call->left.empty() ? std::ssize(recorded) : call - recorded.data();
  });
  return moves;
}

void Reordering::Make(const Move& move) {
  Cursor& cursor = cursors_[move.actor];
  const RecordedCall* call = Current(move.actor);
  if (cursor.entered) {
    machine_.Leave(call->event, *this);
    trail_.calls.push_back(call);
    if (cursor.rematched) trail_.rematched.push_back(std::move(cursor.rematched));
    cursor = {.next = cursor.next + 1};
    return;
  }
  if (move.kind == Move::Kind::kMatch) {
    const sim::Receive& receive = *script_->rematcher.Ambiguous(call->place);
    auto rematched = std::make_shared<RecordedCall>(*call);
    rematched->event.flags |= flag::kHasMatch;
    rematched->event.matched_source = move.option - receive.first_peer;
    rematched->event.matched_tag = move.which;
    cursor.rematched = std::move(rematched);
    ++claims_[{receive.pattern.context, receive.pattern.destination,
               static_cast<sim::Member>(move.option), move.which}];
  } else if (IsNeverReceived(move.actor)) {
    auto blind = std::make_shared<RecordedCall>(*call);
    blind->event.flags &= ~flag::kHasFetched;
    cursor.rematched = std::move(blind);
  } else {
    script_->rematcher.ClaimAsRecorded(call->place, claims_);
  }
  cursor.entered = true;
  machine_.Enter(Current(move.actor)->event, *this);
}

bool Reordering::ShowsRace() const {
  if (raced_ || race_ == nullptr) return raced_;
  // An operation that waits for a lock begins as soon as the lock can be granted.
  for (const int side : {0, 1}) {
    const sim::CallInstance& place = SideOf(*race_, side).place;
    if (machine_.state().ranks[place.rank].tick < sim::EnterTick(place.index)) return false;
  }
  Reordering drained = *this;
  drained.machine_.Drain(drained);
  return drained.raced_;
}

bool Reordering::HasEnded(Rank rank) const {
  return Current(rank) == nullptr && script_->slice.ended[rank];
}

// A worker that makes no MPI call from here on cannot free its rank.
bool Reordering::IsBystander(Rank thread) const {
  const sim::State& state = machine_.state();
  if (thread < std::ssize(state.processes) || state.has_accesses || !script_->slice.ended[thread])
    return false;
  return std::ranges::all_of(std::span(script_->calls[thread]).subspan(cursors_[thread].next),
                             [](const RecordedCall* call) {
                               const Family family = FamilyOf(call->event.op);
                               return family == Family::kMemory || family == Family::kProgram;
                             });
}

std::optional<sim::Finding> Reordering::Deadlock() const {
  std::vector<sim::RankStatus> statuses(cursors_.size());
  for (Rank rank = 0; rank < std::ssize(cursors_); ++rank) {
    if (cursors_[rank].entered) statuses[rank].call = &Current(rank)->event;
    statuses[rank].ended = HasEnded(rank) || IsBystander(rank);
  }
  return sim::FindDeadlock(machine_, statuses);
}

std::uint64_t Reordering::Digest() const {
  std::uint64_t digest = machine_.Digest();
  for (const sim::RankState& rank : machine_.state().ranks)
    digest = sim::Hash(digest, rank.tick, rank.backlog);
  for (const auto& [envelope, count] : claims_) {
    digest = sim::Hash(digest, envelope.context, envelope.destination, envelope.source,
                       envelope.tag, count);
  }
  // Receives that are still waiting differ in whom they wait for.
  for (const auto& [id, message] : machine_.state().messages.live) {
    if (message.receive && message.expected) {
      digest += sim::Hash(message.receive->place.rank, message.receive->place.index,
                          message.expected->source);
    }
  }
  return digest;
}

std::int64_t Reordering::Bytes() const {
  std::size_t bytes = trail_.calls.size() * sizeof(void*);
  for (const auto& [space, values] : machine_.evidence().values) {
    bytes += values.cells.size() * sizeof(replay::Cell) +
             values.in_flight.size() * sizeof(sim::Transfer);
  }
  return static_cast<std::int64_t>(bytes);
}

std::int64_t Reordering::BytesOfWindows() const {
  constexpr std::size_t kOfPair =
      sizeof(sim::OriginTargetState) + sizeof(replay::Writes) + sizeof(sim::PastHold);
  std::size_t bytes = 0;
  for (const auto& [id, window] : machine_.state().windows) {
    for (const sim::WindowMember& side : window.sides)
      bytes += sizeof side + sizeof(replay::MemberEvidence) + side.links.size() * kOfPair;
  }
  return static_cast<std::int64_t>(bytes);
}

Schedule Reordering::ToSchedule() const {
  Schedule schedule;
  for (const RecordedCall* call : trail_.calls) schedule.calls.push_back(*call);
  for (Rank rank = 0; rank < std::ssize(cursors_); ++rank) {
    if (cursors_[rank].entered) schedule.unfinished.push_back(*Current(rank));
    schedule.ended.push_back(HasEnded(rank) || IsBystander(rank));
  }
  return schedule;
}

void Reordering::Began(const sim::Access& access, const sim::StartClocks& past,
                       const sim::Holds& /*holds*/) {
  if (race_ == nullptr || race_->conflict.kind == sim::Kind::kDeadlock) return;
  for (const int side : {0, 1}) {
    const sim::Access& wanted = SideOf(*race_, side);
    if (!access.place.SameCall(wanted.place) || access.kind.role != wanted.kind.role ||
        access.kind.writes != wanted.kind.writes) {
      continue;
    }
    sides_[side] = {.access = access};
    const std::optional<PastAccess>& other = sides_[1 - side];
    if (!other || other->access.space != access.space) continue;
    raced_ |= FindUnorderedConflict(*other, access, past, sim::Order::kLucky) &&
              !sim::ExcludeEachOther({other->access, nullptr}, {access, nullptr});
  }
}

void Reordering::Completed(sim::CompletionGroup completion, sim::Stamp when,
                           const sim::Holds& holds) {
  for (std::optional<PastAccess>& side : sides_) {
    if (side) NoteCompletion(*side, completion, when, holds);
  }
}

void Reordering::Matched(const sim::Send& send, const sim::Receive& receive) {
  valid_ &= script_->rematcher.LooksTheSame(send, receive);
}

void Reordering::Fetched(const sim::CallInstance& place, const sim::Reading& reading) {
  if (script_->outcomes.initial_values.contains(reading.initial)) return;
  const auto recorded = script_->outcomes.writers.find({place.rank, place.index});
  valid_ &= reading.explained || recorded == script_->outcomes.writers.end() ||
            recorded->second == reading.writers;
}

}  // namespace rmacheck
