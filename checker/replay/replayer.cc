#include "checker/replay/replayer.h"

#include <algorithm>
#include <utility>

#include "checker/replay/lock_evidence.h"
#include "checker/replay/order_inference.h"
#include "sim/core/hash.h"
#include "sim/messages/requests.h"
#include "sim/rma/grants.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::replay {

namespace {

// A compare-and-swap that failed leaves nothing for a later epoch to read.
bool LeavesData(const Transfer& transfer) {
  const bool failed = transfer.access.place.op == Op::kCompareAndSwap && transfer.fetched &&
                      transfer.compare && transfer.fetched != transfer.compare;
  return transfer.access.kind.writes && !failed;
}

bool PassiveCallDependsOnWindow(const State& state, const Event& event) {
  if (NamesTarget(event.op) && event.peer == kProcNull) return false;
  if (event.op == Op::kWinSync) return true;
  const auto [id, member] = state.ProcessOf(event.rank).handles.MembershipIn(event.object);
  const Window& window = state.windows.at(id);
  if (Locks(event.op)) {
    const MemberRange targets = TargetsLockedAtOnce(window, member, event, state.unbuffered);
    return targets.begin < targets.end && !event.Has(flag::kNoCheck);
  }
  const WindowMember& side = window.sides[member];
  return std::ranges::any_of(side.busy_targets, [&](Member target) {
    const OriginTargetState& link = side.links.at(target);
    return (!NamesTarget(event.op) || target == event.peer) &&
           (CompletesAtTarget(event.op) ? link.busy : link.fetching);
  });
}

// Values are followed only where passive epochs have made them known, so bulk epochs pay nothing.
void FollowOrForget(const Step& step, Transfer&& write) {
  const Access& access = write.access;
  const auto values = step.evidence.values.find(access.space);
  if (values == step.evidence.values.end()) return;
  const auto known = values->second.cells.Overlapping({access.bytes.begin(), access.bytes.end()});
  if (!write.operand || known.first == known.last) return values->second.cells.Forget(access.bytes);
  Launch(step, std::move(write));
}

}  // namespace

Replayer::Replayer(const TraceInfo& info, Premises premises)
    : Machine(info),
      evidence_{.loops = std::vector<WaitLoop>(info.actors()), .premises = std::move(premises)} {}

Replayer Replayer::WithCertainOrder(const TraceInfo& info) {
  Replayer replayer(info);
  replayer.state_.has_accesses = true;
  replayer.evidence_.premises.follows_values = false;
  return replayer;
}

// The thread may have learned of every call that the other threads of its rank have returned from.
void Replayer::TakeTurn(Rank thread) {
  if (evidence_.Assumes(Doubt::kUnseenThreadOrder))
    state_.ranks[thread].clock.Join(state_.ProcessOf(thread).returned);
}

void Replayer::AwaitFile(const Event& test) {
  const Clock* change = UnorderedChangeSeenBy(state_, test);
  if (change != nullptr && evidence_.Assumes(Doubt::kUnseenFileLoop))
    state_.ranks[test.rank].clock.Join(*change);
}

void Replayer::Repeat(Rank rank, std::int64_t calls) {
  RankState& self = state_.ranks[rank];
  self.place.index += calls;
  self.place.serial += calls;
  state_.calls += calls;
  self.clock.Advance(self.tick += 2 * calls);
}

void Replayer::Drain(Observer& observer) {
  if (state_.halted || state_.ranks.empty()) return;
  const Event none{};
  sim::Step step = StepOf(none, observer);
  StartBacklogs(step);
  CheckDeferredBounds(step);
}

bool Replayer::GrantLatest(const Event& event, Observer& observer) {
  sim::Step step = StepOf(event, observer);
  const auto [id, target] = step.self.latest_backlog;
  if (!state_.windows.contains(id)) return false;
  const Member member = state_.context(id).group->MemberOf(step.process.rank);
  return state_.windows.at(id).sides[target].lock.waiting.contains(member) &&
         GrantIfFree(step, id, member, target);
}

bool Replayer::DependsOnWindow(const Event& event) const {
  if (state_.ranks[event.rank].refused) return false;
  if (IsPassiveTarget(event.op)) return PassiveCallDependsOnWindow(state_, event);
  if (IsShmem(event.form)) {
    return Fetches(event.op) ? event.form == Form::kShmem
                             : IsAnyOf(event.op, {Op::kWaitUntil, Op::kTestWord, Op::kSetLock,
                                                  Op::kTestLock, Op::kQuiet});
  }
  const auto& live = state_.ProcessOf(event.rank).handles.live;
  return FamilyOf(event.op) == Family::kCompletion &&
         std::ranges::any_of(AwaitedRequests(event), [&](Handle request) {
           return live.at(request).operation.fetches_from.window != kNoContext;
         });
}

std::uint64_t Replayer::Digest() const {
  std::uint64_t digest = 0;
  for (const auto& [space, values] : evidence_.values)
    digest = Hash(digest, space, values.cells.Digest(), values.in_flight.size());
  return digest;
}

void Replayer::WaitForMatch(const Message& message, Wait& wait) const {
  const Receive& receive = *message.receive;
  if (message.send) {
    // An earlier wildcard would have taken this message, had it not been matched by then.
    const Message* earlier = OpenWildcardFor(state_, receive.place.rank, message.send->envelope);
    if (earlier != nullptr && earlier->expected && !wait.complete() &&
        earlier->receive->place.index < receive.place.index) {
      wait.For(earlier->group->rank(earlier->expected->source));
    }
  } else if (message.expected && !wait.complete()) {
    wait.For(message.group->rank(message.expected->source));
  } else if (FindSend(state_.messages, receive.pattern) == 0) {
    WaitForSenders(*message.group, receive.pattern, wait);
  }
}

void Replayer::EnteringPassiveCall(sim::Step& step, const WindowView& view) {
  ContinueWaitLoop(With(step));
  if (step.event.op != Op::kWinSync || state_.has_accesses) return;
  WindowEvidence& window = With(step).EvidenceOf(view.id);
  window.members[view.member].synced = step.self.clock;
  window.unwatched |= !step.event.Has(flag::kWatched);
  if (window.shared) window.shared_activity.Add(step.self.clock);
}

void Replayer::LeavingPassiveCall(sim::Step& step, const WindowView& view) {
  if (state_.has_accesses || (!step.process.threaded && step.event.op != Op::kWinSync)) return;
  WindowEvidence& window = With(step).EvidenceOf(view.id);
  // This call would have completed what another thread's happened to complete first.
  for (const auto& [helper, tick] : window.members[view.member].helpers)
    step.self.clock.Force({helper, tick});
  if (step.event.op != Op::kWinSync || step.event.Has(flag::kWatched)) return;
  AssumeRead(With(step), view.id, view.member, window.WritesIssuedTo(view.member).clock());
  if (window.shared) window.LatestArrivalAt(view.member) = state_.calls;
}

void Replayer::IssuingPassive(sim::Step& step, const WindowView& view, Transfer& transfer) {
  const Member target = transfer.access.kind.target;
  if (transfer.access.kind.writes && !state_.has_accesses) {
    WindowEvidence& window = With(step).EvidenceOf(view.id);
    window.WritesIssuedTo(target).Add(step.self.clock);
    window.LatestArrivalAt(target) = state_.calls;
    if (transfer.atomic() && transfer.operand && !transfer.fetches() && target != view.member)
      NoteSignal(With(step), view, target);
  }
  transfer.entered = step.event.entered;
  transfer.origin = view.member;
  const std::uint64_t operation = Mix(step.event.site, view.id, target, step.event.offset);
  transfer.repeated = std::exchange(With(step).loop().latest_operation, operation) == operation;
  if (transfer.atomic() && evidence_.premises.follows_values) transfer.issued = step.self.clock;
}

void Replayer::Started(sim::Step& step, Transfer&& transfer) {
  const Access& access = transfer.access;
  const AccessKind& kind = access.kind;
  const bool in_shmem = IsShmem(access.place.form);
  // Outside a lock, a plain get teaches nothing.
  if (in_shmem && access.place.op == Op::kGet && !kind.Has(trait::kUnderLock)) return;
  const bool passive = Locks(access.epoch.op) || in_shmem;
  if (passive && LeavesData(transfer)) {
    With(step).EvidenceOf(kind.object).members[transfer.origin].writes[kind.target].any = true;
    if (state_.instrumented)
      NoteIssue(With(step), access, transfer.issued.empty() ? step.self.clock : transfer.issued);
  }
  if (!evidence_.premises.follows_values) return;
  // A closing fence orders all that values could.
  if (passive || (transfer.atomic() && access.epoch.op == Op::kWinStart)) {
    if (transfer.atomic() && transfer.issued.empty()) transfer.issued = step.self.clock;
    Launch(With(step), std::move(transfer));
  } else if (kind.writes) {
    FollowOrForget(With(step), std::move(transfer));
  }
}

void Replayer::Flushing(sim::Step& step, const WindowView& view, Member target, bool remotely) {
  GrantWritersSeen(With(step), view, target);
  if (!remotely) return;
  const OriginTargetState& link = view.side.links[target];
  Land(step, link.space, link.remote);
  WindowEvidence& window = With(step).EvidenceOf(view.id);
  if (window.members[view.member].writes[target].any) window.LatestArrivalAt(target) = state_.calls;
}

void Replayer::FlushingForThread(sim::Step& step, const WindowView& view,
                                 const ThreadTransfer& transfer, bool open) {
  if (transfer.issued.rank == step.rank()) {
    if (transfer.completed_by_other) step.self.clock.Observe(transfer.completed_by_other);
  } else if (open && !state_.has_accesses) {
    With(step).EvidenceOf(view.id).members[view.member].helpers[step.rank()] = step.self.tick;
  }
}

void Replayer::Land(sim::Step& step, Space space, CompletionGroup completion) {
  LandAll(With(step), space, completion);
}

void Replayer::LandAt(sim::Step& step, const Window& window, const WindowMember& side,
                      CompletionGroup completion) {
  Land(step, side.rank, completion);
  for (const auto& [address, alias] : state_.processes[side.rank].memory.aliases) {
    if (alias.space != window.shared_memory) Land(step, alias.space, completion);
  }
  if (window.shared()) Land(step, window.shared_memory, completion);
}

void Replayer::Exposed(Space space, ByteRange range) {
  ForgetValues(evidence_, space, {range.begin, range.end});
}

void Replayer::Freed(ContextId id, const Window& window) {
  evidence_.values.erase(window.shared_memory);
  evidence_.windows.erase(id);
}

}  // namespace rmacheck::replay
