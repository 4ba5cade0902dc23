// Messages, requests, and the tests and probes that may or may not find something.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/model_state.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr Rank kMailboxArena = -3;
constexpr std::int64_t kNothingFound = -1;

}  // namespace

sim::Membership World::MembershipOf(int communicator) const {
  return state().ProcessOf(current_).handles.live.at(CommunicatorHandle(communicator)).membership;
}

Value World::RankValue(sim::ContextId context, sim::Member member) const {
  return state().context(context).group->size() == program().info.ranks
             ? symmetry().NumberOf(member)
             : Value{member};
}

// The envelopes of a send, a receive or a probe.
Event World::MessageEvent(const CallSite& call) {
  Event event = NewEvent(call.op, call.form);
  event.object = CommunicatorHandle(call.object);
  const sim::Member members = state().context(MembershipOf(call.object).context).group->size();
  const std::int64_t tag = call.tag == kNoRegister ? kAny : Plain(call.tag);
  if (call.tag != kNoRegister && tag < 0)
    Fail(Kind::kAssertion, fmt::format("the tag {} is negative", tag),
         "for a wildcard, write: tag any");
  if (call.peer != kNoRegister) {
    event.peer = RankIn(Get(call.peer), members);
    event.tag = tag;
  }
  if (IsAnyOf(call.op, {Op::kRecv, Op::kSendrecv, Op::kProbe})) {
    event.source = call.from == kNoRegister ? kAny : RankIn(Get(call.from), members);
    event.source_tag = tag;
  }
  return event;
}

Handle World::RequestIn(Register number) {
  const Value value = Get(number);
  const bool known =
      value.tag == Tag::kPlain && value.bits > 0 && value.bits <= std::ssize(self().requests);
  return known ? self().requests[value.bits - 1] : kNullHandle;
}

void World::Communicate(const CallSite& call) {
  if (call.op == Op::kWait) {
    const std::int64_t request = Plain(call.arguments[0]);
    if (request == 0) return;
    Event event = NewEvent(Op::kWait);
    event.object = RequestIn(call.arguments[0]);
    if (event.object == kNullHandle) {
      Fail(Kind::kUseAfterFree, "this is not an unfinished request of this rank or thread",
           "wait for each request once, where it was made");
    }
    self().request = static_cast<int>(request);
    return BeginCall(std::move(event));
  }
  Event event = MessageEvent(call);
  const Span source = Resolve(call.source);
  const Span destination = Resolve(call.destination);
  const Parcel data = ReadSource(call.source, source, 1);
  const bool sends = call.peer != kNoRegister;
  const bool receives = call.op == Op::kRecv || call.op == Op::kSendrecv;
  if (sends) {
    const Argument sent = NameBuffer(call.source, source, data.get(), false);
    event.address = sent.address;
    event.count = sent.count;
    event.type = sent.type;
  }
  if (receives) {
    const Argument room = NameBuffer(call.destination, destination, nullptr, true);
    event.result_address = room.address;
    event.result_count = room.count;
    event.result_type = room.type;
  }
  if (sends) {
    Pending& send = AddPending(call, event);
    send.data = data;
    send.peer = RankValue(MembershipOf(call.object).context, static_cast<sim::Member>(event.peer));
  }
  if (receives) {
    Pending& receive = AddPending(call, event);
    receive.receives = true;
    receive.destination = destination;
    if (call.form == Form::kPlain)
      self().registers[kStatusSource] = self().registers[kStatusTag] = {};
  }
  BeginCall(std::move(event));
}

void World::Matched(const sim::Send& send, const sim::Receive& receive) {
  const auto find = [&](const sim::Place& place, bool receives) {
    return std::ranges::find_if(pending_, [&](const Pending& each) {
      return each.actor == place.rank && each.index == place.index && each.receives == receives;
    });
  };
  const auto sent = find(send.place, false);
  Pending& taken = *find(receive.place, true);
  if (sent->data && taken.destination.exists()) Write(taken.destination, *sent->data);
  taken.begun = true;
  taken.peer = RankValue(send.envelope.context, send.envelope.source);
  taken.tag = send.envelope.tag;
  pending_.erase(sent);
  Event* event = context_->journal != nullptr
                     ? context_->journal->Find(receive.place.rank, receive.place.index)
                     : nullptr;
  if (event == nullptr || (receive.pattern.source != kAny && receive.pattern.tag != kAny)) return;
  event->flags |= flag::kHasMatch;
  event->matched_source = send.envelope.source;
  event->matched_tag = send.envelope.tag;
}

// A receive that names its source has no choice.
bool World::PairForcedMessages() {
  if (state().messages.unreceived.empty()) return false;
  for (const sim::Process& process : state().processes) {
    context_->pairings.clear();
    sim::ListPairings(state(), process, context_->pairings);
    for (const sim::Pairing pairing : context_->pairings) {
      if (state().messages.live.at(pairing.receive).receive->pattern.source == kAny) continue;
      machine_.Pair(process.rank, pairing, *this);
      return true;
    }
  }
  return false;
}

void World::ListMatches(std::vector<Move>& moves) {
  if (state().messages.unreceived.empty()) return;
  context_->pairings.clear();
  for (const sim::Process& process : state().processes)
    sim::ListPairings(state(), process, context_->pairings);
  for (const sim::Pairing pairing : context_->pairings) {
    const sim::Place& place = state().messages.live.at(pairing.receive).receive->place;
    const auto receive = std::ranges::find_if(pending_, [&](const Pending& each) {
      return each.actor == place.rank && each.index == place.index && each.receives;
    });
    moves.push_back({.kind = Move::Kind::kMatch,
                     .actor = place.rank,
                     .which = receive->serial,
                     .option = state().messages.live.at(pairing.send).send->envelope.source});
  }
}

void World::Match(const Move& move) {
  const Pending& receive = *std::ranges::find_if(pending_, [&](const Pending& each) {
    return each.actor == move.actor && each.serial == move.which;
  });
  Focus(move.actor, receive.label);
  context_->pairings.clear();
  sim::ListPairings(state(), state().ProcessOf(move.actor), context_->pairings);
  const auto& live = state().messages.live;
  const sim::Pairing pairing = *std::ranges::find_if(context_->pairings, [&](sim::Pairing each) {
    const sim::Place& place = live.at(each.receive).receive->place;
    return place.rank == move.actor && place.index == receive.index &&
           live.at(each.send).send->envelope.source == move.option;
  });
  sim::Clock cause = live.at(pairing.send).send->clock;
  cause.Join(live.at(pairing.receive).posted);
  monitor_->Stepped(cause);
  Depend({.arena = kMailboxArena, .slot = ProcessOf(move.actor)});
  machine_.Pair(ProcessOf(move.actor), pairing, *this);
}

// MPI lets a test find nothing any finite number of times, whatever has happened.
void World::ListPolls(Rank actor, std::vector<Move>& moves) {
  const CallSite& call = program().calls[instruction().number];
  const auto add = [&](std::int64_t option, bool optional = false) {
    moves.push_back(
        {.kind = Move::Kind::kPoll, .optional = optional, .actor = actor, .option = option});
  };
  if (call.op == Op::kProbe) {
    for (const sim::Envelope& envelope : sim::ListProbeable(state(), MessageEvent(call)))
      add(envelope.source);
    if (call.form == Form::kRequest) add(kNothingFound);
    return;
  }
  Event event = NewEvent(call.op);
  event.object = call.op == Op::kTest ? RequestIn(call.arguments[0]) : WindowHandle(call.object);
  if (event.object == kNullHandle) return add(0);
  if (call.op == Op::kWinTest) {
    const auto [id, member] = state().ProcessOf(actor).handles.live.at(event.object).membership;
    if (!state().windows.at(id).sides[member].exposure) return add(0);
  }
  if (CanReturn(actor, event, sim::Buffering::kUnlimited)) {
    const bool buffered = !CanReturn(actor, event, sim::Buffering::kNone);
    context_->relied_on_buffering |= buffered;
    add(0, buffered && context_->thorough);
  }
  add(kNothingFound);
}

void World::Poll(std::int64_t option) {
  Actor& actor = self();
  const CallSite& call = program().calls[instruction().number];
  const Register result = instruction().result;
  Event event = call.op == Op::kProbe ? MessageEvent(call) : NewEvent(call.op);
  const std::int64_t request = call.op == Op::kTest ? Plain(call.arguments[0]) : 0;
  if (call.op == Op::kTest) event.object = RequestIn(call.arguments[0]);
  if (call.op == Op::kWinTest) event.object = WindowHandle(call.object);
  actor.status = Status::kRunning;
  ++actor.pc;
  if (result != kNoRegister) actor.registers[result] = {option == kNothingFound ? 0 : 1};
  NoteUngrantedLocks(0);
  monitor_->Stepped(ClockOf(current_));
  if (call.op == Op::kTest) Enable(event);
  if (option == kNothingFound || event.object == kNullHandle) return;
  if (call.op == Op::kProbe) {
    const std::vector<sim::Envelope> found = sim::ListProbeable(state(), event);
    const sim::Envelope& envelope = *std::ranges::find(found, option, &sim::Envelope::source);
    event.flags |= flag::kHasMatch;
    event.matched_source = envelope.source;
    event.matched_tag = envelope.tag;
    actor.registers[kStatusSource] = RankValue(envelope.context, envelope.source);
    actor.registers[kStatusTag] = {envelope.tag};
    Depend({.arena = kMailboxArena, .slot = ProcessOf(current_)});
  }
  Call(event);
  if (request != 0) FinishPending(current_, static_cast<int>(request));
  monitor_->Stepped(ClockOf(current_));
}

}  // namespace rmacheck::model
