#include "recorder/mpi/call.h"

#include <string>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/heap/library_heap.h"
#include "recorder/mpi/errors.h"
#include "recorder/mpi/handles/predefined_types.h"
#include "recorder/mpi/handles/unique_request.h"
#include "recorder/mpi/steering/steer.h"

namespace rmacheck::recorder {
namespace {

// Takes the place of a call that is written again after the events of its callbacks.
const Event kNothing{.op = Op::kReuse};

std::string UnknownHandleIn(const Row& row) {
  return std::string(row.name) + " on a handle that no recorded call created";
}

bool MayBlock(const Event& call) {
  return FamilyOf(call.op) != Family::kOneSided && FamilyOf(call.op) != Family::kDatatype &&
         FamilyOf(call.op) != Family::kLocal;
}

}  // namespace

Datatypes::Entry& Call::FindRareType(MPI_Datatype type) {
  if (objects.datatypes.Find(type) == nullptr) DefineRareType(objects, recording.log, type);
  return Find(objects.datatypes, type, MPI_DATATYPE_NULL, "datatype");
}

void Call::SetReduction(MPI_Op op) {
  const Operators::Entry* entry = objects.operators.Find(op);
  event.reduction = static_cast<std::int64_t>(entry != nullptr ? entry->state : Reduction::kUser);
  // Where a letter of calls.def stands for the operator, this has been said.
  if (entry == nullptr && !is_illegal && CannotBeHandle(recording.blocks, op, MPI_OP_NULL))
    Violates(Violation::kUnknownHandle, "operator");
}

void Call::Violates(Violation rule, std::string_view argument, std::int64_t value) {
  // One wrong pointer may stand for the buffers of many peers.
  if (!is_inside() && !std::exchange(is_illegal, true))
    Write(ViolationEvent(rule, row.name, argument, value));
}

bool Call::IgnoresStatus() const {
  const auto* status = LastArgument<MPI_Status*>();
  return status == MPI_STATUS_IGNORE || status == MPI_STATUSES_IGNORE;
}

MPI_Status* Call::RequireStatus(MPI_Status* substitute) {
  if (IgnoresStatus()) invocation_.arguments[row.arity - 1] = ToWord(substitute);
  RequireOutput("status");
  return LastArgument<MPI_Status*>();
}

Request* Call::MakeRequest(bool amended_later) {
  RequireOutput("request");
  const Handle number = objects.NewNumber();
  (event.op == Op::kCommDup ? event.request : event.created) = number;
  if (!MakeWithoutRequest(amended_later)) return nullptr;
  auto* request = LastArgument<MPI_Request*>();
  const bool persistent = event.form == Form::kPersistent;
  const Requests::Entry* holder = objects.requests.Find(*request);
  if (holder != nullptr && (holder->alive || holder->predefined) && !persistent)
    MakeUnique(request);
  return &objects.requests.Add(*request, number, {.persistent = persistent, .active = !persistent})
              .state;
}

// The library has the last word: a handle that it takes came from a call that was not seen.
bool Call::MakeWithUnknownHandle() {
  const SiteId site = Site();
  const auto verdict = [&](bool never_created) {
    Event said =
        never_created && !is_inside()
            ? ViolationEvent(Violation::kUnknownHandle, row.name, unknown_handle_)
            : Event{.op = Op::kUnmodelled, .details = DetailsWithText(UnknownHandleIn(row))};
    said.site = site;
    if (is_inside()) said.flags |= flag::kInside;
    return said;
  };
  const std::uint64_t index = Write(verdict(never_created_), /*amended_later=*/true);
  const bool refused =
      !Forward() &&
      (never_created_ || (!objects.incomplete && ErrorClassOf(result_) == MPI_ERR_TYPE));
  objects.incomplete |= !refused;
  Event outcome = verdict(refused);
  outcome.returned = recording.log.Now();
  recording.log.Keep({index, outcome});
  return false;
}

void Call::WriteAfterwards() {
  if (has_unknown_handle()) return WriteUnmodelled(UnknownHandleIn(row));
  if (result_ != MPI_SUCCESS) Fail();
  Site();
  FlushAccesses();
  recording.log.Write(event);
  written_afterwards_ = true;
}

std::uint64_t Call::Write(Event other, bool amended_later) {
  Finish();
  FlushAccesses();
  other.site = Site();
  other.flags = (other.flags & ~flag::kInside) | (is_inside() ? flag::kInside : 0);
  if (!is_inside()) recording.FollowDatatypes(other);
  written_afterwards_ |= other.op == event.op;
  return recording.log.Write(std::move(other), amended_later);
}

void Call::WriteUnmodelled(std::string_view reason) {
  objects.incomplete = true;
  Write({.op = Op::kUnmodelled, .details = DetailsWithText(reason)});
}

void Call::FlushAccesses() {
  if (recording.accesses && !is_inside()) recording.accesses->Flush();
}

void Call::PrepareThoroughly() {
  if (is_inside()) return;
  if (recording.accesses) recording.accesses->Entering(event, row.name, invocation_.origin);
  if (recording.data) {
    if (recording.log.thread() != 0) recording.data->Stop("a second thread has called MPI");
    promised_ |= recording.data->Entering(event, promised_);
  }
  recording.log.MarkForThreads(event);
}

void Call::ForwardThoroughly() {
  if (stage_ == Stage::kOpen) recording.log.SetRunning(index_, &event);
  if (stage_ == Stage::kOpen && MayBlock(event)) recording.log.Save(/*complete=*/true);
  if (recording.accesses) ThreadAccesses::OfThisThread().buffer.NoteCall();
  if (settings.steering_channel != nullptr && !is_inside()) Divert(*this, invocation_);
  LibraryHeap* heap = LibraryHeap::Current();
  if (heap == nullptr || is_inside()) return;
  recording.log.SetProgramCall(row.name, Site());
  heap->EnterCall(row.name, Site());
  if (event.op == Op::kFinalize) heap->DefineSites(recording.log);
}

void Call::LeaveThoroughly() {
  recording.log.ClearRunning(&event);
  if (stage_ == Stage::kDone && MayBlock(event)) recording.log.Save(/*complete=*/false);
  if (is_inside()) {
    recording.TakeNotices();
    return recording.Unlock();
  }
  if (stage_ == Stage::kDone || written_afterwards_) {
    if (!event.Has(flag::kFailed)) recording.FollowDatatypes(event);
    if (recording.data) recording.data->Left({index_, event}, member);
    if (recording.accesses) recording.accesses->Left(event);
    if (diverted_from != nullptr) TellOfCreation(event);
  }
  LibraryHeap* heap = LibraryHeap::Current();
  if (heap != nullptr && event.op == Op::kFinalize) heap->WriteCensus(recording.log);
  recording.LeaveCall();
}

// A library's other calls, if it makes any, are how it spells the program's own.
bool Call::Shows(const Row& inner) const {
  if (is_inside() || inner.treatment == Treatment::kHarmless || IsFileCall(inner.op) ||
      FamilyOf(inner.op) == Family::kLocal || IsAnyOf(inner.op, {Op::kAbort, Op::kGrequestStart})) {
    return false;
  }
  // A nonblocking access goes on inside any later call, where its own calls cannot be told apart.
  return IsFileCall(row.op) && row.form != Form::kRequest;
}

void Call::Open() {
  EventLog& log = recording.log;
  if (stage_ == Stage::kOpen && log.IsLatest(index_)) {
    Event opening = event;
    opening.flags |= flag::kOpening;
    // The call's data is stored when it is written again.
    if (FamilyOf(event.op) == Family::kFileAccess) opening.details = nullptr;
    log.Returned(opening);
    if (promised_) log.Keep({index_, opening});
    opened_ = true;
  }
  log.EnterLibrary();
  recording.TakeNotices();
}

void Call::Fail() {
  event.flags |= flag::kFailed;
  event.created = kNullHandle;
  event.request = kNullHandle;
  changed_ = true;
  // An error handler runs before the code is known.
  if (result_ != MPI_SUCCESS) AddError(result_, event);
  // A kept call may be older than the program's latest declaration.
  if (!is_inside()) event.flags = (event.flags & ~flag::kErrorExpected) | ExpectedErrorFlag();
}

void Call::Abandon() {
  Reenter();
  Fail();
}

void Call::FinishWithResults() {
  EventLog& log = recording.log;
  if (timed_) event.returned = log.Now();
  // MPI_Finalize stays before the events of its callbacks.
  if (event.op == Op::kFinalize && !log.IsLatest(index_) && !event.Has(flag::kUnfinished)) return;
  log.Return(index_, event, promised_, /*is_kept=*/opened_);
  if (promised_ && event.Has(flag::kFailed)) log.Keep({index_, event});
}

void Call::Suspend(bool for_error_handler) {
  const Unobserved unobserved;
  recording.Lock();
  recording.log.ClearRunning(&event);
  if (stage_ == Stage::kOpen && recording.log.IsLatest(index_)) {
    if (for_error_handler) {
      // An error handler need not come back.
      Fail();
      Finish();
    } else {
      // What a callback does to an object comes before the free that runs it.
      recording.log.Interrupt(event.op == Op::kFinalize ? event : kNothing);
    }
  }
  recording.LeaveCall();
}

void Call::Resume() {
  const Unobserved unobserved;
  if (!recording.EnterCall()) return;
  recording.log.Resume();
  if (thorough_ && stage_ == Stage::kOpen && recording.log.IsLatest(index_))
    recording.log.SetRunning(index_, &event);
  recording.Unlock();
}

}  // namespace rmacheck::recorder
