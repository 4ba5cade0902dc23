// Messages, requests, and the tests and probes that may or may not find something.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kNothingFound = -1;

Handle RequestIn(Interpreter& vm, Register number) {
  const Value value = vm.Get(number);
  const bool known =
      value.tag == Tag::kPlain && value.bits > 0 && value.bits <= std::ssize(vm.self().requests);
  return known ? vm.self().requests[value.bits - 1] : kNullHandle;
}

}  // namespace

sim::Membership MembershipOf(Interpreter& vm, int communicator) {
  return vm.state.ProcessOf(vm.current)
      .handles.live.at(CommunicatorHandle(vm.program, communicator))
      .membership;
}

Value RankValue(Interpreter& vm, sim::ContextId context, sim::Member member) {
  return vm.state.context(context).group->size() == vm.program.info.ranks
             ? vm.symmetry.NumberOf(member)
             : Value{member};
}

// The envelopes of a send, a receive or a probe.
Event MessageEvent(Interpreter& vm, const CallSite& call) {
  Event event = NewEvent(vm, call.op, call.form);
  event.object = CommunicatorHandle(vm.program, call.object);
  const sim::Member members = vm.state.context(MembershipOf(vm, call.object).context).group->size();
  const std::int64_t tag = call.tag == kNoRegister ? kAny : vm.Plain(call.tag);
  if (call.tag != kNoRegister && tag < 0)
    Fail(vm, Kind::kAssertion, fmt::format("the tag {} is negative", tag),
         "for a wildcard, write: tag any");
  if (call.peer != kNoRegister) {
    event.peer = RankIn(vm, vm.Get(call.peer), members);
    event.tag = tag;
  }
  if (IsAnyOf(call.op, {Op::kRecv, Op::kSendrecv, Op::kProbe})) {
    event.source = call.from == kNoRegister ? kAny : RankIn(vm, vm.Get(call.from), members);
    event.source_tag = tag;
  }
  return event;
}

void Communicate(Interpreter& vm, const CallSite& call) {
  if (call.op == Op::kWait) {
    const std::int64_t request = vm.Plain(call.arguments[0]);
    if (request == 0) return;
    Event event = NewEvent(vm, Op::kWait);
    event.object = RequestIn(vm, call.arguments[0]);
    if (event.object == kNullHandle) {
      Fail(vm, Kind::kUseAfterFree, "this is not an unfinished request of this rank or thread",
           "wait for each request once, where it was made");
    }
    vm.self().request = static_cast<int>(request);
    return BeginCall(vm, std::move(event));
  }
  Event event = MessageEvent(vm, call);
  const Span source = Resolve(vm, call.source);
  const Span destination = Resolve(vm, call.destination);
  const SharedBytes data = ReadSource(vm, call.source, source, 1);
  const bool sends = call.peer != kNoRegister;
  const bool receives = call.op == Op::kRecv || call.op == Op::kSendrecv;
  if (sends) {
    const Argument sent = NameBuffer(vm, call.source, source, data.get(), false);
    event.address = sent.address;
    event.count = sent.count;
    event.type = sent.type;
  }
  if (receives) {
    const Argument room = NameBuffer(vm, call.destination, destination, nullptr, true);
    event.result_address = room.address;
    event.result_count = room.count;
    event.result_type = room.type;
  }
  if (sends) {
    Pending& send = AddPending(vm, call, event);
    send.data = data;
    send.peer =
        RankValue(vm, MembershipOf(vm, call.object).context, static_cast<sim::Member>(event.peer));
  }
  if (receives) {
    Pending& receive = AddPending(vm, call, event);
    receive.receives = true;
    receive.destination = destination;
    if (call.form == Form::kPlain)
      vm.self().registers[kStatusSource] = vm.self().registers[kStatusTag] = {};
  }
  BeginCall(vm, std::move(event));
}

void Interpreter::Matched(const sim::Send& send, const sim::Receive& receive) {
  const auto find = [&](const sim::CallInstance& place, bool receives) {
    return std::ranges::find_if(pending, [&](const Pending& each) {
      return each.ComesFrom(place) && each.receives == receives;
    });
  };
  const auto sent = find(send.place, false);
  Pending& taken = *find(receive.place, true);
  if (sent->data && taken.destination.exists()) Write(*this, taken.destination, *sent->data);
  taken.begun = true;
  taken.peer = RankValue(*this, send.envelope.context, send.envelope.source);
  taken.tag = send.envelope.tag;
  pending.erase(sent);
  Event* event = context.journal != nullptr
                     ? context.journal->Find(receive.place.rank, receive.place.index)
                     : nullptr;
  if (event == nullptr || (receive.pattern.source != kAny && receive.pattern.tag != kAny)) return;
  event->flags |= flag::kHasMatch;
  event->matched_source = send.envelope.source;
  event->matched_tag = send.envelope.tag;
}

bool PairForcedMessages(Interpreter& vm) {
  for (Rank rank = 0; rank < vm.program.info.ranks && !vm.state.messages.unreceived.empty();
       ++rank) {
    if (vm.machine.MakeForcedMatch(rank, vm)) return true;
  }
  return false;
}

void ListMatches(Interpreter& vm, std::vector<Move>& moves) {
  if (vm.state.messages.unreceived.empty()) return;
  vm.context.choices.clear();
  for (Rank rank = 0; rank < vm.program.info.ranks; ++rank)
    vm.machine.ListMatches(rank, vm.context.choices);
  for (const sim::Choice& match : vm.context.choices) moves.push_back(match.move);
}

void Match(Interpreter& vm, const Move& move) {
  vm.context.choices.clear();
  vm.machine.ListMatches(vm.ProcessOf(move.actor), vm.context.choices);
  const sim::Choice match = *std::ranges::find(vm.context.choices, move, &sim::Choice::move);
  vm.Focus(move.actor, std::ranges::find_if(vm.pending, [&](const Pending& each) {
                         return each.ComesFrom(match.call);
                       })->label);
  vm.monitor.Stepped(vm.machine.CauseOf(match));
  Depend(vm, match.footprint);
  vm.machine.Make(match, vm);
}

// MPI lets a test find nothing any finite number of times, whatever has happened.
void ListPolls(Interpreter& vm, Rank actor, std::vector<Move>& moves) {
  const CallSite& call = vm.program.calls[vm.instruction().number];
  const auto add = [&](std::int64_t option, bool optional = false) {
    moves.push_back(
        {.kind = Move::Kind::kPoll, .optional = optional, .actor = actor, .option = option});
  };
  if (call.op == Op::kProbe) {
    for (const sim::Envelope& envelope : sim::ListProbeable(vm.state, MessageEvent(vm, call)))
      add(envelope.source);
    if (call.form == Form::kRequest) add(kNothingFound);
    return;
  }
  Event event = NewEvent(vm, call.op);
  event.object =
      call.op == Op::kTest ? RequestIn(vm, call.arguments[0]) : WindowHandle(call.object);
  if (event.object == kNullHandle) return add(0);
  if (call.op == Op::kWinTest) {
    const auto [id, member] = vm.state.ProcessOf(actor).handles.live.at(event.object).membership;
    if (!vm.state.windows.at(id).sides[member].exposure) return add(0);
  }
  if (CanReturn(vm, actor, event, sim::Buffering::kUnlimited)) {
    const bool buffered = !CanReturn(vm, actor, event, sim::Buffering::kNone);
    vm.context.relied_on_buffering |= buffered;
    add(0, buffered && vm.context.thorough);
  }
  add(kNothingFound);
}

void Poll(Interpreter& vm, std::int64_t option) {
  Actor& actor = vm.self();
  const CallSite& call = vm.program.calls[vm.instruction().number];
  const Register result = vm.instruction().result;
  Event event = call.op == Op::kProbe ? MessageEvent(vm, call) : NewEvent(vm, call.op);
  const std::int64_t request = call.op == Op::kTest ? vm.Plain(call.arguments[0]) : 0;
  if (call.op == Op::kTest) event.object = RequestIn(vm, call.arguments[0]);
  if (call.op == Op::kWinTest) event.object = WindowHandle(call.object);
  actor.status = Status::kRunning;
  ++actor.pc;
  if (result != kNoRegister) actor.registers[result] = {option == kNothingFound ? 0 : 1};
  NoteUngrantedLocks(vm, 0);
  vm.monitor.Stepped(vm.model.ClockOf(vm.current));
  if (call.op == Op::kTest) Enable(vm, event);
  if (option == kNothingFound || event.object == kNullHandle) return;
  if (call.op == Op::kProbe) {
    const std::vector<sim::Envelope> found = sim::ListProbeable(vm.state, event);
    const sim::Envelope& envelope = *std::ranges::find(found, option, &sim::Envelope::source);
    event.flags |= flag::kHasMatch;
    event.matched_source = envelope.source;
    event.matched_tag = envelope.tag;
    actor.registers[kStatusSource] = RankValue(vm, envelope.context, envelope.source);
    actor.registers[kStatusTag] = {envelope.tag};
    Depend(vm, {.arena = sim::kMailboxArena, .slot = vm.ProcessOf(vm.current)});
  }
  Call(vm, event);
  if (request != 0) FinishPending(vm, vm.current, static_cast<int>(request));
  vm.monitor.Stepped(vm.model.ClockOf(vm.current));
}

}  // namespace rmacheck::model
