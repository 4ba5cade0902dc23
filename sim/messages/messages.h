// Point-to-point messages: how they match, and what they order (rules 10 and 18; MPI 4.1,
// "Semantics of Point-to-Point Communication").
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "sim/core/observer.h"
#include "sim/messages/contexts.h"

namespace rmacheck::sim {

// `count` elements of a datatype that may be freed before the message is matched.
struct Contents {
  Handle basic = kNullHandle;
  std::shared_ptr<const Datatype> derived;
  std::int64_t count = 0;
};

struct Message {
  std::shared_ptr<const Group> group;
  std::optional<Send> send;
  std::optional<Receive> receive;
  std::optional<Envelope> expected;  // of the send that the receive took, if the trace says
  Contents sent;
  Contents room;
  Clock posted;  // what a synchronous send learns of the receiver
  Op mode = Op::kSend;
  CompletionGroup orphaned_buffer = kNoCompletion;  // of a send whose request was freed
  int unfinished_halves = 2;
  MessageId partner = 0;  // of a receive that the driver has matched
};

struct Messages {
  std::map<MessageId, Message> live;
  // Equal keys stay in the order of insertion, which is the order of matching.
  std::multimap<Envelope, MessageId> unreceived;
  std::multimap<Envelope, MessageId> unsent;
  // Of the sends that were cancelled with success, which a probe may have seen before that.
  std::set<Envelope> cancelled;
  MessageId next = 1;
};

// The oldest unreceived send that fits, or 0.
MessageId FindSend(const Messages& messages, const Envelope& pattern);
// The rank's oldest open receive that the envelope fits, or null.
const Message* OpenWildcardFor(const State& state, Rank rank, const Envelope& envelope);

// Family::kMessage.
void EnterMessageCall(Step& step, Membership membership, Operation& operation);
void EnterMatchedReceive(Step& step);

void WaitForSend(const State& state, MessageId id, Wait& wait);
void WaitForSenders(const Group& group, const Envelope& pattern, Wait& wait);
void WaitForProbe(const State& state, const Event& event, Wait& wait);
void FinishSend(Step& step, MessageId id);
void FinishReceive(Step& step, MessageId id);
void FinishProbe(Step& step);

// For an Executor: a send that an open receive may take now.
struct Pairing {
  MessageId receive = 0;
  MessageId send = 0;
};
// In the order that the receives were posted (MPI 4.1, "Semantics of Point-to-Point
// Communication").
void ForEachPairing(const State& state, const Process& process,
                    const std::function<void(Pairing)>& visit);
void Pair(Step& step, Pairing pairing);
// The sends that a probe may find now, one for each source at most.
std::vector<Envelope> ListProbeable(const State& state, const Event& probe);

// The request was freed, so nothing will finish this operation.
void AbandonMessages(Step& step, Operation& operation);

}  // namespace rmacheck::sim
