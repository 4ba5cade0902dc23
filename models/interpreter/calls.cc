// What calls have in common: how their operands are named to the machine, and their requests.
#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "traces/basic_type.h"

namespace rmacheck::model {
namespace {

// A value has no address, but a call needs one. These lie beyond all that a thread allocates.

constexpr std::int64_t kUnnamedSource = std::int64_t{14} << 40;
constexpr std::int64_t kUnnamedResult = std::int64_t{15} << 40;

// MPI computes on no MPI_BYTE.
Handle BasicTypeOf(Scalar scalar, bool reduces) {
  static constexpr Handle kTypes[] = {*FindBasicType("byte"),   *FindBasicType("short"),
                                      *FindBasicType("int"),    *FindBasicType("long"),
                                      *FindBasicType("double"), *FindBasicType("aint")};
  static constexpr Handle kSmallInteger = *FindBasicType("uint8_t");
  return reduces && scalar == Scalar::kByte ? kSmallInteger : kTypes[static_cast<int>(scalar)];
}

void NoteFlush(Interpreter& vm, const Event& call) {
  if (!IsPassiveTarget(call.op) || !CompletesAtOrigin(call.op)) return;
  vm.monitor.Flushed(
      vm.state.ranks[call.rank],
      {vm.state.ProcessOf(call.rank).handles.MembershipIn(call.object).context,
       NamesTarget(call.op) ? static_cast<sim::Member>(call.peer) : sim::kAllMembers},
      CompletesAtTarget(call.op));
}

}  // namespace

Handle WindowHandle(int window) { return kFirstUserHandle + window; }

Handle CommunicatorHandle(const Program& program, int communicator) {
  return communicator == 0
             ? kCommWorld
             : WindowHandle(static_cast<int>(program.windows.size())) + communicator - 1;
}

Handle FileHandle(const Program& program, int file) {
  return WindowHandle(static_cast<int>(program.windows.size() + program.communicators.size())) - 1 +
         file;
}

// A layout gets a datatype, which lives until the call returns.
Argument Name(Interpreter& vm, const Operand& operand, const Span& span, const Contents* data,
              bool reduces) {
  const Handle basic = BasicTypeOf(operand.scalar, reduces);
  const int size = SizeOf(operand.scalar);
  if (!span.exists()) {
    const std::int64_t base = vm.self().next_address / kAddressesOfAThread * kAddressesOfAThread;
    return {base + (operand.kind == Operand::Kind::kNone ? kUnnamedResult : kUnnamedSource),
            data != nullptr ? data->size() / size : 0, basic};
  }
  const std::int64_t address = vm.BlockOf(span.start).address + span.start.offset;
  if (!span.pieces) return {address, span.count(), basic};
  const bool vector = operand.layout == Operand::Layout::kVector;
  Event event = NewEvent(vm, vector ? Op::kTypeVector : Op::kTypeIndexed);
  event.type = basic;
  event.created = vm.self().next_handle++;
  if (vector) {
    event.count = vm.Plain(operand.count);
    event.block_length = vm.Plain(operand.shape[0]) * operand.scalars_per_element;
    event.stride = vm.Plain(operand.shape[1]) * operand.scalars_per_element;
  } else {
    auto details = std::make_shared<Details>();
    for (const ByteRange& piece : *span.pieces) {
      details->lengths.push_back((piece.end - piece.begin) / size);
      details->displacements.push_back(piece.begin / size);
    }
    event.details = std::move(details);
  }
  // The buffers noted so far belong to the call that is being prepared.
  const auto watched = vm.watched;
  Call(vm, event);
  Event commit = NewEvent(vm, Op::kTypeCommit);
  commit.object = event.created;
  Call(vm, commit);
  vm.watched = watched;
  vm.self().types.push_back(event.created);
  return {address, 1, event.created};
}

Argument NameBuffer(Interpreter& vm, const Operand& operand, const Span& span, const Contents* data,
                    bool writes, bool reduces) {
  if (span.exists()) NoteBuffer(vm, span, writes);
  return Name(vm, operand, span, data, reduces);
}

void FreeTypes(Interpreter& vm) {
  for (auto& types = vm.self().types; !types.empty(); types.pop_back()) {
    Event event = NewEvent(vm, Op::kTypeFree);
    event.object = types.back();
    Call(vm, event);
  }
}

// For the call that is entered next. It gives the event a request if it needs one.
Pending& AddPending(Interpreter& vm, const CallSite& call, Event& event) {
  Actor& actor = vm.self();
  int request = 0;
  if (call.form == Form::kRequest) {
    auto slot = std::ranges::find(actor.requests, kNullHandle);
    if (slot == actor.requests.end()) slot = actor.requests.emplace(slot);
    *slot = event.created = actor.next_handle++;
    request = static_cast<int>(slot - actor.requests.begin()) + 1;
    actor.registers[vm.instruction().result] = {request};
  }
  Pending& pending = vm.pending.emplace_back();
  pending.call = &call;
  pending.id = vm.model.next_id++;
  pending.serial = ++actor.serial;
  pending.Issue(vm.state, event);
  pending.label = vm.label;
  pending.request = request;
  return pending;
}

// The actor has come back from a blocking call, for request 0, or completed a request.
void FinishPending(Interpreter& vm, Rank actor, int request) {
  if (request != 0) vm.actors[actor].requests[request - 1] = kNullHandle;
  for (std::size_t position = 0; position < vm.pending.size();) {
    Pending& pending = vm.pending[position];
    const bool ours = pending.origin() == actor && pending.request == request;
    const Family family = FamilyOf(pending.call->op);
    if (!ours || family == Family::kOneSided || (family == Family::kMessage && !pending.receives)) {
      if (ours) pending.request = 0;
      ++position;
      continue;
    }
    if (family == Family::kCollective) Deliver(vm, pending);
    if (family == Family::kMessage) {
      vm.actors[actor].registers[kStatusSource] = pending.peer;
      vm.actors[actor].registers[kStatusTag] = {pending.tag};
    }
    vm.pending.erase(vm.pending.begin() + static_cast<std::ptrdiff_t>(position));
  }
}

void Enable(Interpreter& vm, const Event& call) {
  sim::Enable(vm.state, call, vm.pending.rbegin(), vm.pending.rend(), [&](const Pending& named) {
    // The other thread may as well have issued it after this call, so that order has to be tried.
    if (!vm.model.ClockOf(call.rank).Observes(sim::EntryOf(named.access.place)))
      vm.assumptions.NoteThreadsSynchronise();
  });
}

sim::Buffering CautiousBuffering(Interpreter& vm, const Event& call) {
  const bool locks = Locks(call.op);
  const bool lazy =
      locks && (!vm.context.thorough ||
                !vm.assumptions.contended(static_cast<int>(call.object - WindowHandle(0))));
  return lazy ? sim::Buffering::kUnlimited : sim::Buffering::kNone;
}

bool CanReturn(Interpreter& vm, Rank actor, const Event& call, sim::Buffering buffering) {
  for (const Pending& pending : vm.pending) {
    if (pending.unlanded == 0 || !sim::Completes(vm.state, call, pending.access)) continue;
    if (vm.actors[actor].status == Status::kInCall) vm.actors[actor].blocked_by = pending.id;
    return false;
  }
  return !vm.machine.Blocker(call, buffering);
}

void Return(Interpreter& vm, Rank number) {
  Actor& actor = vm.actors[number];
  vm.Focus(number, actor.pc - 1);
  const Op op = actor.call.op;
  NoteUngrantedLocks(vm, Locks(op) ? 1 : 0);
  Leave(vm, actor.call);
  if (vm.state.ProcessOf(number).threaded) NoteFlush(vm, actor.call);
  actor.status = Status::kRunning;
  actor.call.details.reset();
  if (FamilyOf(op) != Family::kEpoch) FinishPending(vm, number, std::exchange(actor.request, 0));
  FreeTypes(vm);
}

// A library that granted these locks at once would have kept the actor from getting here.
void NoteUngrantedLocks(Interpreter& vm, std::size_t tolerated) {
  if (vm.context.relied_on_buffering) return;
  vm.context.choices.clear();
  vm.machine.ListGrants(vm.ProcessOf(vm.current), vm.context.choices);
  vm.context.relied_on_buffering = vm.context.choices.size() > tolerated;
}

Event NewEvent(Interpreter& vm, Op op, Form form) {
  return {.op = op,
          .form = form,
          .rank = vm.current == vm.director ? 0 : vm.current,
          .site = vm.site()};
}

void Enter(Interpreter& vm, const Event& event) {
  if (vm.context.journal != nullptr) {
    sim::CallInstance place = vm.state.ranks[event.rank].place;
    ++place.index;
    vm.context.journal->Entered(event, place);
  }
  ++vm.context.calls;
  vm.machine.Enter(event, vm);
  vm.watched.clear();
  if (vm.model.outcome == Outcome::kStopped) throw Unwind();
}

void Leave(Interpreter& vm, const Event& event) {
  if (vm.context.journal != nullptr) vm.context.journal->Left(vm.state.ranks[event.rank].place);
  vm.machine.Leave(event, vm);
  if (vm.model.outcome == Outcome::kStopped) throw Unwind();
}

void Call(Interpreter& vm, const Event& event) {
  Enter(vm, event);
  Leave(vm, event);
}

void BeginCall(Interpreter& vm, Event event) {
  if (event.form == Form::kRequest) {
    Call(vm, event);
    return FreeTypes(vm);
  }
  Actor& actor = vm.self();
  actor.call = std::move(event);
  actor.status = Status::kInCall;
  Enter(vm, actor.call);
  Enable(vm, actor.call);
}

}  // namespace rmacheck::model
