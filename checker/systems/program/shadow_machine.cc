#include "checker/systems/program/shadow_machine.h"

#include "checker/systems/program/stand_ins.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::steering {
namespace {

// The library may block in these, where the rank could not be reached.
bool IsHeldUntilAllAreReady(const Event& stand_in) {
  return IsAnyOf(stand_in.op, {Op::kBarrier, Op::kWinFence, Op::kWinStart, Op::kWinComplete,
                               Op::kWinSetInfo, Op::kWinFree, Op::kFinalize});
}

sim::Buffering BufferingOf(const Event& stand_in, bool unbuffered) {
  return IsHeldUntilAllAreReady(stand_in) || (unbuffered && stand_in.op != Op::kCommDup)
             ? sim::Buffering::kNone
             : sim::Buffering::kUnlimited;
}

}  // namespace

ShadowMachine::ShadowMachine(Rank ranks, sim::Observer& observer)
    : machine_({.ranks = ranks}), observer_(observer), ranks_(ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) Pass(StandInForInit(rank));
}

const sim::Object* ShadowMachine::Find(Rank rank, Handle handle) const {
  const auto& live = state().processes[rank].handles.live;
  const auto found = live.find(handle);
  return found != live.end() ? &found->second : nullptr;
}

void ShadowMachine::Pass(const Event& stand_in) {
  machine_.Enter(stand_in, observer_);
  machine_.Leave(stand_in, observer_);
}

void ShadowMachine::Create(const Event& created) {
  Pass(StandInForCreation(created));
  if (state().halted) throw Misuse{created};
  if (FamilyOf(created.op) != Family::kWindow) return;
  const auto [window, member] = Find(created.rank, created.created)->membership;
  Part& part = windows_[window][member];
  part = {.rank = created.rank, .dynamic = created.op == Op::kWinCreateDynamic};
  if (part.dynamic) return;
  part.base = created.address;
  part.unit = created.unit;
  if (created.size > 0) part.regions[created.address] = created.address + created.size;
}

void ShadowMachine::RequireMatch(const Event& call, Handle comm) {
  const sim::Object* object = Find(call.rank, comm);
  const bool of_all_pes = IsShmem(call.form) && comm == kNullHandle;
  if (object == nullptr && !of_all_pes) throw Misuse{call};
  const auto [id, member] =
      of_all_pes ? sim::Membership{state().shmem.window, call.rank} : object->membership;
  const sim::Context& context = state().context(id);
  const std::uint64_t kind = KindOfCollective(call, context.group->inter());
  const auto first = kinds_.try_emplace({id, context.calls[member]}, kind, 0).first;
  if (first->second.first != kind) throw Misuse{call};
  if (++first->second.second == context.group->size()) kinds_.erase(first);
}

void ShadowMachine::FollowAttachment(const Event& call) {
  const sim::Object* window = Find(call.rank, call.object);
  if (window == nullptr) throw Misuse{call};
  auto& regions = windows_[window->membership.context][window->membership.member].regions;
  if (call.op == Op::kWinDetach) {
    regions.erase(call.address);
  } else if (call.size > 0) {
    regions[call.address] = call.address + call.size;
  }
}

void ShadowMachine::Enter(const Message& call) {
  const Event& event = call.event;
  if (const std::optional<Handle> comm = CollectiveOn(event)) RequireMatch(event, *comm);
  if (event.op == Op::kWinAttach || event.op == Op::kWinDetach) FollowAttachment(event);
  ranks_[event.rank] = {event, StandInsFor(call)};
  EnterNext(event.rank);
}

void ShadowMachine::Enter(const Event& call, const Event& stand_in) {
  ranks_[call.rank] = {call, {stand_in}};
  EnterNext(call.rank);
}

void ShadowMachine::EnterNext(Rank rank) {
  machine_.Enter(Current(rank), observer_);
  if (state().halted || state().ranks[rank].refused) throw Misuse{ranks_[rank].call};
}

bool ShadowMachine::Advance() {
  bool moved = false;
  for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
    while (ranks_[rank].stand_ins.size() > 1 &&
           !machine_.Blocker(Current(rank), BufferingOf(Current(rank), false))) {
      Leave(rank);
      EnterNext(rank);
      moved = true;
    }
  }
  return moved;
}

bool ShadowMachine::CanLeave(Rank rank, bool unbuffered) const {
  return ranks_[rank].stand_ins.size() == 1 &&
         !machine_.Blocker(Current(rank), BufferingOf(Current(rank), unbuffered));
}

void ShadowMachine::Leave(Rank rank) {
  const Event& stand_in = Current(rank);
  if (stand_in.op == Op::kWinFree) {
    const auto [window, member] = Find(rank, stand_in.object)->membership;
    windows_[window].erase(member);
    if (windows_[window].empty()) windows_.erase(window);
  }
  machine_.Leave(stand_in, observer_);
  ranks_[rank].stand_ins.pop_front();
}

MemoryRange ShadowMachine::TargetOf(const Message& call) const {
  const Event& event = call.event;
  if (IsShmem(event.form)) {
    const auto name = sim::NameOf(state(), event.rank, event.offset);
    if (!name || event.peer < 0 || event.peer >= std::ssize(ranks_)) throw Misuse{event};
    const auto target = static_cast<Rank>(event.peer);
    const std::int64_t address = sim::AddressAt(state(), target, *name);
    return {target, {address + call.numbers.at(0), address + call.numbers.at(1)}};
  }
  const Part& part = windows_.at(Find(event.rank, event.object)->membership.context)
                         .at(static_cast<sim::Member>(event.peer));
  // A displacement that overflows is out of bounds, which the trace shows.
  const auto at = [&](std::int64_t byte) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(event.offset) * part.unit +
                                     part.base + byte);
  };
  return {part.rank, {at(call.numbers.at(0)), at(call.numbers.at(1))}};
}

bool ShadowMachine::NamesAddress(const Event& call) const {
  if (IsShmem(call.form)) return true;
  const sim::Object* object = Find(call.rank, call.object);
  if (object == nullptr || object->kind != sim::HandleKind::kWindow) return false;
  return windows_.at(object->membership.context).at(object->membership.member).dynamic;
}

std::vector<MemoryRange> ShadowMachine::InReachOf(Rank rank, sim::ContextId window) const {
  std::vector<MemoryRange> memory;
  const bool shared = state().windows.at(window).shared();
  for (const auto& [member, part] : windows_.at(window)) {
    if (part.rank != rank && !shared) continue;
    for (const auto& [begin, end] : part.regions) memory.push_back({part.rank, {begin, end}});
  }
  return memory;
}

std::vector<MemoryRange> ShadowMachine::InReachOf(Rank rank) const {
  std::vector<MemoryRange> memory;
  for (const auto& [window, parts] : windows_) {
    if (!state().context(window).group->Contains(rank)) continue;
    std::ranges::copy(InReachOf(rank, window), std::back_inserter(memory));
  }
  return memory;
}

}  // namespace rmacheck::steering
