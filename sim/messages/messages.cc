#include "sim/messages/messages.h"

#include <algorithm>
#include <limits>

#include "sim/calls/signatures.h"
#include "sim/core/hash.h"
#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"
#include "sim/memory/bounds.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

constexpr std::int64_t kEmptyPayload = 0;

SyncPoint SyncPointOf(MessageId id) { return {Hash('m', id), 2}; }

Contents ContentsOf(Step& step, Handle type, std::int64_t count) {
  if (count == 0) return {.basic = *FindBasicType("byte")};
  if (type < kFirstUserHandle) return {.basic = type, .count = count};
  return {.derived = SharedDatatype(step, type), .count = count};
}

// Any message fits a receive that tests error handling.
Contents RoomOf(Step& step) {
  if (step.event.Has(flag::kErrorExpected))
    return {.basic = *FindBasicType("packed"), .count = std::numeric_limits<std::int64_t>::max()};
  return ContentsOf(step, step.event.result_type, step.event.result_count);
}

const Datatype& DatatypeOf(const Contents& contents) {
  return contents.derived ? *contents.derived : PredefinedDatatype(contents.basic);
}

ByteSet BufferOf(Step& step, std::int64_t address, std::int64_t count, Handle type) {
  return count == 0 ? ByteSet() : SelectBytes(UseDatatype(step, type), address, count);
}

ByteSet ReceiveBuffer(Step& step) {
  const Event& event = step.event;
  ByteSet bytes = BufferOf(step, event.result_address, event.result_count, event.result_type);
  if (!event.Has(flag::kHasSize) || event.size < 0 || event.size >= bytes.size()) return bytes;
  // Where the message itself does not fit, that error takes this warning's place.
  if (!event.Has(flag::kErrorExpected)) CheckBounds(step, bytes, Severity::kWarning);
  return bytes.Slice(0, event.size);
}

Envelope PatternOf(const Group& group, Membership membership, const Event& event) {
  return {membership.context, membership.member,
          event.source == kAny ? Member{kAny} : group.Peer(membership.member, event.source),
          event.source_tag};
}

std::optional<Envelope> ExpectedBy(const Group& group, Envelope pattern, const Event& event) {
  if (pattern.source != kAny && pattern.tag != kAny) return pattern;
  if (!event.Has(flag::kHasMatch)) return std::nullopt;
  if (pattern.source == kAny)
    pattern.source = group.Peer(pattern.destination, event.matched_source);
  if (pattern.tag == kAny) pattern.tag = event.matched_tag;
  return pattern;
}

// Calls visit(id) for the oldest unreceived send that fits, of each source in turn.
template <typename Visit>
void ForEachOldestSend(const Messages& messages, Envelope pattern, const Visit& visit) {
  constexpr std::int64_t kLowestTag = std::numeric_limits<std::int64_t>::min();
  for (Member next = 0;;) {
    const auto entry =
        messages.unreceived.lower_bound({pattern.context, pattern.destination, next, kLowestTag});
    if (entry == messages.unreceived.end()) return;
    Envelope from_source = entry->first;
    if (from_source.context != pattern.context || from_source.destination != pattern.destination)
      return;
    next = from_source.source + 1;
    from_source.tag = pattern.tag;
    if (!from_source.Fits(pattern)) continue;
    if (const MessageId id = FindSend(messages, from_source)) visit(id);
  }
}

MessageId TakeFirst(std::multimap<Envelope, MessageId>& queue, const Envelope& envelope) {
  const auto entry = queue.lower_bound(envelope);
  if (entry == queue.end() || entry->first != envelope) return 0;
  const MessageId id = entry->second;
  queue.erase(entry);
  return id;
}

void CheckFit(Step& step, const Message& message, const CallInstance& receive,
              const Contents& room) {
  if (message.sent.count == 0) return;
  CheckMessageSignature(step.observer,
                        {message.send->place, DatatypeOf(message.sent), message.sent.count},
                        {receive, DatatypeOf(room), room.count});
}

void Match(Step& step, const Message& message) {
  const Receive& receive = *message.receive;
  step.observer.Matched(*message.send, receive);
  if (receive.place.op != Op::kMprobe) CheckFit(step, message, receive.place, message.room);
}

void FinishHalf(Messages& messages, MessageId id) {
  if (--messages.live.at(id).unfinished_halves == 0) messages.live.erase(id);
}

void PostSend(Step& step, Membership membership, Operation& operation) {
  const Event& event = step.event;
  if (event.peer == kProcNull) return;
  const bool in_place = event.op == Op::kSendrecvReplace;
  const std::int64_t count = in_place ? event.result_count : event.count;
  const Handle type = in_place ? event.result_type : event.type;
  const auto& group = step.state.context(membership.context).group;
  const Envelope envelope{membership.context, group->Peer(membership.member, event.peer),
                          membership.member, event.tag};
  if (event.Has(flag::kCancelled)) {
    step.state.messages.cancelled.insert(envelope);
    return;
  }
  const ByteSet bytes =
      BufferOf(step, in_place ? event.result_address : event.address, count, type);
  Send send{.place = step.place(), .envelope = envelope, .clock = step.self.clock};
  if (event.Has(flag::kHasValue)) send.payload = event.value;
  if (bytes.empty()) send.payload = kEmptyPayload;
  TouchBuffer(step, bytes, false, step.CompletionOf(operation));
  step.observer.Sent(send);

  Messages& messages = step.state.messages;
  operation.send = TakeFirst(messages.unsent, send.envelope);
  if (operation.send == 0) {
    operation.send = messages.next++;
    messages.unreceived.emplace(send.envelope, operation.send);
  }
  Message& message = messages.live[operation.send];
  message.group = group;
  message.send = std::move(send);
  message.sent = ContentsOf(step, type, count);
  message.mode =
      step.state.exemptions->Has(event.site, Exemption::kCountsOnBuffering) ? Op::kBsend : event.op;
  step.observer.Arrived(step.place(), SyncPointOf(operation.send));
  if (!message.receive) return;
  std::erase(step.state.ProcessOf(message.receive->place.rank).open_wildcards, operation.send);
  Match(step, message);
}

// An observer that names what is `certain` says that another match was possible.
Order OrderOfMatch(const Receive& receive, const Clock& certain) {
  return receive.ambiguous_payload || !certain.empty() ? Order::kLucky : Order::kForced;
}

void PostReceive(Step& step, Membership membership, Operation& operation) {
  const Event& event = step.event;
  if (event.source == kProcNull || event.Has(flag::kCancelled)) return;
  const auto& group = step.state.context(membership.context).group;
  Receive receive{.place = step.place(),
                  .pattern = PatternOf(*group, membership, event),
                  .first_peer = group->PeersOf(membership.member).begin};
  std::optional<Envelope> expected = ExpectedBy(*group, receive.pattern, event);
  // An earlier receive that is still open may yet take the message.
  if (!step.driver.IsMatchSettled(step.process)) expected.reset();
  const ByteSet bytes = ReceiveBuffer(step);
  if (event.source == kAny && event.Has(flag::kStatusIgnored) && event.op != Op::kMprobe) {
    if (event.Has(flag::kHasFetched)) receive.ambiguous_payload = event.fetched;
    if (bytes.empty()) receive.ambiguous_payload = kEmptyPayload;
  }
  TouchBuffer(step, bytes, true, step.CompletionOf(operation));
  Clock posted = step.observer.Posted(receive, step.self.clock);
  posted.Join(step.self.clock, OrderOfMatch(receive, posted));

  Messages& messages = step.state.messages;
  operation.receive = expected ? TakeFirst(messages.unreceived, *expected) : 0;
  if (operation.receive == 0) {
    operation.receive = messages.next++;
    if (expected) messages.unsent.emplace(*expected, operation.receive);
    if (expected != receive.pattern) step.process.open_wildcards.push_back(operation.receive);
  }
  Message& message = messages.live[operation.receive];
  message.group = group;
  message.receive = receive;
  message.expected = expected;
  message.room = RoomOf(step);
  message.posted = std::move(posted);
  if (expected) step.observer.Arrived(step.place(), SyncPointOf(operation.receive));
  if (message.send) Match(step, message);
}

// A wildcard whose match the trace does not give takes the oldest message when it has to.
MessageId ResolveWildcard(Step& step, MessageId id) {
  Messages& messages = step.state.messages;
  const Message& wildcard = messages.live.at(id);
  if (wildcard.partner == 0) {
    const MessageId found = FindSend(messages, wildcard.receive->pattern);
    if (found == 0) throw RunDiverged("two wildcard receives need the same message");
    Pair(step, {id, found});
  }
  return messages.live.extract(id).mapped().partner;
}

struct Probe {
  const Group& group;
  Envelope pattern;
};

Probe ProbeOf(const State& state, const Event& event) {
  const Membership membership =
      state.ProcessOf(event.rank).handles.live.at(event.object).membership;
  const Group& group = *state.context(membership.context).group;
  const Envelope pattern = PatternOf(group, membership, event);
  return {group, ExpectedBy(group, pattern, event).value_or(pattern)};
}

// Then the probe need wait for no other send, and proves nothing about one.
bool MayHaveSeenCancelled(const Messages& messages, const Envelope& pattern) {
  return std::ranges::any_of(messages.cancelled,
                             [&](const Envelope& envelope) { return envelope.Fits(pattern); });
}

}  // namespace

MessageId FindSend(const Messages& messages, const Envelope& pattern) {
  const bool exact = pattern.source != kAny && pattern.tag != kAny;
  const Envelope lowest{pattern.context, pattern.destination, 0,
                        std::numeric_limits<std::int64_t>::min()};
  MessageId oldest = 0;
  for (auto entry = messages.unreceived.lower_bound(exact ? pattern : lowest);
       entry != messages.unreceived.end() && entry->first.context == pattern.context &&
       entry->first.destination == pattern.destination;
       ++entry) {
    if (entry->first.Fits(pattern) && (oldest == 0 || entry->second < oldest)) {
      oldest = entry->second;
    }
    if (exact) break;
  }
  return oldest;
}

const Message* OpenWildcardFor(const State& state, Rank rank, const Envelope& envelope) {
  for (const MessageId id : state.ProcessOf(rank).open_wildcards) {
    const Message& wildcard = state.messages.live.at(id);
    if (envelope.Fits(wildcard.receive->pattern)) return &wildcard;
  }
  return nullptr;
}

void WaitForSenders(const Group& group, const Envelope& pattern, Wait& wait) {
  if (pattern.source != kAny) return wait.For(group.rank(pattern.source));
  std::vector<Rank> ranks;
  const MemberRange peers = group.PeersOf(pattern.destination);
  for (Member member = peers.begin; member < peers.end; ++member)
    ranks.push_back(group.rank(member));
  wait.ForAnyOf(std::move(ranks));
}

void EnterMessageCall(Step& step, Membership membership, Operation& operation) {
  const Op op = step.event.op;
  if (op == Op::kProbe) {
    if (step.event.source != kProcNull) ProbeOf(step.state, step.event);  // Checks the source.
    return;
  }
  const bool both = op == Op::kSendrecv || op == Op::kSendrecvReplace;
  const bool receives = op == Op::kRecv || op == Op::kMprobe;
  if (!receives) PostSend(step, membership, operation);
  if (receives || both) PostReceive(step, membership, operation);
  if (op == Op::kMprobe) CreateObject(step, step.event.created, HandleKind::kMessage);
}

void EnterMatchedReceive(Step& step) {
  if (step.event.object == kNullHandle) return;  // MPI_MESSAGE_NO_PROC
  const Event& event = step.event;
  const MessageId id = UseObject(step, event.object, HandleKind::kMessage).operation.receive;
  DestroyObject(step, event.object);
  if (id != 0) {
    Message& message = step.state.messages.live.at(id);
    CheckFit(step, message, step.place(), RoomOf(step));
    step.Close(message.orphaned_buffer);
    FinishHalf(step.state.messages, id);
  }
  TouchBuffer(step, ReceiveBuffer(step), true, step.CallCompletion());
}

void WaitForSend(const State& state, MessageId id, Wait& wait) {
  const Message& message = state.messages.live.at(id);
  const bool blocks =
      message.mode == Op::kSsend || (wait.unbuffered() && message.mode != Op::kBsend);
  if (!blocks || message.receive) return;
  const Rank receiver = message.group->rank(message.send->envelope.destination);
  const Message* wildcard = OpenWildcardFor(state, receiver, message.send->envelope);
  if (wildcard != nullptr && wait.driver().HasTaken(*wildcard, wait)) return;
  wait.For(receiver);
}

void Driver::WaitForMatch(const Message& receive, Wait& wait) const {
  if (!receive.send && receive.partner == 0)
    WaitForSenders(*receive.group, receive.receive->pattern, wait);
}

void WaitForProbe(const State& state, const Event& event, Wait& wait) {
  if (event.source == kProcNull) return;
  const Probe probe = ProbeOf(state, event);
  if (FindSend(state.messages, probe.pattern) == 0 &&
      !MayHaveSeenCancelled(state.messages, probe.pattern))
    WaitForSenders(probe.group, probe.pattern, wait);
}

void FinishSend(Step& step, MessageId id) {
  const Message& message = step.state.messages.live.at(id);
  if (message.mode == Op::kSsend) {
    // A receive that is not matched yet is a wildcard of which the trace does not say more.
    const Message* receiver =
        message.receive
            ? &message
            : OpenWildcardFor(step.state, message.group->rank(message.send->envelope.destination),
                              message.send->envelope);
    step.self.clock.Join(receiver->posted);
  }
  if (message.mode != Op::kBsend) step.Await(SyncPointOf(id));
  FinishHalf(step.state.messages, id);
}

void FinishReceive(Step& step, MessageId id) {
  Messages& messages = step.state.messages;
  if (!messages.live.at(id).send) id = ResolveWildcard(step, id);
  Message& message = messages.live.at(id);
  Clock& clock = step.self.clock;
  step.Await(SyncPointOf(id));
  const Clock certain = step.observer.AmbiguousReceiveCompleted(*message.receive, step.now().tick);
  clock.Join(message.send->clock, OrderOfMatch(*message.receive, certain));
  clock.Join(certain);
  if (step.event.op == Op::kMprobe && step.event.created != kNullHandle) {
    // The message lives until MPI_Mrecv takes its data.
    UseObject(step, step.event.created, HandleKind::kMessage).operation.receive = id;
    return;
  }
  step.Close(message.orphaned_buffer);
  FinishHalf(messages, id);
}

void FinishProbe(Step& step) {
  if (step.event.source == kProcNull) return;
  const Messages& messages = step.state.messages;
  const Envelope pattern = ProbeOf(step.state, step.event).pattern;
  if (MayHaveSeenCancelled(messages, pattern)) return;
  const MessageId id = FindSend(messages, pattern);
  step.self.clock.Join(messages.live.at(id).send->clock);
}

void ForEachPairing(const State& state, const Process& process,
                    const std::function<void(Pairing)>& visit) {
  for (const MessageId id : process.open_wildcards) {
    const Message& open = state.messages.live.at(id);
    ForEachOldestSend(state.messages, open.receive->pattern, [&](MessageId send) {
      const Envelope& envelope = state.messages.live.at(send).send->envelope;
      if (OpenWildcardFor(state, process.rank, envelope) == &open) visit({id, send});
    });
  }
}

void Pair(Step& step, Pairing pairing) {
  Messages& messages = step.state.messages;
  Message& open = messages.live.at(pairing.receive);
  Message& message = messages.live.at(pairing.send);
  std::erase(step.process.open_wildcards, pairing.receive);
  TakeFirst(messages.unreceived, message.send->envelope);
  open.partner = pairing.send;
  message.receive = open.receive;
  message.room = open.room;
  message.posted = open.posted;
  step.observer.Arrived(step.place(), SyncPointOf(pairing.send));
  Match(step, message);
}

std::vector<Envelope> ListProbeable(const State& state, const Event& probe) {
  std::vector<Envelope> envelopes;
  ForEachOldestSend(state.messages, ProbeOf(state, probe).pattern, [&](MessageId send) {
    const Envelope& envelope = state.messages.live.at(send).send->envelope;
    if (OpenWildcardFor(state, probe.rank, envelope) == nullptr) envelopes.push_back(envelope);
  });
  return envelopes;
}

void AbandonMessages(Step& step, Operation& operation) {
  Messages& messages = step.state.messages;
  if (operation.receive != 0) {
    step.observer.Unchecked(step.place(), "when a receive ends whose request was freed", false);
    FinishHalf(messages, operation.receive);
  }
  if (operation.send == 0) return;
  Message& message = messages.live.at(operation.send);
  // The sender can learn from the receiver that its buffer is free again.
  if (message.unfinished_halves == 2) {
    std::swap(message.orphaned_buffer, operation.completion);
  } else {
    const CallInstance& receive = message.receive->place;
    step.Complete(operation.completion, {receive.rank, LeaveTick(receive.index)});
  }
  FinishHalf(messages, operation.send);
}

}  // namespace rmacheck::sim
