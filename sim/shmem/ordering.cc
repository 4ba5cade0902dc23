#include "sim/shmem/ordering.h"

#include <algorithm>

#include "sim/rma/one_sided.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

// Past this many puts with signals and no quiet, a signal also stands for the put that came this
// many before its own.
constexpr std::size_t kMostSignals = 1024;

Rank NewEntry(State& state) { return state.actors() + state.shmem.entries++; }

CommunicationContext& UseContext(Step& step, Handle handle) {
  UseSymmetricMemory(step);
  if (handle != kNullHandle) UseObject(step, handle, HandleKind::kContext);
  return step.process.pe.contexts.at(handle);
}

Lane& OwnLane(Step& step, CommunicationContext& context) {
  const auto lane = std::ranges::find(context.lanes, step.rank(), &Lane::thread);
  if (lane != context.lanes.end()) return *lane;
  return context.lanes.emplace_back(
      Lane{.thread = step.rank(), .quiet = NewEntry(step.state), .fenced = NewEntry(step.state)});
}

Destination& DestinationOf(Step& step, Lane& lane, Member target) {
  Destination& destination = lane.targets[target];
  if (destination.entry == 0) destination.entry = NewEntry(step.state);
  return destination;
}

// What the fences that this thread knows of have put before its next operation at `target`.
const Clock& FencedAhead(const Step& step, const CommunicationContext& context, Member target,
                         Destination& own) {
  Tick fences = 0;
  for (const Lane& lane : context.lanes) fences += step.self.clock.Forced(lane.fenced);
  if (std::exchange(own.fences, fences) == fences) return own.gate;
  for (const Lane& lane : context.lanes) {
    if (const auto earlier = lane.targets.find(target); earlier != lane.targets.end())
      own.gate.Force({earlier->second.entry, step.self.clock.Forced(lane.fenced)});
  }
  return own.gate;
}

bool IsBlockingFetch(const Event& call) { return !OnlyIssues(call.op, call.form); }

}  // namespace

Issue PrepareIssue(Step& step, Member target) {
  const Event& event = step.event;
  Lane& lane = OwnLane(step, UseContext(step, event.object));
  Issue issue{.local = event.form == Form::kShmemNbi ? step.Ensure(lane.completion)
                                                     : step.CallCompletion()};
  if (IsBlockingFetch(event)) return issue;
  lane.latest = step.self.tick;
  if (step.process.threaded) issue.deliveries.quiet = lane.quiet;
  if (event.op == Op::kGet) return issue;
  issue.deliveries.fence = DestinationOf(step, lane, target).entry;
  if (event.op != Op::kPut || !event.Has(flag::kSignals)) return issue;
  const std::size_t signal = lane.signals_used++ % kMostSignals;
  if (signal == lane.signals.size()) lane.signals.push_back(NewEntry(step.state));
  issue.deliveries.signal = lane.signals[signal];
  lane.awaiting_signal = {issue.deliveries.signal, step.self.tick};
  return issue;
}

void IssueOnContext(Step& step, const WindowView& view, Transfer&& transfer) {
  const Event& event = step.event;
  Access& access = transfer.access;
  if (access.bytes.empty()) return;
  const Member target = access.kind.target;
  const ByteRange start = CheckedRange(event.offset, 0);
  const SymmetricName name = RequireSymmetric(step, access.bytes.Shifted(start.begin),
                                              event.op == Op::kGet ? "source" : "destination");
  transfer.displacement = AddressAt(step.state, target, name);

  CommunicationContext& context = step.process.pe.contexts.at(event.object);
  Lane& lane = OwnLane(step, context);
  Destination& destination = DestinationOf(step, lane, target);
  Clock gate = event.op != Op::kGet ? FencedAhead(step, context, target, destination) : Clock();
  if (IsAtomic(event.op) && event.Has(flag::kSignals) && lane.awaiting_signal)
    gate.Force(std::exchange(lane.awaiting_signal, {}));

  if (transfer.atomic() && context.of_shared_team) access.kind.traits |= trait::kOfSharedTeam;
  if (step.self.holds) access.kind.traits |= trait::kUnderLock;
  access.completion = IsBlockingFetch(event) ? step.CallCompletion() : step.Ensure(lane.completion);
  step.driver.IssuingPassive(step, view, transfer);
  if (!StartTransfer(step, view.window, transfer, gate)) return;
  if (transfer.fetches()) step.state.completions.learned[access.completion].Join(gate);
  if (!IsBlockingFetch(event) && !std::exchange(destination.busy, true))
    lane.busy.emplace_back(target, access.space);
  if (event.op != Op::kGet) {
    transfer.issued = step.self.clock;
    transfer.issued.Join(gate);
  }
  step.driver.Started(step, std::move(transfer));
}

void ReceiveValue(Step& step) {
  step.driver.Land(step, static_cast<Space>(step.event.peer), step.self.call.completion);
}

void Fence(Step& step, Handle context) {
  Clock& clock = step.self.clock;
  for (const Lane& lane : UseContext(step, context).lanes) {
    if (!lane.busy.empty() || step.process.threaded)
      clock.Force({lane.fenced, std::min(clock.Forced(lane.thread), lane.latest)});
  }
}

void Quiet(Step& step, Handle context) {
  Clock& clock = step.self.clock;
  for (Lane& lane : UseContext(step, context).lanes) {
    // Another thread's operations are complete only as far as they are known to have been issued.
    const Tick known = std::min(clock.Forced(lane.thread), lane.latest);
    if (step.process.threaded) clock.Force({lane.quiet, known});
    if (known < lane.latest) continue;
    for (const auto& [target, space] : lane.busy) {
      step.driver.Land(step, space, lane.completion);
      lane.targets[target].busy = false;
    }
    lane.busy.clear();
    lane.signals_used = 0;
    step.Close(lane.completion);
  }
}

bool CompletesOnContext(const State& state, const Event& call, const Access& access) {
  if (!IsShmem(call.form) || access.completion == kNoCompletion) return false;
  if (call.op != Op::kQuiet) return access.completion == state.ranks[call.rank].call.completion;
  const std::vector<Lane>& lanes = state.ProcessOf(call.rank).pe.contexts.at(call.object).lanes;
  return std::ranges::count(lanes, access.completion, &Lane::completion) > 0;
}

void CreateContext(Step& step) {
  UseSymmetricMemory(step);
  if (CreateObject(step, step.event.created, HandleKind::kContext) != nullptr)
    step.process.pe.contexts[step.event.created].of_shared_team =
        step.event.Has(flag::kOfSharedTeam);
}

void DestroyContext(Step& step) {
  const Handle context = step.event.object;
  ObjectToFree(step, context, HandleKind::kContext);
  Quiet(step, context);
  for (Lane& lane : step.process.pe.contexts.at(context).lanes) step.Close(lane.completion);
  step.process.pe.contexts.erase(context);
  DestroyObject(step, context);
}

}  // namespace rmacheck::sim
