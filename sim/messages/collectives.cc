#include "sim/messages/collectives.h"

#include <fmt/core.h>

#include "sim/core/hash.h"

namespace rmacheck::sim {
namespace {

Meeting MeetingOf(const Context& context, const Attendance& attendance) {
  return {Hash('c', attendance.context, attendance.number), context.group->size()};
}

void RequireMatch(Step& step, const Collective& collective) {
  const Place& first = collective.first;
  const Place& here = step.place();
  if (MatchingOp(first.op) == MatchingOp(here.op) && first.form == here.form) return;
  step.observer.Found(
      {.kind = Kind::kDeadlock,
       .message = fmt::format("rank {} calls {} where rank {} calls {}", first.rank, first.name(),
                              here.rank, here.name()),
       .advice = "every rank must make the same collective calls in the same order, also a rank "
                 "that has nothing to contribute",
       .sides = {{first, "is this rank's next collective call"},
                 step.Here("is this rank's next collective call")}});
  throw RunDiverged("the collective calls do not match");
}

ByteSet BytesOf(Step& step, const Part& part) {
  if (part.count == 0) return {};
  return SelectBytes(UseDatatype(step, part.type), part.address, part.count);
}

// Returns whether there are any bytes.
bool Touch(Step& step, Operation& operation, ByteSet bytes, bool writes) {
  if (bytes.empty()) return false;
  TouchBuffer(step, std::move(bytes), writes, step.ChannelOf(operation));
  return true;
}

// Takes the member's own block out of a buffer that has an equal one for each.
ByteSet TakeOwnBlock(ByteSet& all, Member member, Member members) {
  const std::int64_t size = all.size() / members;
  ByteSet own = all.Slice(member * size, size);
  const ByteSet others[] = {all.Slice(0, member * size),
                            all.Slice((member + 1) * size, all.size())};
  all = ByteSet::Concatenate(others);
  return own;
}

// Calls `visit` for each member whose entry the rank needs, until it returns false.
template <typename Visit>
void ForEachSource(const Group& group, const Attendance& attendance, const Visit& visit) {
  if (attendance.flow == Flow::kListed) {
    for (const Part& part : attendance.parts->receives) {
      if (part.count != 0 && !visit(group.Peer(attendance.member, part.peer))) return;
    }
    return;
  }
  const MemberRange range = SourcesOf(attendance, group.PeersOf(attendance.member));
  // From the top: ranks tend to arrive in order, so the last is the one worth waiting for.
  for (Member member = range.end; member-- > range.begin && visit(member);) {
  }
}

}  // namespace

// How a rank gives its offset is its own affair.
Op MatchingOp(Op op) {
  if (op == Op::kFileReadAtAll) return Op::kFileReadAll;
  return op == Op::kFileWriteAtAll ? Op::kFileWriteAll : op;
}

void EnterCollective(Step& step, Membership membership, Operation& operation) {
  const Event& event = step.event;
  const Group& group = *step.state.context(membership.context).group;
  Flow flow = event.op == Op::kBarrier ? Flow::kAll : Flow::kNone;
  ByteSet read = BytesOf(step, {0, event.address, event.count, event.type});
  ByteSet written = BytesOf(step, {0, event.result_address, event.result_count, event.result_type});
  // In place, a rank's own block stays where it is, and is read only if others get it.
  const bool in_place = event.Has(flag::kInPlace);
  if (in_place && event.op == Op::kScatter) TakeOwnBlock(read, membership.member, group.size());
  if (in_place && event.op == Op::kGather) TakeOwnBlock(written, membership.member, group.size());
  if (in_place && event.op == Op::kAllgather)
    read = TakeOwnBlock(written, membership.member, group.size());
  Touch(step, operation, std::move(read), false);
  for (const Part& part : event.more().sends) Touch(step, operation, BytesOf(step, part), false);
  if (Touch(step, operation, std::move(written), true)) flow = FlowToReceiver(event.op);
  for (const Part& part : event.more().receives) {
    const bool own = group.Peer(membership.member, part.peer) == membership.member;
    const bool stays = own && in_place && event.op == Op::kAllgatherv;
    if (Touch(step, operation, BytesOf(step, part), !stays)) flow = Flow::kListed;
  }
  const Member root = flow == Flow::kRoot ? group.Peer(membership.member, event.peer) : 0;
  operation.attendance = Attend(step, membership);
  operation.attendance.flow = flow;
  operation.attendance.root = root;
  if (flow == Flow::kListed) operation.attendance.parts = event.details;
}

Attendance Attend(Step& step, Membership membership) {
  Context& context = step.state.context(membership.context);
  const Group& group = *context.group;
  const std::int64_t root = HasRoot(step.event.op) && !group.inter() ? step.event.peer : 0;
  Attendance attendance{.context = membership.context,
                        .member = membership.member,
                        .number = context.calls[membership.member]++};
  if (attendance.number == context.first_number + std::ssize(context.collectives)) {
    context.collectives.push_back({.first = step.place(),
                                   .root = root,
                                   .asserts = step.event.flags,
                                   .entries = std::vector<Entry>(group.size())});
  }
  Collective& collective = context.at(attendance.number);
  RequireMatch(step, collective);
  CheckAgreement(step, membership, attendance.number);
  collective.entries[membership.member] = {.clock = step.self.clock, .present = true};
  collective.sides[group.side(membership.member)].Add(step.self.clock);
  ++collective.entered;
  step.observer.Arrived(step.place(), MeetingOf(context, attendance));
  return attendance;
}

void WaitForCollective(const State& state, const Attendance& attendance, Wait& wait) {
  const Context& context = state.context(attendance.context);
  const Group& group = *context.group;
  const Collective& collective = context.at(attendance.number);
  if (collective.entered == group.size()) return;
  const auto need = [&](Member member) {
    if (!collective.entries[member].present) wait.For(group.rank(member));
    return !wait.settled();
  };
  if (!wait.unbuffered() && !attendance.needs_all) return ForEachSource(group, attendance, need);
  for (Member member = group.size(); member-- > 0 && need(member);) {
  }
}

void FinishCollective(Step& step, const Attendance& attendance) {
  Context& context = step.state.context(attendance.context);
  const Group& group = *context.group;
  Collective& collective = context.at(attendance.number);
  Clock& clock = step.self.clock;
  if (attendance.flow != Flow::kAll) {
    ForEachSource(group, attendance, [&](Member member) {
      clock.Join(collective.entries[member].clock);
      return true;
    });
  } else if (group.inter()) {
    clock.Join(collective.sides[1 - group.side(attendance.member)].clock());
  } else if (collective.first.form == Form::kPlain && collective.first.op != Op::kStart &&
             !step.self.observes) {
    clock.Adopt(collective.sides[0].clock());
  } else {
    clock.Join(collective.sides[0].clock());
  }
  step.Await(MeetingOf(context, attendance));
  ++collective.finished;
  while (!context.collectives.empty() && context.collectives.front().finished == group.size()) {
    context.collectives.pop_front();
    ++context.first_number;
  }
  RetireContext(step.state, attendance.context);
}

}  // namespace rmacheck::sim
