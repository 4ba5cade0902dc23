#include "checker/replay/scheduler.h"

#include <algorithm>
#include <map>

#include "checker/replay/lock_evidence.h"
#include "checker/replay/order_inference.h"
#include "sim/rma/pending.h"

namespace rmacheck::replay {
namespace {

// A rank does not run further ahead of its targets than this many operations, if it can be helped.
constexpr std::int64_t kLongestBacklog = 1024;
// Clocks of different hosts can be this many calls apart before values stop correcting them.
constexpr std::int64_t kPostponementsAcrossHosts = 100'000;
// With this many ranks, a turn for each at every call would find their state out of the cache.
constexpr Rank kRanksThatRunAhead = 256;
// In calls. A witness has to hold all epochs that are open at once.
constexpr int kLongestLead = 31;
// An operation that is not flushed for this many calls is worth naming, whatever comes later.
constexpr std::int64_t kCallsOfAHang = 10'000;

// These do all their work when entered, so that is what their time orders.
bool ActsOnEntry(const Event& event) {
  const Family family = FamilyOf(event.op);
  return family == Family::kOneSided || family == Family::kMemory || family >= Family::kProgram ||
         event.op == Op::kCut || event.op == Op::kUnmodelled || event.op == Op::kWinDetach ||
         (event.op == Op::kFinalize && IsShmem(event.form)) ||
         (family == Family::kFileAccess && event.form == Form::kRequest);
}

// The others come to the same whenever they are left, once nothing blocks them.
bool IsOrderedByTime(const Replayer& machine, const Event& event) {
  if (event.op == Op::kWinLock) return machine.DependsOnWindow(event);
  return !IsAnyOf(event.op, {Op::kWinPost, Op::kWinStart, Op::kWinComplete, Op::kWinWait,
                             Op::kWinFence, Op::kBarrier});
}

}  // namespace

bool WasStopped(std::string_view failure) {
  return failure.find(kTimedOut) != failure.npos || failure.find(kInterruptedBy) != failure.npos;
}

Scheduler::Scheduler(const Trace& trace, Replayer& machine, Observer& observer, Listener& listener)
    : info_(trace.info()),
      machine_(machine),
      observer_(observer),
      listener_(listener),
      clocks_(info_),
      threads_(info_.actors()) {
  if (info_.ranks >= kRanksThatRunAhead && info_.threads.empty() && !info_.has_accesses)
    longest_lead_ = kLongestLead;
  most_postponements_ =
      clocks_.single() ? 8 * std::int64_t{info_.ranks} : kPostponementsAcrossHosts;
  for (Rank rank = 0; rank < info_.actors(); ++rank) {
    threads_[rank].reader = trace.Open(rank);
    ready_.emplace(0, rank);
  }
  if (info_.has_accesses) return;
  std::map<Rank, std::vector<Rank>> by_process;
  for (Rank actor = info_.ranks; actor < info_.actors(); ++actor) {
    const Rank process = info_.ProcessOf(actor);
    by_process.try_emplace(process, 1, process).first->second.push_back(actor);
  }
  for (auto& [process, actors] : by_process) {
    const std::vector<Rank>& siblings = families_.emplace_back(std::move(actors));
    for (const Rank actor : siblings) threads_[actor].siblings = siblings;
  }
}

bool Scheduler::Run() {
  do {
    while (!ready_.empty() && !stopped_ && !machine_.state().halted) {
      const Rank rank = ready_.top().second;
      ready_.pop();
      Advance(rank);
    }
  } while (!stopped_ && !machine_.state().halted && (WakeYielders() || WakeFollower()));
  if (WasStopped(info_.failure) && !machine_.state().halted) NameUnflushed();
  if (stopped_) return false;
  Conclude();
  return true;
}

void Scheduler::Advance(Rank rank) {
  Track& thread = threads_[rank];
  while (thread.stage != Stage::kFresh || Enter(rank)) {
    if (machine_.state().halted || thread.stage == Stage::kOver || !Leave(rank)) return;
  }
}

bool Scheduler::Enter(Rank rank) {
  Track& thread = threads_[rank];
  if (machine_.state().halted) return false;
  if (thread.events.empty()) thread.events = thread.reader->Read();
  if (thread.events.empty()) {
    thread.stage = Stage::kOver;
    thread.reader.reset();
    machine_.Finish(rank, observer_);
    return false;
  }
  const Event& event = thread.events.front();
  if (ActsOnEntry(event)) {
    if (WaitUntil(rank, event.entered != 0 ? event.entered : event.returned)) return false;
  } else if (!thread.siblings.empty() && (info_.instrumented || event.Has(flag::kInTurn))) {
    if (WaitUntil(rank, event.entered)) return false;
  }
  if (!listener_.Entering(event)) {
    stopped_ = true;
    return false;
  }
  machine_.Enter(event, observer_);
  thread.stage = Stage::kEntered;
  thread.impatient = false;
  listener_.Entered(event);
  if (FamilyOf(event.op) == Family::kOneSided) return true;
  expects_finalize_ |= event.op == Op::kInit;
  if (event.op == Op::kCut || event.op == Op::kUnmodelled) {
    thread.unrecorded = blind_ = true;
    thread.stage = Stage::kOver;
  }
  if (!clocks_.single()) CompareClocks(event);
  Wake(thread.waiters);
  Wake(waiting_for_any_);
  return true;
}

void Scheduler::CompareClocks(const Event& entered) {
  Track& thread = threads_[entered.rank];
  std::erase_if(thread.blocked, [&](Rank rank) { return threads_[rank].blocker != entered.rank; });
  for (const Rank rank : thread.blocked)
    clocks_.Compare(threads_[rank].events.front(), entered, thread.time);
}

bool Scheduler::Leave(Rank rank) {
  Track& thread = threads_[rank];
  const Event& event = thread.events.front();
  const bool one_sided = OnlyIssues(event.op, event.form);
  if (event.Has(flag::kUnfinished)) return false;
  if (!one_sided) {
    const bool by_entry = thread.stage == Stage::kEntered &&
                          IsOrderedByEntry(machine_.state(), machine_.evidence(), event);
    const bool ahead = thread.lead < longest_lead_ && !IsOrderedByTime(machine_, event);
    if (!ahead && WaitUntil(rank, by_entry ? event.entered : event.returned)) return false;
    if (blind_ && machine_.DependsOnWindow(event)) {
      thread.unrecorded = true;
      return false;
    }
    if (const std::optional<Rank> blocker = machine_.Blocker(event)) {
      Park(rank, info_.threads.empty() ? *blocker : kAny);
      if (!clocks_.single() && std::exchange(thread.blocker, *blocker) != *blocker &&
          *blocker != kAny)
        threads_[*blocker].blocked.push_back(rank);
      return false;
    }
    if (Postpone(rank, event)) return false;
    thread.blocker = kAny;
    thread.lead = ahead ? thread.lead + 1 : 0;
  }
  machine_.Leave(event, observer_);
  thread.stage = Stage::kFresh;
  thread.postponements = 0;
  thread.impatient = false;
  listener_.Left(event);
  thread.events = thread.events.subspan(1);
  if (!one_sided) {
    Wake(info_.threads.empty() ? thread.waiters : waiting_for_any_);
    return true;
  }
  if (machine_.state().ranks[rank].backlog != 0) return !YieldToTarget(rank, event);
  if (event.entered == 0) TakeRepeats(rank, event);
  return true;
}

void Scheduler::TakeRepeats(Rank rank, const Event& model) {
  std::span<const Event>& events = threads_[rank].events;
  const State& state = machine_.state();
  if (events.empty() || !Repeats(events.front(), model) || state.calls < calls_before_series_ ||
      !FindSeries(machine_, model, events, series_)) {
    return;
  }
  const std::size_t taken = listener_.Repeating(series_);
  // A listener that declines is not asked again at every call.
  if (taken == 0) calls_before_series_ = state.calls + std::ssize(series_.origins);
  machine_.Repeat(rank, static_cast<std::int64_t>(taken));
  events = events.subspan(taken);
}

// True if another rank has something earlier to do.
bool Scheduler::WaitUntil(Rank rank, std::int64_t time) {
  Track& thread = threads_[rank];
  if (time == 0) return false;
  thread.time = std::max(thread.time, clocks_.Common(rank, time));
  if (ready_.empty() || Turn(thread.time, rank) < ready_.top())
    return !thread.siblings.empty() && Follow(rank);
  ready_.emplace(thread.time, rank);
  return true;
}

// The threads of a rank share a clock, so one waits for another's earlier step that is held up.
bool Scheduler::Follow(Rank rank) {
  Track& thread = threads_[rank];
  const auto is_behind = [&](Rank sibling) {
    const Track& other = threads_[sibling];
    return (other.parked || other.postponements > 0) && other.time < thread.time;
  };
  if (thread.impatient || std::ranges::none_of(thread.siblings, is_behind)) return false;
  Park(rank, kAny);
  thread.following = true;
  return true;
}

// What the other thread waits for may be this one's step after all.
bool Scheduler::WakeFollower() {
  Track* first = nullptr;
  for (const Rank rank : waiting_for_any_) {
    Track& thread = threads_[rank];
    if (thread.parked && thread.following && (first == nullptr || thread.time < first->time))
      first = &thread;
  }
  if (first == nullptr) return false;
  first->impatient = true;
  Wake(waiting_for_any_);
  return true;
}

// True if the call has been put off, as another rank's call may really have come first.
bool Scheduler::Postpone(Rank rank, const Event& event) {
  Track& thread = threads_[rank];
  const Family family = FamilyOf(event.op);
  if (ready_.empty() ||
      (family != Family::kEpoch && family != Family::kCompletion && !IsShmem(event.form)))
    return false;
  const State& state = machine_.state();
  if (thread.stage == Stage::kEntered && IsOrderedByEntry(state, machine_.evidence(), event)) {
    thread.stage = Stage::kReturned;
    if (ready_.top().first < clocks_.Common(rank, event.returned) &&
        (IsContended(state, event) || IsPremature(state, machine_.evidence(), event) ||
         FetchesBlindly(state, machine_.evidence(), event))) {
      return WaitUntil(rank, event.returned);
    }
    thread.stage = Stage::kEntered;
  }
  // A schedule that was written down has one time for each call, and means it.
  if (event.entered == event.returned || thread.postponements == most_postponements_) return false;
  const bool others_may_be_behind = !clocks_.single() || parked_ > 0 || thread.postponements > 0 ||
                                    (state.ranks[rank].backlog > 0 && IsContended(state, event));
  if (!others_may_be_behind || !machine_.DependsOnWindow(event) ||
      !IsPremature(state, machine_.evidence(), event)) {
    return false;
  }
  ++thread.postponements;
  thread.stage = Stage::kReturned;
  ready_.emplace(ready_.top().first + 1, rank);
  return true;
}

// True if the rank has been parked until its target catches up.
bool Scheduler::YieldToTarget(Rank rank, const Event& event) {
  const RankState& state = machine_.state().ranks[rank];
  const bool timed = event.entered != 0;
  if (ready_.empty() || (timed && state.backlog < kLongestBacklog)) return false;
  if (state.backlog >= kLongestBacklog && machine_.GrantLatest(event, observer_)) return false;
  const auto window = machine_.state().windows.find(state.latest_backlog.window);
  if (window == machine_.state().windows.end() || !info_.threads.empty() ||
      !machine_.state().ProcessOf(rank).open_locks.empty())
    return false;
  Park(rank, window->second.sides[state.latest_backlog.target].rank);
  if (std::ssize(yielding_) > 2 * std::int64_t{info_.ranks}) {
    std::ranges::sort(yielding_);
    yielding_.erase(std::unique(yielding_.begin(), yielding_.end()), yielding_.end());
  }
  yielding_.push_back(rank);
  return true;
}

void Scheduler::Park(Rank rank, Rank blocker) {
  threads_[rank].parked = true;
  ++parked_;
  (blocker == kAny ? waiting_for_any_ : threads_[blocker].waiters).push_back(rank);
}

void Scheduler::Wake(std::vector<Rank>& waiters) {
  for (const Rank rank : waiters) {
    Track& thread = threads_[rank];
    if (!std::exchange(thread.parked, false)) continue;
    thread.following = false;
    --parked_;
    ready_.emplace(thread.time, rank);
  }
  waiters.clear();
}

bool Scheduler::WakeYielders() {
  std::erase_if(yielding_, [&](Rank rank) { return threads_[rank].stage != Stage::kFresh; });
  Wake(yielding_);
  return !ready_.empty();
}

std::vector<RankStatus> Scheduler::Statuses() const {
  std::vector<RankStatus> statuses(threads_.size());
  for (std::size_t rank = 0; rank < threads_.size(); ++rank) {
    const Track& thread = threads_[rank];
    if (thread.stage == Stage::kEntered || thread.stage == Stage::kReturned) {
      statuses[rank].call = &thread.events.front();
    } else if (thread.stage == Stage::kOver && !thread.unrecorded) {
      statuses[rank].ended = !expects_finalize_ || rank >= static_cast<std::size_t>(info_.ranks) ||
                             machine_.state().ranks[rank].finalized;
    }
  }
  return statuses;
}

void Scheduler::ReportDeath() {
  const Event* call = Statuses()[info_.death->rank].call;
  if (call == nullptr || !call->Has(flag::kUnfinished) || call->op == Op::kAbort) return;
  const CallInstance& place = machine_.state().ranks[call->rank].place;
  observer_.Found({.kind = Kind::kAssertion,
                   .message = place.who() + " " + info_.death->how() + " inside " + place.name(),
                   .sides = {{place, "never returns"}}});
}

// The job may have hung for want of a flush. Its trace is then long, and may not be read to its
// end.
void Scheduler::NameUnflushed() {
  const State& state = machine_.state();
  const std::vector<RankStatus> statuses = Statuses();
  for (Rank rank = 0; rank < info_.ranks; ++rank) {
    for (const CallInstance& update : UnflushedUpdates(state, rank, statuses[rank].call)) {
      if (stopped_ && state.calls - update.serial < kCallsOfAHang) continue;
      observer_.Unchecked(update,
                          "whether the job hangs because an " + update.name() + " " +
                              std::string(kNeverFlushed) + "; rmacheck explore tells",
                          true);
    }
  }
}

void Scheduler::Conclude() {
  const State& state = machine_.state();
  if (info_.death && info_.death->is_inside_call()) ReportDeath();
  if (state.halted) return;
  std::vector<RankStatus> statuses = Statuses();
  bool hung = false;
  for (std::size_t rank = 0; rank < threads_.size(); ++rank) {
    if (threads_[rank].unrecorded) statuses[rank] = {};
    hung |= statuses[rank].call != nullptr && statuses[rank].call->Has(flag::kUnfinished);
  }
  if (std::optional<Finding> deadlock = FindDeadlock(machine_, statuses)) {
    if (!hung && expects_finalize_) deadlock->certainty = Certainty::kPredicted;
    observer_.Found(*deadlock);
  }
  machine_.Drain(observer_);
  for (std::size_t rank = 0; rank < threads_.size(); ++rank) {
    const CallInstance& place = state.ranks[rank].place;
    const Event* call = statuses[rank].call;
    if (threads_[rank].unrecorded || statuses[rank].ended) continue;
    if (call == nullptr) {
      observer_.Unfinished(place, place.is_pe ? "the trace ends before shmem_finalize"
                                              : "the trace ends before MPI_Finalize");
    } else if (call->Has(flag::kUnfinished)) {
      if (call->op != Op::kAbort) observer_.Unfinished(place, place.name() + " never returned");
    } else if (!blind_) {
      observer_.Unchecked(
          place, "the rest of the run, as nothing in the trace lets " + place.name() + " return",
          true);
    }
  }
}

}  // namespace rmacheck::replay
