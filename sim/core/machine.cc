#include "sim/core/machine.h"

#include <fmt/core.h>

#include "sim/calls/entry.h"
#include "sim/calls/failures.h"
#include "sim/calls/legality.h"
#include "sim/core/library_exemptions.h"
#include "sim/files/plain_files.h"
#include "sim/files/stale_tail.h"
#include "sim/memory/bounds.h"
#include "sim/messages/collectives.h"
#include "sim/messages/requests.h"
#include "sim/rma/active_target.h"
#include "sim/rma/copies.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"
#include "sim/shmem/calls.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

void EnterProcessCall(Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kFinalize) {
    step.self.call.joined =
        JoinCollective(step, step.process.handles.live.at(kCommWorld).membership);
    // An open epoch may be why it hangs. Otherwise its callbacks can still close one: see Finish.
    if (event.Has(flag::kUnfinished)) ReportEpochsLeftOpen(step);
  } else if (event.op == Op::kAbort) {
    step.observer.Unfinished(step.place(),
                             fmt::format("the program aborted with code {}", event.exit_code));
  } else if (event.op != Op::kInit) {
    step.observer.Unchecked(
        step.place(), event.more().text + (event.op == Op::kUnmodelled ? " is not modelled" : ""),
        true);
  }
}

void EnterByFamily(Step& step) {
  const Event& event = step.event;
  if (IsShmem(event.form) && EnterShmemCall(step)) return;
  switch (FamilyOf(event.op)) {
    case Family::kProcess:
      return EnterProcessCall(step);
    case Family::kMemory:
      return EnterMemoryCall(step);
    case Family::kHandle:
      return EnterHandleCall(step);
    case Family::kDatatype:
      return EnterDatatypeConstructor(step);
    case Family::kCommunicator:
      return EnterCommunicatorCall(step);
    case Family::kMessage:
      if (event.op == Op::kMrecv) return EnterMatchedReceive(step);
      return EnterMessageCall(step, UseCommunicator(step), step.self.call);
    case Family::kCompletion:
      return EnterCompletion(step);
    case Family::kCollective:
      return EnterCollective(step, UseCommunicator(step), step.self.call);
    case Family::kWindow:
      return EnterWindowCall(step);
    case Family::kEpoch:
      if (step.state.instrumented || step.state.separate) PublishStores(step);
      return IsPassiveTarget(event.op) ? EnterPassiveCall(step) : EnterActiveCall(step);
    case Family::kOneSided:
      return EnterOneSided(step);
    case Family::kFile:
    case Family::kFileAccess:
      return EnterFileCall(step);
    case Family::kPlainFile:
      return EnterPlainFileCall(step);
    case Family::kAboveMpi:
      return EnterLibraryCall(step);
    case Family::kPartitioned:
      return EnterPartitionCall(step);
    case Family::kLocal:
      return EnterLocalCall(step);
    case Family::kProgram:
    case Family::kLook:
    case Family::kLibrary:
      return event.op == Op::kViolation ? ReportViolation(step) : EnterProgramCall(step);
    case Family::kShmem:
      return;
  }
}

void CarryOut(Step& step) {
  const Event& event = step.event;
  if (event.form == Form::kPersistent) return MakePersistentRequest(step);
  EnterByFamily(step);
  const bool probes = event.op == Op::kProbe || event.op == Op::kMprobe;
  if (event.form == Form::kRequest && !probes) return MakeRequest(step);
  if (!step.process.open_locks.empty() && (InvolvesOthers(step.self.call) || probes ||
                                           event.op == Op::kWinStart || event.op == Op::kWinWait)) {
    step.driver.MayBlock(step, std::nullopt);
  }
}

void EnterFailedCall(Step& step) {
  NoteFailure(step);
  const bool legal = CheckLegality(step);
  const bool did_nothing = DidNothing(step.event);
  if (!did_nothing) {
    CarryOut(step);
  } else if (IsShmem(step.event.form)) {
    throw CallRefused();
  } else if (FamilyOf(step.event.op) != Family::kMessage) {
    UseWindow(step);
  } else if (step.event.op != Op::kMrecv) {
    UseCommunicator(step);
  }
  if (legal) ReportFailure(step);
  if (did_nothing) throw CallRefused();
}

void EnterCall(Step& step) {
  if (step.event.Has(flag::kFailed)) [[unlikely]]
    return EnterFailedCall(step);
  CheckLegality(step);
  CarryOut(step);
}

void LeaveCall(Step& step) {
  const Event& event = step.event;
  const Family family = FamilyOf(event.op);
  if (IsFileCall(event.op)) LeaveFileCall(step);
  if (IsShmem(event.form)) LeaveShmemCall(step);
  if (InvolvesOthers(step.self.call)) FinishOperation(step, step.self.call);
  if (family == Family::kCompletion) LeaveCompletion(step);
  if (event.op == Op::kShmemFree) FreeSymmetric(step);
  if (event.op == Op::kWinSharedQuery) LeaveSharedQuery(step);
  if (event.op == Op::kParrived) LeaveArrival(step);
  if (event.op == Op::kWinFree) {
    ForgetQueriedMemory(step);
    NoteSegments(step);
  }
  if (family == Family::kWindow) LeaveWindowCall(step);
  if (family == Family::kEpoch) {
    IsPassiveTarget(event.op) ? LeavePassiveCall(step) : LeaveActiveCall(step);
    if (step.state.instrumented || step.state.separate) RefreshCopies(step);
  }
  if (event.op == Op::kProbe) FinishProbe(step);
  if (event.op == Op::kFinalize) step.self.finalized = true;
}

void Halt(Step& step, const std::string& why) {
  step.state.halted = true;
  step.observer.Unchecked(step.place(), "the rest of the run, as " + why, true);
}

void Invalid(Step& step, const std::exception& error) {
  // The library refused the call too, and the program went on.
  if (step.event.Has(flag::kFailed)) return ReportFailure(step);
  Halt(step, fmt::format("{} is not valid: {}", step.place().name(), error.what()));
}

template <typename Half>
void Guarded(Step& step, const Half& half) {
  try {
    half(step);
    return;
  } catch (const CallRefused&) {
    // Later uses of what the call should have created would look like faults of their own.
    if (step.event.created != kNullHandle && !step.event.Has(flag::kFailed | flag::kUnfinished)) {
      Halt(step, step.place().name() + " could not be carried out");
    }
  } catch (const RunDiverged& error) {
    Halt(step, error.what());
  } catch (const std::invalid_argument& error) {
    Invalid(step, error);
  } catch (const std::overflow_error& error) {
    Invalid(step, error);
  }
  step.self.refused = true;
  step.self.call = {.completion = step.self.call.completion};
}

}  // namespace

Machine::Machine(const TraceInfo& info, Buffering buffering) {
  const auto add = [&](Rank process, std::int32_t thread) {
    const auto rank = static_cast<Rank>(state_.ranks.size());
    state_.ranks.push_back({.clock = Clock(rank),
                            .place = {.index = -1,
                                      .rank = rank,
                                      .thread = static_cast<std::int16_t>(thread),
                                      .process = process}});
  };
  for (Rank rank = 0; rank < info.ranks; ++rank) {
    state_.processes.push_back({.rank = rank});
    add(rank, -1);
  }
  for (const Thread& thread : info.threads) {
    state_.processes[thread.process].threaded = true;
    add(thread.process, thread.number);
  }
  state_.exemptions = std::make_shared<const LibraryExemptions>(info);
  state_.next_space = info.actors();
  state_.has_accesses = info.has_accesses;
  state_.instrumented = info.instrumented;
  state_.all_separate = info.separate;
  state_.file_model = info.file_model;
  state_.big_endian = info.big_endian;
  set_buffering(buffering);
  CreatePredefinedCommunicators(state_);
}

Step Machine::StepOf(const Event& event, Observer& observer) {
  return {state_, observer, event, state_.ranks[event.rank], state_.ProcessOf(event.rank), *this};
}

void Machine::Enter(const Event& event, Observer& observer) {
  RankState& self = state_.ranks[event.rank];
  self.place = state_.NextPlace(event);
  ++state_.calls;
  self.clock.Advance(++self.tick);
  self.refused = false;
  Step step = StepOf(event, observer);
  if (state_.instrumented) PassFence(step);
  Guarded(step, EnterCall);
}

void Machine::Leave(const Event& event, Observer& observer) {
  RankState& self = state_.ranks[event.rank];
  self.clock.Advance(++self.tick);
  Step step = StepOf(event, observer);
  if (!self.refused && !OnlyIssues(event.op, event.form)) Guarded(step, LeaveCall);
  if (self.call.completion != kNoCompletion) step.Close(self.call.completion);
  if (state_.HasRecordedThreads(step.process)) step.process.returned.Join(self.clock);
}

void Machine::Collect(const Event& event, Wait& wait) const {
  const RankState& self = state_.ranks[event.rank];
  if (self.refused && self.tick == EnterTick(self.place.index)) return;
  WaitForOperation(state_, event.rank, self.call, wait);
  const Family family = FamilyOf(event.op);
  if (family == Family::kCompletion) WaitForCompletion(state_, event, wait);
  if (event.op == Op::kProbe) WaitForProbe(state_, event, wait);
  if (event.op == Op::kParrived) WaitForArrival(state_, event, wait);
  if (event.op == Op::kWinSharedQuery) WaitForSharedQuery(state_, event, wait);
  if (family == Family::kShmem) WaitForShmemCall(state_, event, wait);
  if (family != Family::kEpoch) return;
  IsPassiveTarget(event.op) ? WaitForPassiveCall(state_, event, wait)
                            : WaitForActiveCall(state_, event, wait);
}

std::optional<Rank> Machine::Blocker(const Event& event) const {
  return Blocker(event, state_.unbuffered ? Buffering::kNone : Buffering::kUnlimited);
}

std::optional<Rank> Machine::Blocker(const Event& event, Buffering buffering) const {
  Wait wait(*this, buffering == Buffering::kNone, false);
  Collect(event, wait);
  if (wait.clauses().empty()) return std::nullopt;
  const std::vector<Rank>& first = wait.clauses().front();
  return first.size() == 1 ? first.front() : Rank{kAny};
}

Wait Machine::WaitsFor(const Event& event) const {
  Wait wait(*this, true, true);
  // These return whether or not anything has happened.
  const bool polls = event.op == Op::kTest || event.op == Op::kRequestGetStatus ||
                     event.op == Op::kWinTest || event.op == Op::kParrived ||
                     event.form == Form::kRequest;
  // It may have been waiting for other requests besides those that it finished.
  const bool chose =
      (event.op == Op::kWaitany || event.op == Op::kWaitsome) && !event.Has(flag::kUnfinished);
  if (!polls && !chose) Collect(event, wait);
  return wait;
}

void Machine::Finish(Rank rank, Observer& observer) {
  RankState& self = state_.ranks[rank];
  if (!self.finalized) return;
  const Event none{.rank = rank};
  Step step = StepOf(none, observer);
  ReportEpochsLeftOpen(step);
  ReportLeakedObjects(step);
  ReportLeakedMemory(step);
  if (++state_.files.finished_processes == std::ssize(state_.processes)) ReportStaleTails(step);
}

}  // namespace rmacheck::sim
