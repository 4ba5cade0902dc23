#include "sim/memory/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sim/core/step.h"
#include "sim/memory/bounds.h"
#include "sim/memory/intent.h"
#include "sim/memory/unwritten.h"

namespace rmacheck::sim {
namespace {

Op Deallocator(Op allocator) {
  switch (allocator) {
    case Op::kMalloc:
      return Op::kFree;
    case Op::kNew:
      return Op::kDelete;
    case Op::kAllocMem:
      return Op::kFreeMem;
    case Op::kMmap:
      return Op::kMunmap;
    case Op::kShmemMalloc:
      return Op::kShmemFree;
    default:
      return Op::kWinFree;
  }
}

void ReportWrongDeallocator(Step& step, const Block& block) {
  const Op right = Deallocator(block.allocated.op);
  // Both are the C library's heap, unless the program replaces operator new.
  const bool same_heap = IsAnyOf(step.event.op, {Op::kFree, Op::kDelete, Op::kMunmap}) &&
                         (right == Op::kFree || right == Op::kDelete);
  step.Report(
      Kind::kInvalidFree,
      fmt::format("memory from {} is given to {}", block.allocated.name(), step.place().name()),
      fmt::format("only {} may release it", ProgramName(right, Form::kPlain)), {Allocation(block)},
      same_heap ? Severity::kWarning : Severity::kError);
}

void Reclaim(Step& step) {
  Step at_owner{step.state, step.observer, step.event, step.self, NamedOwner(step), step.driver};
  Free(at_owner);
}

void ForgetDeclarations(State& state, Space space, ByteRange range) {
  ForgetPoolBlocks(state, space, range);
  ForgetIntent(state, space, range);
}

// The allocator, or the stack's thread, orders the lives of the objects at one address.
void Renew(Step& step, ByteRange range) {
  if (range.begin == range.end) return;
  if (step.state.HasRecordedThreads(step.process)) step.observer.Renewed(step.process.rank, range);
  ForgetDeclarations(step.state, step.process.rank, range);
}

// The call that gave a window these bytes.
const CallInstance& Lender(const WindowMember& side, ByteRange range) {
  auto region = side.regions.lower_bound(range.end);
  while (region != side.regions.begin() && (--region)->second.end > range.begin) {
    if (!region->second.detached) return region->second.lent;
  }
  return *side.created;
}

// Rule 33 and A10, for the variables of a function that returns.
void RevokeFrame(Step& step, ByteRange range) {
  for (const Loan& loan : step.process.memory.loans) {
    WindowMember& side = step.state.windows.at(loan.window).sides[loan.member];
    const auto is_revoked = [&](const RevokedBlock& block) {
      return block.range.begin <= range.begin && range.end <= block.range.end;
    };
    if (!Exposes(side, {range.begin, range.end}) || std::ranges::any_of(side.revoked, is_revoked))
      continue;
    const CallInstance& lender = Lender(side, range);
    side.revoked.push_back({range, lender, step.place()});
    // A window that outlives MPI is reported as a leak.
    if (step.self.finalized) continue;
    step.Report(Kind::kUseAfterFree, "a variable goes out of scope while a window still borrows it",
                "give the window memory that outlives the function, or take it back first",
                {{lender, "lent it to the window"}}, Severity::kWarning);
  }
}

void EndScope(Step& step) {
  const ByteRange range = CheckedRange(step.event.address, step.event.size);
  if (range.begin == range.end) return;
  RevokeFrame(step, range);
  Access access = step.NewAccess({.role = Role::kFree, .writes = true}, {range.begin, range.end},
                                 step.CallCompletion());
  access.space = step.process.rank;
  step.Begin(access);
  step.Close(step.self.call.completion);
  Renew(step, range);
}

void ReportUseOfFreed(Step& step, const Block& block) {
  step.observer.Found({.kind = Kind::kUseAfterFree,
                       .message = fmt::format("{} is given freed memory", step.place().name()),
                       .advice = "free the block after its last use",
                       .sides = {{*block.freed, "frees it"}, step.Here("uses it")},
                       .context = {Allocation(block)}});
}

// A freed block that holds some of the bytes, but not their first.
const Block* LaterFreedBlock(const Memory& memory, const ByteSet& bytes) {
  for (auto entry = memory.blocks.upper_bound(bytes.begin());
       entry != memory.blocks.end() && entry->first < bytes.end(); ++entry) {
    const auto& [begin, block] = *entry;
    if (block.freed && block.size > 0 && FindOverlap(bytes, {begin, begin + block.size}))
      return &block;
  }
  return nullptr;
}

}  // namespace

const Memory::Blocks::value_type* Memory::BlockAt(std::int64_t address) const {
  auto entry = blocks.upper_bound(address);
  if (entry == blocks.begin()) return nullptr;
  --entry;
  return address - entry->first < std::max<std::int64_t>(entry->second.size, 1) ? &*entry : nullptr;
}

Location Allocation(const Block& block) {
  return {block.allocated, fmt::format("allocated the block, of {} bytes", block.size)};
}

void Memory::Locate(Rank owner, Access& access) const {
  access.space = owner;
  if (aliases.empty()) return;
  const auto entry = FirstEndingAfter(aliases, access.bytes.begin());
  if (entry == aliases.end() || entry->first > access.bytes.begin()) return;
  access.space = entry->second.space;
  access.bytes = access.bytes.Shifted(entry->second.shift);
}

Process& NamedOwner(Step& step) {
  const std::int64_t owner = step.event.peer;
  if (owner < 0 || owner >= std::ssize(step.state.processes)) {
    throw std::invalid_argument(fmt::format("rank {} is not in the trace", owner));
  }
  return step.state.processes[owner];
}

void Free(Step& step) {
  const std::int64_t address = step.event.address;
  if (address == 0) return;
  const auto* entry = step.process.memory.BlockAt(address);
  if (entry == nullptr || entry->first != address) {
    std::vector<Location> context;
    if (entry != nullptr) context.push_back(Allocation(entry->second));
    step.Report(
        Kind::kInvalidFree,
        fmt::format("{} is given an address that no allocation returned", step.place().name()),
        "pass the pointer that the allocation returned", std::move(context));
    return;
  }
  const Block& block = entry->second;
  if (block.freed) {
    step.observer.Found(
        {.kind = Kind::kDoubleFree,
         .message =
             fmt::format("{} {}'s memory is freed twice", step.place().noun(), step.process.rank),
         .advice = block.freed->op == Op::kWinFree
                       ? "MPI_Win_free releases the memory that the window allocated"
                       : "give the block one owner, and let that alone free it",
         .sides = {{*block.freed, "frees it"}, step.Here("frees it again")},
         .context = {Allocation(block)}});
    return;
  }
  if (step.event.op == Op::kReclaim) {
    DetachEverywhere(step, address);
  } else if (Deallocator(block.allocated.op) != step.event.op) {
    ReportWrongDeallocator(step, block);
  }
  Release(step, address);
}

void EnterMemoryCall(Step& step) {
  const Event& event = step.event;
  if (AllocatesBlock(event.op)) {
    if (event.address != 0) Allocate(step, event.address, event.size);
  } else if (event.op == Op::kReuse) {
    if (const auto block = step.process.memory.blocks.extract(event.address))
      Renew(step, {event.address, event.address + block.mapped().size});
  } else if (event.op == Op::kLoad || event.op == Op::kStore) {
    LoadOrStore(step);
  } else if (event.op == Op::kScopeEnd) {
    EndScope(step);
  } else if (event.op == Op::kPoolAlloc || event.op == Op::kPoolFree) {
    EnterPoolCall(step);
  } else if (event.op == Op::kIntendRaces || event.op == Op::kCheckRaces) {
    DeclareIntent(step);
  } else if (event.op == Op::kVariable) {
    DeclareVariable(step);
  } else if (event.op == Op::kBlank || event.op == Op::kFilled) {
    DeclareBlankBytes(step);
  } else if (event.op == Op::kReclaim) {
    Reclaim(step);
  } else {
    Free(step);
  }
}

void Allocate(Step& step, std::int64_t address, std::int64_t size) {
  const std::int64_t end = CheckedRange(address, size).end;
  Memory& memory = step.process.memory;
  const auto* first = memory.BlockAt(address);
  memory.blocks.erase(memory.blocks.lower_bound(first != nullptr ? first->first : address),
                      memory.blocks.lower_bound(end));
  memory.blocks[address] = {.size = size, .allocated = step.place()};
  // A heap block appears at its first use, which may come after what was declared about it.
  if (step.state.HasRecordedThreads(step.process) && size > 0)
    step.observer.Renewed(step.process.rank, {address, end});
}

void Release(Step& step, std::int64_t address) {
  const auto entry = step.process.memory.blocks.find(address);
  if (entry == step.process.memory.blocks.end() || entry->second.freed) return;
  Block& block = entry->second;
  block.freed = step.place();
  if (block.size == 0) return;
  if (block.allocated.op != Op::kShmemMalloc)
    RevokeLoans(step, {address, address + block.size}, block);
  Fill(step.process.memory, {address, address + block.size});
  Access access = step.NewAccess({.role = Role::kFree, .writes = true},
                                 {address, address + block.size}, step.CallCompletion());
  step.process.memory.Locate(step.process.rank, access);
  step.Begin(access);
  ForgetDeclarations(step.state, step.process.rank, {address, address + block.size});
}

bool CheckBlock(Step& step, const ByteSet& bytes) {
  const auto* entry = step.process.memory.BlockAt(bytes.begin());
  const bool recorded = step.state.instrumented && IsAnyOf(step.event.op, {Op::kLoad, Op::kStore});
  const Block* freed = entry != nullptr && entry->second.freed ? &entry->second : nullptr;
  if (freed == nullptr && !recorded && !bytes.contiguous())
    freed = LaterFreedBlock(step.process.memory, bytes);
  if (freed != nullptr) {
    ReportUseOfFreed(step, *freed);
    return false;
  }
  // Merging may have joined accesses to different blocks.
  if (!recorded && (entry != nullptr ? bytes.end() > entry->first + entry->second.size
                                     : !step.process.memory.variables.empty()))
    CheckBounds(step, bytes, Severity::kError);
  return true;
}

void TouchBuffer(Step& step, ByteSet bytes, bool writes, CompletionGroup completion,
                 EpochOpening epoch, Deliveries deliveries) {
  if (bytes.empty() || !CheckBlock(step, bytes)) return;
  if (writes) {
    if (!bytes.contiguous() && bytes.OverlapsItself()) {
      step.Report(Kind::kTypeMismatch, "a buffer that is written selects some bytes twice",
                  "use a datatype whose blocks do not overlap");
    }
    NoteLocalWrite(step, bytes);
  }
  Access access =
      step.NewAccess({.role = Role::kBuffer, .writes = writes}, std::move(bytes), completion);
  access.epoch = epoch;
  access.deliveries = deliveries;
  step.process.memory.Locate(step.process.rank, access);
  if (step.state.pools.empty() || IsAllocatedInPool(step, access, {})) step.Begin(access);
}

void ReportLeakedMemory(Step& step) {
  for (const auto& [address, block] : step.process.memory.blocks) {
    if (block.freed || block.allocated.op != Op::kAllocMem) continue;
    step.observer.Found({.kind = Kind::kLeak,
                         .severity = Severity::kWarning,
                         .message = "memory from MPI_Alloc_mem is never freed",
                         .advice = "call MPI_Free_mem before MPI_Finalize",
                         .sides = {Allocation(block)}});
  }
}

}  // namespace rmacheck::sim
