#include "recorder/shmem/call.h"

#include "recorder/accesses/thread_accesses.h"
#include "recorder/process/ending.h"
#include "recorder/process/settings.h"
#include "recorder/process/start.h"
#include "recorder/process/unobserved.h"
#include "recorder/shmem/steering.h"
#include "recorder/steering/asking.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {

ShmemCall::ShmemCall(Recording& recording, ShmemInvocation& invocation, int saved_errno)
    : ShmemArguments(invocation), recording(recording), pe(*this_pe), errno_(saved_errno) {
  ++this_thread.depth;
  event.op = row.op;
  event.form = row.form;
  event.site = IsSteered() ? TellSite(recording.log, invocation.origin)
                           : recording.log.SiteOf(invocation.origin);
}

ShmemCall::~ShmemCall() {
  Finish();
  --this_thread.depth;
  recording.LeaveCall();
  this_thread.busy = false;
  Errno() = errno_;
}

ShmemContext* ShmemCall::FindContext() {
  const Word handle = Get<Word>(Argument::kContext);
  if (!Has(Argument::kContext) || handle == pe.default_handle) return &pe.default_context;
  if (const auto found = pe.contexts.find(handle); found != pe.contexts.end())
    return &found->second;
  Violates(handle == 0 ? Violation::kNullHandle : Violation::kUnknownHandle, "context");
  return nullptr;
}

std::shared_ptr<const Team> ShmemCall::FindTeam() {
  const Word handle = Get<Word>(Argument::kTeam);
  if (!Has(Argument::kTeam) || (handle != 0 && handle == pe.world_handle)) return pe.world;
  if (const auto found = pe.teams.find(handle); found != pe.teams.end()) return found->second;
  if (handle != 0 && handle == Pe::Predefined(pe.abi.shared))
    return pe.teams[handle] =
               JoinTeam(*this, {.pes = MembersOfTeam(pe, handle), .of_shared_team = true}, 0);
  if (pe.world_handle == 0) {
    Write({.op = Op::kUnmodelled,
           .details = DetailsWithText(std::string(name()) + " with this library")});
  } else {
    Violates(handle == 0 ? Violation::kNullHandle : Violation::kUnknownHandle, "team");
  }
  return nullptr;
}

std::int64_t ShmemCall::PeIn(const Team& team) const {
  const std::int64_t member = Get<int>(Argument::kPe);
  if (team.pes.empty() || member < 0) return member;
  return member < std::ssize(team.pes) ? team.pes[member] : std::max<std::int64_t>(member, pe.pes);
}

std::pair<Handle, std::int64_t> ShmemCall::Elements(std::int64_t count, std::int64_t stride) {
  constexpr Handle kByte = *FindBasicType("byte");
  if (stride == 1 || count == 1) {
    if (row.type != kNullHandle) return {row.type, count};
    return {kByte, static_cast<std::int64_t>(static_cast<Word>(count) * row.size)};
  }
  Handle& type = pe.strided_types[{row.type, row.size, stride}];
  if (type != kNullHandle) return {type, count};
  type = row.type;
  if (type == kNullHandle)
    Write({.op = Op::kTypeContiguous,
           .flags = flag::kPredefined,
           .created = type = next_handle++,
           .count = row.size,
           .type = kByte});
  const Handle element = std::exchange(type, next_handle++);
  Write({.op = Op::kTypeResized,
         .flags = flag::kPredefined | flag::kHasSize,
         .created = type,
         .type = element,
         .size = static_cast<std::int64_t>(static_cast<Word>(stride) * row.size)});
  return {type, count};
}

void ShmemCall::Prepare(Event& next) {
  next.site = event.site;
  if (recording.accesses) recording.accesses->Entering(next, name(), invocation.origin);
  if (settings.thorough) recording.log.MarkForThreads(next);
}

void ShmemCall::Make(bool amended_later) {
  EventLog& log = recording.log;
  Prepare(event);
  promised_ = amended_later;
  index_ = log.Begin(event, promised_);
  open_ = true;
  if (settings.thorough) [[unlikely]] {
    log.SetRunning(index_, &event);
    if (!OnlyIssues(event.op, event.form)) log.Save(/*complete=*/true);
  }
  Forward();
  log.ClearRunning(&event);
}

void ShmemCall::Forward() {
  if (recording.accesses) ThreadAccesses::OfThisThread().buffer.NoteCall();
  recording.Unlock();
  this_thread.busy = false;
  Errno() = errno_;
  IsSteered() ? MakeSteered(*this) : invocation.Forward();
  errno_ = Errno();
  this_thread.busy = true;
  recording.Lock();
  WithdrawEnding();
}

void ShmemCall::Finish() {
  if (!std::exchange(open_, false)) return;
  EventLog& log = recording.log;
  if (timed) event.returned = log.Now();
  if (timed || !log.IsLatest(index_)) {
    log.Return(index_, event, promised_);
  } else {
    log.Returned();
  }
  if (recording.accesses) recording.accesses->Left(event);
}

void ShmemCall::Write(Event other) {
  Finish();
  Prepare(other);
  if (OnlyIssues(other.op, other.form)) {
    recording.log.WriteLook(other);
  } else {
    recording.log.Write(other);
  }
  recording.FollowDatatypes(other);
  if (recording.accesses) recording.accesses->Left(other);
}

void ShmemCall::WriteCreation(const Event& creation) {
  Write(creation);
  TellOfShmemCreation(creation);
}

void ShmemCall::Violates(Violation rule, std::string_view argument, std::int64_t value) {
  Write(ViolationEvent(rule, name(), argument, value));
  recording.log.Save(/*complete=*/true);
  if (IsSteered()) GiveUp("it makes a call that is not valid");
}

}  // namespace rmacheck::recorder
