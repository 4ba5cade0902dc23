#include "sim/memory/pools.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/step.h"
#include "sim/memory/intent.h"

namespace rmacheck::sim {
namespace {

// The first block that ends after `offset`. An empty one counts as a byte.
template <typename PoolType>
auto FirstAfter(PoolType& pool, std::int64_t offset) {
  const auto next = pool.upper_bound(offset);
  if (next == pool.begin()) return next;
  const auto before = std::prev(next);
  return offset - before->first < std::max<std::int64_t>(before->second.block.size, 1) ? before
                                                                                       : next;
}

Access Located(Step& step, const Process& owner, std::int64_t size) {
  const ByteRange range = CheckedRange(step.event.address, std::max<std::int64_t>(size, 1));
  Access access = step.NewAccess({.role = Role::kFree, .writes = true}, {range.begin, range.end},
                                 kNoCompletion);
  owner.memory.Locate(owner.rank, access);
  return access;
}

void AllocateInPool(Step& step) {
  CheckedRange(step.event.address, step.event.size);
  const Access where = Located(step, step.process, step.event.size);
  Pool& pool = step.state.pools[where.space];
  PoolBlock fresh{.block = {.size = step.event.size, .allocated = step.place()}};
  // A block that is still live was given back with its whole arena, which needs no declaring.
  for (auto old = FirstAfter(pool, where.bytes.begin());
       old != pool.end() && old->first < where.bytes.end(); old = pool.erase(old)) {
    if (!old->second.block.freed) continue;
    fresh.former = old->second.block;
    step.observer.Reused(*old->second.block.freed, step.Here("gives its bytes out again"));
  }
  pool[where.bytes.begin()] = fresh;
}

void FreeInPool(Step& step) {
  const Process& owner = step.event.Has(flag::kHasMatch) ? NamedOwner(step) : step.process;
  Access access = Located(step, owner, 1);
  const std::int64_t offset = access.bytes.begin();
  Pool& pool = step.state.pools[access.space];
  const auto entry = FirstAfter(pool, offset);
  if (entry == pool.end() || entry->first != offset) {
    std::vector<Location> context;
    if (entry != pool.end() && entry->first < offset)
      context.push_back(Allocation(entry->second.block));
    return step.Report(Kind::kInvalidFree, "a pool is given an address that it did not give out",
                       "pass the pointer that the allocation returned", std::move(context));
  }
  Block& block = entry->second.block;
  if (block.freed) {
    return step.observer.Found(
        {.kind = Kind::kDoubleFree,
         .message = fmt::format("a block of rank {}'s pool is freed twice", owner.rank),
         .advice = "give the block one owner, and let that alone free it",
         .sides = {{*block.freed, "frees it"}, step.Here("frees it again")},
         .context = {Allocation(block)}});
  }
  block.freed = step.place();
  if (block.size == 0) return;
  access.bytes = {offset, offset + block.size};
  access.completion = step.CallCompletion();
  step.Begin(access);
}

}  // namespace

void EnterPoolCall(Step& step) {
  if (step.event.address == 0) return;
  step.event.op == Op::kPoolAlloc ? AllocateInPool(step) : FreeInPool(step);
}

const PoolBlock* PoolBlockAt(const State& state, Space space, std::int64_t offset) {
  const auto pool = state.pools.find(space);
  if (pool == state.pools.end()) return nullptr;
  const auto entry = FirstAfter(pool->second, offset);
  return entry != pool->second.end() && entry->first <= offset ? &entry->second : nullptr;
}

bool IsAllocatedInPool(Step& step, const Access& access, std::vector<Location> context) {
  const auto pool = step.state.pools.find(access.space);
  if (pool == step.state.pools.end()) return true;
  for (auto entry = FirstAfter(pool->second, access.bytes.begin());
       entry != pool->second.end() && entry->first < access.bytes.end(); ++entry) {
    const Block& block = entry->second.block;
    if (!block.freed) continue;
    const auto overlap = FindOverlap(access.bytes, {entry->first, entry->first + block.size});
    if (!overlap || IsIntended(step.state, access.space, *overlap)) continue;
    context.insert(context.begin(), Allocation(block));
    step.observer.Found(
        {.kind = Kind::kUseAfterFree,
         .message = fmt::format("{}'s {} may use a block that is back in its pool",
                                access.place.who(), access.place.name()),
         .advice = "free the block only after every rank has completed its operations and said so",
         .sides = {{*block.freed, "frees it"}, {access.place, "uses it"}},
         .context = std::move(context)});
    return false;
  }
  return true;
}

void ForgetPoolBlocks(State& state, Space space, ByteRange range) {
  const auto pool = state.pools.find(space);
  if (pool == state.pools.end()) return;
  pool->second.erase(pool->second.lower_bound(range.begin), pool->second.lower_bound(range.end));
}

}  // namespace rmacheck::sim
