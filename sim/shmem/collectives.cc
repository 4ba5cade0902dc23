#include "sim/shmem/collectives.h"

#include "sim/core/hash.h"
#include "sim/memory/memory.h"
#include "sim/messages/collectives.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

bool IsBarrier(Op op) { return op == Op::kBarrier || op == Op::kTeamBarrier; }

ByteSet BytesOf(Step& step, std::int64_t address, std::int64_t count, Handle type) {
  return count != 0 ? SelectBytes(UseDatatype(step, type), address, count) : ByteSet();
}

ByteSet SyncArrayOf(const Event& call) {
  if (call.offset == 0) return {};
  const ByteRange first = CheckedRange(call.offset, sizeof(std::int64_t));
  return {first.begin, first.end};
}

// Of the other members whose entries this one has waited for, the one that knew least of it.
const Clock* EarliestWriter(const Step& step, const Collective& collective, Member members) {
  const CollectiveEntry& joined = step.self.call.joined;
  const MemberRange sources = SourcesOf(joined, {0, members});
  const Clock* earliest = nullptr;
  Tick least = 0;
  for (Member member = sources.begin; member < sources.end; ++member) {
    const Clock& entry = collective.entries[member].clock;
    const Tick known = entry.Forced(step.rank());
    if (member == joined.member || (earliest != nullptr && known >= least)) continue;
    earliest = &entry;
    least = known;
  }
  return earliest;
}

// The part of the destination that other PEs fill. A reduction has no result before all have come.
ByteSet FilledByOthers(Step& step, const Collective& collective, Member members) {
  const Event& event = step.event;
  if (IsBarrier(event.op) || Reduces(event.op)) return {};
  const Member member = step.self.call.joined.member;
  ByteSet all = BytesOf(step, event.result_address, event.result_count, event.result_type);
  if (event.op == Op::kBcast) return all;
  std::int64_t own = all.size() / members;
  std::int64_t before = member * own;
  if (event.op == Op::kCollect) {
    std::int64_t total = 0;
    for (Member other = 0; other < members; ++other) {
      if (other == member) before = total;
      total = CheckedRange(total, collective.entries[other].amount).end;
    }
    own = collective.entries[member].amount;
    const ByteRange filled = CheckedRange(event.result_address, total);
    all = {filled.begin, filled.end};
    TouchBuffer(step, all, true, step.CallCompletion());
  }
  const ByteSet others[] = {all.Slice(0, before), all.Slice(before + own, all.size())};
  return ByteSet::Concatenate(others);
}

}  // namespace

void JoinBarrier(Step& step) {
  step.self.call.joined = JoinCollective(step, UseCommunicator(step));
  step.self.call.joined.flow = Flow::kAll;
}

void EnterTeamCollective(Step& step) {
  const Event& event = step.event;
  const ByteSet source = BytesOf(step, event.address, event.count, event.type);
  const std::pair<ByteSet, const char*> arrays[] = {
      {source, "source"},
      {BytesOf(step, event.result_address, event.result_count, event.result_type), "destination"},
      {SyncArrayOf(event), "pSync"}};
  for (const auto& [bytes, name] : arrays) {
    // The other PEs are waiting, so the call goes on.
    if (!bytes.empty()) FindSymmetric(step, bytes, name);
  }
  if (IsBarrier(event.op)) return JoinBarrier(step);
  CollectiveEntry& joined = step.self.call.joined;
  EnterCollective(step, UseCommunicator(step), step.self.call);
  if (event.op != Op::kCollect) return;
  joined.flow = Flow::kAll;
  step.state.context(joined.context).at(joined.number).entries[joined.member].amount =
      source.size();
}

void LeaveTeamCollective(Step& step) {
  const CollectiveEntry& joined = step.self.call.joined;
  const Context& context = step.state.context(joined.context);
  const Collective& collective = context.at(joined.number);
  const ByteSet filled = FilledByOthers(step, collective, context.group->size());
  const ByteSet sync_array = SyncArrayOf(step.event);
  if (filled.empty() && sync_array.empty()) return;
  const Clock* const writer = EarliestWriter(step, collective, context.group->size());
  const auto write = [&](const ByteSet& bytes, bool may_repeat) {
    if (bytes.empty() || writer == nullptr) return;
    Access access =
        step.NewAccess({.role = Role::kTarget,
                        .writes = true,
                        .object = step.state.shmem.window,
                        .target = step.process.rank,
                        .word = may_repeat ? static_cast<std::uint32_t>(joined.context) : 0},
                       bytes, step.CallCompletion());
    access.space = step.process.rank;
    step.Begin(access, *writer);
  };
  write(filled, false);
  write(sync_array, IsBarrier(step.event.op));
}

void JoinTeam(Step& step) {
  // Only calls that name the same pSync array meet.
  const SymmetricName sync_array =
      NameOf(step.state, step.process.rank, step.event.offset).value_or(SymmetricName{-1});
  const Membership membership = JoinGroup(step, Hash('t', sync_array.object, sync_array.offset));
  if (Object* team = CreateObject(step, step.event.created, HandleKind::kCommunicator))
    team->membership = membership;
}

}  // namespace rmacheck::sim
