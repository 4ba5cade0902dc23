#include "checker/witness/prefix_minimiser.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/core/hash.h"
#include "sim/messages/requests.h"

namespace rmacheck {
namespace {

// clang-format off
enum class Use : std::uint8_t {
  kHandle, kActivation, kBlock, kRegion, kLock, kFence, kAccess, kExposure,
  kView, kAtomicity, kSync, kSplit, kPoolBlock, kIntent, kDescriptor, kVariable, kBlank, kLibraryRequest,
};
// clang-format on

std::uint64_t SlotOf(const Event& event, Use use, std::int64_t object, std::int64_t detail = 0) {
  return sim::Hash(event.rank, use, object, detail);
}

bool FreesItsObject(Op op) {
  return IsAnyOf(
      op, {Op::kGroupFree, Op::kInfoFree, Op::kOpFree, Op::kTypeFree, Op::kCommFree, Op::kWinFree,
           Op::kFileClose, Op::kRequestFree, Op::kMrecv, Op::kContextDestroy});
}

// These leave nothing behind, and there are millions of them.
bool IsTransient(const Event& event) {
  const Op op = event.op;
  return (FamilyOf(op) == Family::kOneSided && event.form != Form::kRequest) || ReadsOwnWord(op) ||
         (IsPassiveTarget(op) && !Locks(op) && !Unlocks(op)) ||
         IsAnyOf(op, {Op::kLoad, Op::kStore, Op::kAcquire, Op::kRelease, Op::kScopeEnd,
                      Op::kAcquireFence, Op::kReleaseFence, Op::kOrderingFence, Op::kQuiet});
}

// The calls that are part of each group. A standard multimap would allocate for each.
class Members {
 public:
  explicit Members(std::size_t calls) : heads_(std::bit_ceil(2 * calls + 1), kNone) {}

  void Add(std::uint64_t group, std::size_t call) {
    members_.push_back({group, call, std::exchange(HeadOf(group), members_.size())});
  }

  // Visits each call of the group, the first time that it is asked.
  template <typename Visit>
  void Take(std::uint64_t group, const Visit& visit) {
    for (std::size_t* link = &HeadOf(group); *link != kNone;) {
      Member& member = members_[*link];
      if (member.group == group) {
        *link = member.next;
        visit(member.call);
      } else {
        link = &member.next;
      }
    }
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  struct Member {
    std::uint64_t group;
    std::size_t call;
    std::size_t next;
  };

  std::size_t& HeadOf(std::uint64_t group) { return heads_[group & (heads_.size() - 1)]; }

  std::vector<std::size_t> heads_;
  std::vector<Member> members_;
};

}  // namespace

void PrefixMinimiser::Open(Call& call, Slot slot) {
  call.part_of.push_back(slots_[slot] = sim::Hash(slot, call.serial));
}

void PrefixMinimiser::Join(Call& call, Slot slot, bool closes) {
  const auto found = slots_.find(slot);
  if (found == slots_.end()) return;
  call.part_of.push_back(found->second);
  if (closes) slots_.erase(found);
}

void PrefixMinimiser::Need(Call& call, Slot slot) {
  if (const auto found = slots_.find(slot); found != slots_.end())
    call.needs.push_back(found->second);
}

void PrefixMinimiser::BindHandles(Call& call) {
  const Event& event = call.event;
  const auto handle = [&](Handle which) { return SlotOf(event, Use::kHandle, which); };
  for (const Handle used : {event.object, event.type, event.result_type, event.target_type}) {
    if (used >= kFirstUserHandle) Need(call, handle(used));
  }
  for (const Handle used : event.more().handles) Need(call, handle(used));
  for (const Part& part : event.more().sends) Need(call, handle(part.type));
  for (const Part& part : event.more().receives) Need(call, handle(part.type));
  for (const Handle created : {event.created, event.request}) {
    if (created != kNullHandle) Open(call, handle(created));
  }
  if (FreesItsObject(event.op) || event.op == Op::kTypeCommit || event.op == Op::kWinSetInfo) {
    Join(call, handle(event.object), FreesItsObject(event.op));
  }
  if (event.op == Op::kStart) Open(call, SlotOf(event, Use::kActivation, event.object));
  if (FamilyOf(event.op) != Family::kCompletion) return;
  for (const Handle request : sim::AwaitedRequests(event)) {
    const Slot activation = SlotOf(event, Use::kActivation, request);
    Join(call, slots_.contains(activation) ? activation : handle(request),
         event.op != Op::kRequestGetStatus);
  }
}

void PrefixMinimiser::BindEpochs(Call& call) {
  const Event& event = call.event;
  const auto slot = [&](Use use, std::int64_t detail = 0) {
    return SlotOf(event, use, event.object, detail);
  };
  const std::int64_t target = NamesTarget(event.op) ? event.peer : kAny;
  if (Locks(event.op)) return Open(call, slot(Use::kLock, target));
  if (Unlocks(event.op)) return Join(call, slot(Use::kLock, target), true);
  switch (event.op) {
    case Op::kMalloc:
    case Op::kNew:
    case Op::kAllocMem:
    case Op::kMmap:
    case Op::kShmemMalloc:
      return Open(call, slot(Use::kBlock, event.address));
    case Op::kFree:
    case Op::kDelete:
    case Op::kFreeMem:
    case Op::kMunmap:
    case Op::kShmemFree:
      return Join(call, slot(Use::kBlock, event.address), true);
    case Op::kSetLock:
    case Op::kTestLock:
      return Open(call, slot(Use::kLock, event.offset));
    case Op::kClearLock:
      return Join(call, slot(Use::kLock, event.offset), true);
    case Op::kShmemPtr:
      return Join(call, slot(Use::kBlock, event.offset), false);
    case Op::kVariable:
      return Open(call, slot(Use::kVariable, sim::Hash(event.site, event.address)));
    case Op::kBlank:
      return Open(call, slot(Use::kBlank, event.address));
    case Op::kPready:
    case Op::kParrived:
      return Join(call, slot(Use::kActivation), false);
    case Op::kNonblockingWrite:
    case Op::kNonblockingRead:
      return Open(call, slot(Use::kLibraryRequest, event.value));
    case Op::kLibraryWait:
      return Join(call, slot(Use::kLibraryRequest, event.value), true);
    case Op::kLibraryCall:
      return Join(call, slot(Use::kHandle), false);
    case Op::kOpen:
      if (!event.Has(flag::kMissing)) Open(call, slot(Use::kDescriptor, event.descriptor));
      return;
    case Op::kClose:
    case Op::kFflush:
    case Op::kFsync:
    case Op::kLockFile:
    case Op::kUnlockFile:
      return Join(call, slot(Use::kDescriptor, event.descriptor), event.op == Op::kClose);
    case Op::kRead:
    case Op::kWrite:
    case Op::kTruncate:
    case Op::kSeekEnd:
      return Need(call, slot(Use::kDescriptor, event.descriptor));
    case Op::kPoolAlloc:
      return Open(call, slot(Use::kPoolBlock, event.address));
    case Op::kPoolFree:
      if (event.Has(flag::kHasMatch)) call.event.rank = static_cast<Rank>(event.peer);
      return Join(call, slot(Use::kPoolBlock, event.address), true);
    case Op::kIntendRaces:
      return Open(call, slot(Use::kIntent, event.address));
    case Op::kCheckRaces:
      return Join(call, slot(Use::kIntent, event.address), true);
    case Op::kWinAttach:
      return Open(call, slot(Use::kRegion, event.address));
    case Op::kWinDetach:
      return Join(call, slot(Use::kRegion, event.address), true);
    case Op::kWinFence:
      return Open(call, slot(Use::kFence));
    case Op::kWinStart:
      return Open(call, slot(Use::kAccess));
    case Op::kWinComplete:
      return Join(call, slot(Use::kAccess), true);
    case Op::kWinPost:
      return Open(call, slot(Use::kExposure));
    case Op::kWinWait:
    case Op::kWinTest:
      return Join(call, slot(Use::kExposure), true);
    case Op::kFileSetView:
      return Open(call, slot(Use::kView));
    case Op::kFileSetAtomicity:
      return Open(call, slot(Use::kAtomicity));
    case Op::kFileSync:
      return Open(call, slot(Use::kSync));
    case Op::kWinFree:
    case Op::kFileClose:
      for (const Use use : {Use::kFence, Use::kView, Use::kAtomicity, Use::kSync})
        slots_.erase(slot(use));
      return;
    default:
      break;
  }
  if (event.form == Form::kSplitBegin) Open(call, slot(Use::kSplit));
  if (event.form == Form::kSplitEnd) Join(call, slot(Use::kSplit), true);
  if (FamilyOf(event.op) == Family::kFileAccess) {
    for (const Use use : {Use::kView, Use::kAtomicity, Use::kSync}) Need(call, slot(use));
  } else if (FamilyOf(event.op) == Family::kOneSided || FamilyOf(event.op) == Family::kEpoch) {
    for (const Slot epoch : {slot(Use::kLock, event.peer), slot(Use::kLock, kAny),
                             slot(Use::kFence), slot(Use::kAccess)}) {
      Need(call, epoch);
    }
  }
}

void PrefixMinimiser::Add(const Event& event, const sim::CallInstance& place,
                          std::span<const sim::SyncPoint> sync_points) {
  const std::int64_t serial = place.serial;
  if (IsTransient(event) && !pinned_.contains(serial)) return;
  Call& call = calls_.emplace_back(Call{.event = event, .serial = serial});
  // Handles, blocks and epochs belong to the process, whichever thread names them.
  call.event.rank = place.process;
  BindHandles(call);
  BindEpochs(call);
  call.event.rank = event.rank;
  for (const sim::SyncPoint& point : sync_points) {
    call.part_of.push_back(point.id);
    const auto entry = awaited_parties_.try_emplace(point.id, point.parties).first;
    if (--entry->second == 0) awaited_parties_.erase(entry);
  }
  if (calls_.size() < size_before_dropping_) return;
  const std::vector<bool> needed = Needed(pinned_);
  std::vector<Call> kept;
  for (std::size_t position = 0; position < calls_.size(); ++position) {
    if (needed[position]) kept.push_back(std::move(calls_[position]));
  }
  calls_ = std::move(kept);
  size_before_dropping_ = std::max(size_before_dropping_, 2 * calls_.size());
}

std::vector<bool> PrefixMinimiser::Needed(const std::set<std::int64_t>& wanted) const {
  Members members(calls_.size());
  std::vector<bool> needed(calls_.size());
  std::vector<CallGroup> groups;
  const auto keep = [&](std::size_t position) {
    if (needed[position]) return;
    needed[position] = true;
    const Call& call = calls_[position];
    groups.insert(groups.end(), call.part_of.begin(), call.part_of.end());
    groups.insert(groups.end(), call.needs.begin(), call.needs.end());
  };
  for (std::size_t position = 0; position < calls_.size(); ++position) {
    const Call& call = calls_[position];
    for (const CallGroup group : call.part_of) members.Add(group, position);
    if (wanted.contains(call.serial) || FamilyOf(call.event.op) == Family::kProcess) keep(position);
  }
  for (const auto& [slot, group] : slots_) groups.push_back(group);
  for (const auto& [group, count] : awaited_parties_) groups.push_back(group);
  while (!groups.empty()) {
    const CallGroup group = groups.back();
    groups.pop_back();
    members.Take(group, keep);
  }
  return needed;
}

std::vector<Event> PrefixMinimiser::Minimise(const std::set<std::int64_t>& wanted) const {
  const std::vector<bool> needed = Needed(wanted);
  std::vector<Event> events;
  for (std::size_t position = 0; position < calls_.size(); ++position) {
    if (needed[position]) events.push_back(calls_[position].event);
  }
  return events;
}

}  // namespace rmacheck
