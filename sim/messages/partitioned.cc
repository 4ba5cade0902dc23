#include "sim/messages/partitioned.h"

#include <fmt/format.h>

#include "sim/calls/legality.h"
#include "sim/calls/signatures.h"
#include "sim/core/hash.h"
#include "sim/core/step.h"

namespace rmacheck::sim {
namespace {

// The lowest bit of an end's number tells which it is, and the rest its channel.
constexpr std::uint64_t kReceiver = 1;
constexpr std::int64_t kMostPartitions = 1 << 20;

template <typename AnyState>
auto& ChannelOf(AnyState& state, std::uint64_t end) {
  return state.channels.live.at(end & ~kReceiver);
}

SyncPoint SyncPointOf(std::uint64_t end, std::int64_t activation) {
  return {Hash('p', end & ~kReceiver, activation), 2};
}

ByteSet BytesOf(const Channel::End& end, std::int64_t first, std::int64_t partitions) {
  const std::int64_t each = end.count / end.partitions;
  return SelectBytes(*end.type, end.address, end.count)
      .Slice(first * each * end.type->size, partitions * each * end.type->size);
}

// The sender's partitions that hold some of one of the receiver's; all of them for kAny.
std::pair<std::int64_t, std::int64_t> SentPartitions(const Channel& channel,
                                                     std::int64_t received) {
  const std::int64_t sent = channel.ends[0].partitions;
  const std::int64_t all = channel.ends[kReceiver].partitions;
  if (received == kAny) return {0, sent};
  return {received * sent / all, ((received + 1) * sent + all - 1) / all};
}

void WaitUntilReady(const State& state, std::uint64_t end, std::int64_t received, Wait& wait) {
  const Channel& channel = ChannelOf(state, end);
  const auto& ready = channel.activations.at(channel.ends[end & kReceiver].starts).ready;
  const auto [first, last] = SentPartitions(channel, received);
  if (!channel.ends[0].created ||
      std::distance(ready.lower_bound(first), ready.lower_bound(last)) < last - first)
    wait.For(channel.ends[0].rank);
}

void JoinReady(Step& step, std::uint64_t end, std::int64_t received) {
  const Channel& channel = ChannelOf(step.state, end);
  const auto& ready = channel.activations.at(channel.ends[end & kReceiver].starts).ready;
  const auto [first, last] = SentPartitions(channel, received);
  for (auto entry = ready.lower_bound(first); entry != ready.lower_bound(last); ++entry)
    step.self.clock.Join(entry->second);
}

// Zero if the call has nothing to do.
std::uint64_t ActiveEndOf(const State& state, const Event& event) {
  const auto& live = state.ProcessOf(event.rank).handles.live;
  const auto request = live.find(event.object);
  return request != live.end() ? request->second.operation.partitioned : 0;
}

void MarkReady(Step& step, std::uint64_t end, Operation& operation) {
  const Event& event = step.event;
  Channel& channel = ChannelOf(step.state, end);
  const Channel::End& sender = channel.ends[0];
  auto& ready = channel.activations.at(sender.starts).ready;
  for (std::int64_t partition = event.offset; partition < event.offset + event.partitions;
       ++partition) {
    if (!ready.emplace(partition, step.self.clock).second)
      Forbid(step, {fmt::format("is given partition {}, which is ready already", partition),
                    "mark each partition once after each MPI_Start"});
  }
  TouchBuffer(step, BytesOf(sender, event.offset, event.partitions), false,
              step.CompletionOf(operation));
  if (std::ssize(ready) == sender.partitions)
    step.observer.Arrived(step.place(), SyncPointOf(end, sender.starts));
}

}  // namespace

std::uint64_t OpenChannel(Step& step, Membership membership) {
  const Event& event = step.event;
  const bool receives = event.op == Op::kPrecv;
  const std::int64_t peer = receives ? event.source : event.peer;
  const std::int64_t tag = receives ? event.source_tag : event.tag;
  if (peer == kAny || tag == kAny)
    Forbid(step, {"is given a wildcard", "name the source and the tag"});
  if (event.partitions < 1)
    Forbid(step, {fmt::format("is given {} partitions", event.partitions), "give at least one"});
  if (event.partitions > kMostPartitions) throw std::invalid_argument("it has too many partitions");
  if (peer == kProcNull) return 0;

  const Group& group = *step.state.context(membership.context).group;
  std::array<Member, 2> members = {membership.member, group.Peer(membership.member, peer)};
  if (receives) std::swap(members[0], members[1]);
  // They are matched in the order that they are created.
  Channels& channels = step.state.channels;
  const std::uint64_t envelope = Hash(membership.context, members[0], members[1], tag);
  const std::uint64_t number =
      Hash(envelope, channels.created[Hash(envelope, receives)]++) << 2 | 2;
  auto& ends = channels.live[number].ends;
  const Handle type = receives ? event.result_type : event.type;
  ends[receives ? 1 : 0] = {.created = step.place(),
                            .type = std::make_shared<const Datatype>(UseDatatype(step, type)),
                            .address = receives ? event.result_address : event.address,
                            .count = receives ? event.result_count : event.count,
                            .partitions = event.partitions};
  for (const int side : {0, 1}) ends[side].rank = group.rank(members[side]);
  step.observer.Arrived(step.place(), SyncPointOf(number, 0));
  if (ends[0].created && ends[1].created && ends[0].count > 0) {
    CheckMessageSignature(step.observer, {*ends[0].created, *ends[0].type, ends[0].count},
                          {*ends[1].created, *ends[1].type, ends[1].count});
  }
  return number | (receives ? kReceiver : 0);
}

void StartPartitioned(Step& step, std::uint64_t end, Operation& operation) {
  if (end == 0) return;
  Channel& channel = ChannelOf(step.state, end);
  Channel::End& own = channel.ends[end & kReceiver];
  channel.activations.try_emplace(++own.starts);
  operation.partitioned = end;
  if ((end & kReceiver) == 0) return;
  for (std::int64_t partition = 0; partition < own.partitions; ++partition)
    TouchBuffer(step, BytesOf(own, partition, 1), true,
                own.arriving[partition] = step.state.OpenCompletion());
  step.observer.Arrived(step.place(), SyncPointOf(end, own.starts));
}

void WaitForPartitions(const State& state, std::uint64_t end, Wait& wait) {
  WaitUntilReady(state, end, kAny, wait);
  const auto& [sender, receiver] = ChannelOf(state, end).ends;
  if ((end & kReceiver) == 0 && wait.unbuffered() && receiver.starts < sender.starts)
    wait.For(receiver.rank);
}

void FinishPartitioned(Step& step, std::uint64_t end) {
  JoinReady(step, end, kAny);
  Channel& channel = ChannelOf(step.state, end);
  Channel::End& own = channel.ends[end & kReceiver];
  for (auto& [partition, completion] : std::exchange(own.arriving, {})) step.Close(completion);
  step.Await(SyncPointOf(end, own.starts));
  if (--channel.activations.at(own.starts).unfinished_ends == 0)
    channel.activations.erase(own.starts);
}

void EnterPartitionCall(Step& step) {
  const Event& event = step.event;
  const bool asks = event.op == Op::kParrived;
  Object& request = UseObject(step, event.object, HandleKind::kRequest);
  if (request.created.op != (asks ? Op::kPrecv : Op::kPsend)) {
    Forbid(step, {fmt::format("is given a request from {}", request.created.name()),
                  asks ? "give it one from MPI_Precv_init" : "give it one from MPI_Psend_init"});
  }
  const std::int64_t partitions = request.persistent->event.partitions;
  const std::int64_t count = asks ? 1 : event.partitions;
  if (event.offset < 0 || count < 0 || event.offset > partitions - count)
    Forbid(step,
           {fmt::format("is given a partition that is not among the request's {}", partitions),
            "count partitions from 0"});
  if (asks) return;
  if (!request.active)
    Forbid(step, {"is given a request that is not active", "call MPI_Start first"});
  if (request.operation.partitioned != 0 && count > 0)
    MarkReady(step, request.operation.partitioned, request.operation);
}

void WaitForArrival(const State& state, const Event& event, Wait& wait) {
  if (const std::uint64_t end = ActiveEndOf(state, event))
    WaitUntilReady(state, end, event.offset, wait);
}

void LeaveArrival(Step& step) {
  const std::uint64_t end = ActiveEndOf(step.state, step.event);
  if (end == 0) return;
  JoinReady(step, end, step.event.offset);
  if (auto arrived = ChannelOf(step.state, end).ends[kReceiver].arriving.extract(step.event.offset))
    step.Close(arrived.mapped());
}

}  // namespace rmacheck::sim
