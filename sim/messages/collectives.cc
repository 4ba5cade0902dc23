#include "sim/messages/collectives.h"

#include <fmt/core.h>

#include "sim/core/hash.h"

namespace rmacheck::sim {
namespace {

SyncPoint SyncPointOf(const Context& context, const CollectiveEntry& joined) {
  return {Hash('c', joined.context, joined.number), context.group->size()};
}

void RequireMatch(Step& step, const Collective& collective) {
  const CallInstance& first = collective.first;
  const CallInstance& here = step.place();
  if (MatchingOp(first.op) == MatchingOp(here.op) && first.form == here.form) return;
  const std::string role = fmt::format("is this {}'s next collective call", here.noun());
  step.observer.Found(
      {.kind = Kind::kDeadlock,
       .message = fmt::format("{} calls {} where {} calls {}", first.who(), first.name(),
                              here.who(), here.name()),
       .advice = fmt::format(
           "every {0} must make the same collective calls in the same order, also a {0} "
           "that has nothing to contribute",
           here.noun()),
       .sides = {{first, role}, step.Here(role)}});
  throw RunDiverged("the collective calls do not match");
}

ByteSet BytesOf(Step& step, const Part& part) {
  if (part.count == 0) return {};
  return SelectBytes(UseDatatype(step, part.type), part.address, part.count);
}

// Returns whether there are any bytes.
bool Touch(Step& step, Operation& operation, ByteSet bytes, bool writes) {
  if (bytes.empty()) return false;
  TouchBuffer(step, std::move(bytes), writes, step.CompletionOf(operation));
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
void ForEachSource(const Group& group, const CollectiveEntry& joined, const Visit& visit) {
  if (joined.flow == Flow::kListed) {
    for (const Part& part : joined.parts->receives) {
      if (part.count != 0 && !visit(group.Peer(joined.member, part.peer))) return;
    }
    return;
  }
  const MemberRange range = SourcesOf(joined, group.PeersOf(joined.member));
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
  operation.joined = JoinCollective(step, membership);
  operation.joined.flow = flow;
  operation.joined.root = root;
  if (flow == Flow::kListed) operation.joined.parts = event.details;
}

CollectiveEntry JoinCollective(Step& step, Membership membership) {
  Context& context = step.state.context(membership.context);
  const Group& group = *context.group;
  const std::int64_t root = HasRoot(step.event.op) && !group.inter() ? step.event.peer : 0;
  CollectiveEntry joined{.context = membership.context,
                         .member = membership.member,
                         .number = context.calls[membership.member]++};
  if (joined.number == context.first_number + std::ssize(context.collectives)) {
    context.collectives.push_back({.first = step.place(),
                                   .root = root,
                                   .asserts = step.event.flags,
                                   .entries = std::vector<Entry>(group.size())});
  }
  Collective& collective = context.at(joined.number);
  RequireMatch(step, collective);
  CheckAgreement(step, membership, joined.number);
  collective.entries[membership.member] = {.clock = step.self.clock, .present = true};
  collective.sides[group.side(membership.member)].Add(step.self.clock);
  ++collective.entered;
  step.observer.Arrived(step.place(), SyncPointOf(context, joined));
  return joined;
}

void WaitForCollective(const State& state, const CollectiveEntry& joined, Wait& wait) {
  const Context& context = state.context(joined.context);
  const Group& group = *context.group;
  const Collective& collective = context.at(joined.number);
  if (collective.entered == group.size()) return;
  const auto need = [&](Member member) {
    if (!collective.entries[member].present) wait.For(group.rank(member));
    return !wait.settled();
  };
  if (!wait.unbuffered() && !joined.needs_all) return ForEachSource(group, joined, need);
  for (Member member = group.size(); member-- > 0 && need(member);) {
  }
}

void FinishCollective(Step& step, const CollectiveEntry& joined) {
  Context& context = step.state.context(joined.context);
  const Group& group = *context.group;
  Collective& collective = context.at(joined.number);
  Clock& clock = step.self.clock;
  if (joined.flow != Flow::kAll) {
    ForEachSource(group, joined, [&](Member member) {
      clock.Join(collective.entries[member].clock);
      return true;
    });
  } else if (group.inter()) {
    clock.Join(collective.sides[1 - group.side(joined.member)].clock());
  } else if ((collective.first.form == Form::kPlain || IsShmem(collective.first.form)) &&
             collective.first.op != Op::kStart && !step.self.observes) {
    clock.Adopt(collective.sides[0].clock());
  } else {
    clock.Join(collective.sides[0].clock());
  }
  step.Await(SyncPointOf(context, joined));
  ++collective.finished;
  while (!context.collectives.empty() && context.collectives.front().finished == group.size()) {
    context.collectives.pop_front();
    ++context.first_number;
  }
  RetireContext(step.state, joined.context);
}

}  // namespace rmacheck::sim
