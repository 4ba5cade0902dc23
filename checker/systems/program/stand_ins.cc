#include "checker/systems/program/stand_ins.h"

#include "sim/core/hash.h"
#include "sim/messages/collectives.h"
#include "traces/basic_type.h"

namespace rmacheck::steering {
namespace {

// Handles that no rank gives out.
constexpr Handle kBridge = Handle{1} << 50;        // between the leaders of two groups
constexpr Handle kPrivateComms = Handle{1} << 51;  // plus a request or site: its own communicator

Event Bare(const Event& call, Op op, Handle object = kNullHandle) {
  return {.op = op, .rank = call.rank, .object = object};
}

Event Duplicate(const Event& call, Handle created) {
  Event event = Bare(call, Op::kCommDup, call.object);
  event.created = created;
  return event;
}

Event WithRequest(Event event, Handle request) {
  event.form = Form::kRequest;
  event.created = request;
  return event;
}

Event JoinGroup(const Event& call, Handle created) {
  Event event = Bare(call, Op::kCommCreateGroup);
  event.created = created;
  event.details = call.details;
  return event;
}

Event Local(const Event& call) {
  if (call.form != Form::kRequest) return Bare(call, Op::kNote);
  Event event = Bare(call, Op::kGrequestStart);
  event.created = call.created;
  return event;
}

Event ForMessage(const Event& call) {
  Event event = Bare(call, call.op, call.object);
  event.peer = call.peer;
  event.tag = call.tag;
  event.source = call.source;
  event.source_tag = call.source_tag;
  return call.form == Form::kRequest ? WithRequest(event, call.created) : event;
}

// It moves the window's only byte.
Event ForOperation(const Event& call) {
  const bool swaps = HasOneElement(call.op);
  Event event = Bare(call, swaps ? Op::kGetAccumulate : call.op, call.object);
  event.peer = call.peer;
  event.count = event.result_count = event.target_count = 1;
  event.type = event.result_type = event.target_type = *FindBasicType("byte");
  if (IsAtomic(call.op)) {
    const bool reads = static_cast<Reduction>(call.reduction) == Reduction::kNoOp;
    event.reduction = static_cast<std::int64_t>(reads ? Reduction::kNoOp : Reduction::kReplace);
  }
  return call.form == Form::kRequest ? WithRequest(event, call.created) : event;
}

std::deque<Event> ForCollective(const Message& message, Handle comm) {
  const Event& call = message.event;
  const Event barrier = Bare(call, Op::kBarrier, comm);
  if (call.op == Op::kCommDup && call.form == Form::kRequest)
    return {Duplicate(call, call.created), WithRequest(barrier, call.request)};
  if (call.form == Form::kRequest || call.op == Op::kStart)
    return {WithRequest(barrier, call.op == Op::kStart ? call.object : call.created)};
  if (call.form == Form::kPersistent)
    return {Duplicate(call, kPrivateComms + call.created), barrier};
  if (call.op != Op::kIntercommCreate) return {barrier};
  if (message.numbers.empty()) return {barrier, barrier};
  Event meeting = Bare(call, Op::kSendrecv, kBridge);
  meeting.peer = meeting.source = message.numbers[0];
  meeting.tag = meeting.source_tag = message.numbers[1];
  return {barrier, meeting, barrier};
}

// It moves the first byte of its target. A round of a wait is a fetch, and a step of a lock a swap.
Event ForShmemTransfer(const Event& call) {
  const bool is_operation = FamilyOf(call.op) == Family::kOneSided;
  Event event = ForOperation(call);
  event.op = is_operation ? call.op : Op::kFetchAndOp;
  event.form = call.form;
  event.offset = call.offset;
  event.flags = call.flags & flag::kSignals;
  if (!is_operation)
    event.reduction =
        static_cast<std::int64_t>(ReadsOwnWord(call.op) ? Reduction::kNoOp : Reduction::kReplace);
  return event;
}

Event ForShmem(const Message& message) {
  const Event& call = message.event;
  if (IsTransfer(message)) return ForShmemTransfer(call);
  Event event =
      Bare(call, IsCollective(call.op) && call.op != Op::kFinalize ? Op::kBarrier : call.op,
           call.object);
  event.form = Form::kShmem;
  return event;
}

std::deque<Event> ForGroupCreation(const Event& call) {
  if (std::ranges::count(call.more().group, call.rank) == 0) return {Local(call)};
  const Handle group = 2 * kPrivateComms;
  return {JoinGroup(call, group), Bare(call, Op::kBarrier, group),
          Bare(call, Op::kCommFree, group)};
}

}  // namespace

bool IsTransfer(const Message& call) {
  return FamilyOf(call.event.op) == Family::kOneSided ||
         (IsShmem(call.event.form) && !call.numbers.empty());
}

std::optional<Handle> CollectiveOn(const Event& call) {
  if (IsShmem(call.form)) return IsCollective(call.op) ? std::optional(call.object) : std::nullopt;
  if (call.op == Op::kStart) return kPrivateComms + call.object;
  // These have stand-ins of their own.
  const bool collective = IsCollective(call.op) &&
                          !IsAnyOf(call.op, {Op::kFinalize, Op::kCommFree, Op::kCommCreateGroup,
                                             Op::kWinSetInfo, Op::kWinFree, Op::kWinFence});
  // The library answers a call on a file that did not open with an error.
  return collective && call.object != kNullHandle ? std::optional(call.object) : std::nullopt;
}

std::uint64_t KindOfCollective(const Event& call, bool between_groups) {
  return sim::Hash(sim::MatchingOp(call.op), call.form,
                   HasRoot(call.op) && !between_groups ? call.peer : 0);
}

std::deque<Event> StandInsFor(const Message& message) {
  const Event& call = message.event;
  if (IsShmem(call.form)) return {ForShmem(message)};
  if (const std::optional<Handle> comm = CollectiveOn(call)) return ForCollective(message, *comm);
  if (call.op == Op::kCommCreateGroup) return ForGroupCreation(call);
  const Family family = FamilyOf(call.op);
  // An MPI_Mrecv comes without its message, which counts as received when it is probed.
  if (family == Family::kMessage) return {ForMessage(call)};
  if (family == Family::kOneSided) return {ForOperation(call)};
  if (family == Family::kEpoch ||
      IsAnyOf(call.op, {Op::kWinSetInfo, Op::kWinFree, Op::kFinalize})) {
    Event event = call;
    event.site = 0;
    event.flags &= ~(flag::kUnfinished | flag::kInTurn);
    return {event};
  }
  return {Local(call)};
}

Event StandInForCreation(const Event& created) {
  if (IsShmem(created.form)) {
    Event event = created;
    event.site = 0;
    event.flags &= flag::kOfSharedTeam;
    return event;
  }
  if (created.created == kNullHandle) return Bare(created, Op::kNote);
  if (created.op == Op::kCommDup || created.op == Op::kFileOpen)
    return Duplicate(created, created.created);
  if (FamilyOf(created.op) == Family::kCommunicator) return JoinGroup(created, created.created);
  const bool shared = created.op == Op::kWinAllocateShared;
  Event event = Bare(created, shared ? created.op : Op::kWinAllocate, created.object);
  event.created = event.address = created.created;
  event.size = event.unit = 1;
  event.details = std::make_shared<const Details>(Details{.hints = created.more().hints});
  return event;
}

Event StandInForInit(Rank rank) { return Duplicate({.rank = rank, .object = kCommWorld}, kBridge); }

}  // namespace rmacheck::steering
