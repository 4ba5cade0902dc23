#include "recorder/process/stack_cache.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>

#include "recorder/process/modules.h"
#include "recorder/process/settings.h"
#include "recorder/process/spin_lock.h"
#include "recorder/protocol/host.h"

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostFrames = 256;
// Each depth of a recursion is a stack of its own, so fewer of its frames are kept.
constexpr std::size_t kMostFramesOfRecursion = 32;
constexpr std::size_t kMostNodes = 1 << 16;
// Unwinding costs as much as a few hundred allocations.
constexpr std::int64_t kFreeUnwinds = 4096;
constexpr std::int64_t kAllocationsPerUnwind = 1024;
constexpr std::size_t kAlwaysUnwoundBytes = 1 << 16;

// The dynamic loader and the unwinder allocate while they hold locks that unwinding takes.
const Range kLoader = ModuleRange(getauxval(AT_BASE));
const Range kUnwinder = ModuleRange(reinterpret_cast<Word>(&_Unwind_Backtrace));

Stack* Intern(const std::vector<Word>& return_addresses) {
  static constinit SpinLock lock;
  // By their bytes: GCC 12 for s390x miscompiles the three-way comparison of vectors of words.
  static auto& stacks = *new std::unordered_map<std::string, Stack>;
  const std::lock_guard guard(lock);
  const auto [place, added] =
      stacks.try_emplace(std::string(reinterpret_cast<const char*>(return_addresses.data()),
                                     return_addresses.size() * sizeof(Word)));
  if (added) place->second.return_addresses = return_addresses;
  return &place->second;
}

struct Walk {
  Origin origin;
  Word stack_pointer = 0;  // of the frame visited last
  std::vector<Word> return_addresses;
  std::vector<const Word*> slots;  // of all but the first
  std::size_t repeats = 0;         // of return addresses
};

// A callee keeps its return address in its own frame, on x86-64 at the very top. On POWER it lies
// just above, in the caller's.
const Word* FindSlot(Word callee_stack_pointer, Word stack_pointer, Word return_address) {
  constexpr Word kLargestFrame = 1 << 20;
  const auto* top = reinterpret_cast<const Word*>(stack_pointer);
  if (top[-1] == return_address) return top - 1;
  if (stack_pointer - callee_stack_pointer > kLargestFrame) return nullptr;
  const auto* slot =
      std::find(reinterpret_cast<const Word*>(callee_stack_pointer), top + 3, return_address);
  return slot != top + 3 ? slot : nullptr;
}

_Unwind_Reason_Code VisitFrame(_Unwind_Context* context, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  const Word return_address = _Unwind_GetIP(context);
  const Word stack_pointer = _Unwind_GetCFA(context);
  if (walk.stack_pointer == 0) {
    const bool reached =
        stack_pointer >= walk.origin.frame && return_address == walk.origin.return_address;
    if (reached) walk.stack_pointer = stack_pointer;
    return _URC_NO_REASON;
  }
  if (return_address == 0) return _URC_END_OF_STACK;
  // A frame that could not be validated later is left out, with all beyond it.
  const Word* slot = FindSlot(walk.stack_pointer, stack_pointer, return_address);
  if (slot == nullptr) return _URC_END_OF_STACK;
  walk.stack_pointer = stack_pointer;
  walk.repeats += std::ranges::count(walk.return_addresses, return_address) > 0 ? 1 : 0;
  walk.slots.push_back(slot);
  walk.return_addresses.push_back(return_address);
  const bool recurs = walk.repeats >= kMostFramesOfRecursion / 2;
  return walk.return_addresses.size() < (recurs ? kMostFramesOfRecursion : kMostFrames)
             ? _URC_NO_REASON
             : _URC_END_OF_STACK;
}

Walk WalkFrom(Origin origin) {
  Host* const host = CurrentHost();
  const auto [addresses, slots] = host != nullptr ? host->Recall(origin) : Host::Unwound();
  if (!addresses.empty())
    return {origin, 0, {addresses.begin(), addresses.end()}, {slots.begin(), slots.end()}};
  Walk walk{.origin = origin, .return_addresses = {origin.return_address}};
  _Unwind_Backtrace(VisitFrame, &walk);
  if (host != nullptr) host->Remember(origin, {walk.return_addresses, walk.slots});
  return walk;
}

}  // namespace

StackCache& StackCache::Create() {
  if (CurrentHost() != nullptr) return *(this_thread.stacks = new StackCache);
  static const pthread_key_t key = [] {
    pthread_key_t key;
    pthread_key_create(&key, [](void* cache) {
      this_thread.stacks = nullptr;
      delete static_cast<StackCache*>(cache);
    });
    return key;
  }();
  this_thread.stacks = new StackCache;
  pthread_setspecific(key, this_thread.stacks);
  return *this_thread.stacks;
}

Stack* StackCache::CaptureAllocation(Origin origin, std::size_t size) {
  ++allocations_;
  if (Stack* stack = Find(origin)) return stack;
  const bool affordable =
      unwound_allocations_ < kFreeUnwinds + allocations_ / kAllocationsPerUnwind;
  const bool safe =
      !kLoader.Contains(origin.return_address) && !kUnwinder.Contains(origin.return_address);
  if (!safe || (!affordable && size < kAlwaysUnwoundBytes))
    return CallerAlone(origin.return_address);
  ++unwound_allocations_;
  return Unwind(origin);
}

Stack* StackCache::FindInTree(Origin origin, Shortcut& shortcut) {
  std::uint32_t node = Search(Bucket(origin), origin.return_address, origin.frame);
  if (node == 0) return nullptr;
  shortcut.slots.clear();
  while (node != 0 && nodes_[node].slot != nullptr) {
    const Word* slot = nodes_[node].slot;
    shortcut.slots.emplace_back(slot, *slot);
    node = Search(nodes_[node].first_caller, *slot, 0);
  }
  shortcut.stack = nodes_[node].stack;
  shortcut.origin = shortcut.stack != nullptr ? origin : Origin{};
  return shortcut.stack;
}

std::uint32_t StackCache::FindOrAdd(std::uint32_t& list, Word return_address, Word frame) {
  if (const std::uint32_t node = Search(list, return_address, frame)) return node;
  nodes_.push_back({.return_address = return_address, .frame = frame, .sibling = list});
  return list = nodes_.size() - 1;
}

// Afterwards one more stack can be added without moving any node.
void StackCache::MakeRoom() {
  if (nodes_.size() > kMostNodes - kMostFrames) {
    nodes_.resize(1);
    buckets_.fill(0);
  }
  if (nodes_.capacity() < nodes_.size() + kMostFrames) {
    nodes_.reserve(std::min(kMostNodes, 2 * (nodes_.size() + kMostFrames)));
  }
}

void PrepareToUnwind() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

Stack* StackCache::Unwind(Origin origin) {
  Walk walk = WalkFrom(origin);
  walk.slots.push_back(nullptr);
  MakeRoom();
  std::uint32_t* list = &Bucket(origin);
  Node* node = nullptr;
  for (std::size_t i = 0; i < walk.slots.size(); ++i) {
    node = &nodes_[FindOrAdd(*list, walk.return_addresses[i], i == 0 ? origin.frame : 0)];
    // A frame of variable size has moved the slot, and what was known beyond it no longer holds.
    if (node->slot != walk.slots[i]) node->first_caller = 0;
    node->slot = walk.slots[i];
    list = &node->first_caller;
  }
  return node->stack = Intern(walk.return_addresses);
}

Stack* StackCache::CallerAlone(Word return_address) {
  MakeRoom();
  Node& node = nodes_[FindOrAdd(Bucket({return_address, 0}), return_address, 0)];
  if (node.stack == nullptr) node.stack = Intern({return_address});
  return node.stack;
}

}  // namespace rmacheck::recorder
