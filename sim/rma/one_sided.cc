#include "sim/rma/one_sided.h"

#include <fmt/core.h>

#include "sim/calls/signatures.h"
#include "sim/core/hash.h"
#include "sim/core/library_exemptions.h"
#include "sim/memory/unwritten.h"
#include "sim/rma/active_target.h"
#include "sim/rma/copies.h"
#include "sim/rma/locks.h"
#include "sim/rma/reduction.h"
#include "sim/shmem/ordering.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

struct Route {
  CompletionGroup local = kNoCompletion;  // completes the origin's buffers
  EpochOpening epoch;
  OriginTargetState* link = nullptr;  // in a passive epoch
  Deliveries deliveries;
};

Route FindRoute(Step& step, const WindowView& view, Member target) {
  const bool has_request = step.event.form == Form::kRequest;
  if (view.window.symmetric()) {
    const Issue issue = PrepareIssue(step, target);
    return {.local = issue.local, .deliveries = issue.deliveries};
  }
  if (const LockEpoch* epoch = view.side.passive() ? EpochFor(view.side, target) : nullptr) {
    OriginTargetState& link = view.side.links[target];
    if (step.process.threaded) link.by_threads.push_back({.issued = step.now()});
    CompletionGroup& local = step.process.threaded ? link.by_threads.back().local : link.local;
    return {has_request ? step.CallCompletion() : step.Ensure(local),
            {epoch->opened.site, epoch->opened.op},
            &link};
  }
  const CallInstance& opened = RequireActiveEpoch(step, view, target);
  if (has_request) {
    step.Report(Kind::kEpochMisuse, step.place().name() + " is used outside a passive-target epoch",
                "use it between MPI_Win_lock and MPI_Win_unlock, or use the form without a request",
                {{opened, "opened this epoch"}});
  }
  return {step.Ensure(view.side.outgoing), {opened.site, opened.op}};
}

// Begins the accesses to the origin's buffers. Returns the bytes of the target's that are moved,
// from displacement 0.
ByteSet TouchOrigin(Step& step, const Route& route, const Datatype& target_type) {
  const Event& event = step.event;
  const TypedBuffer target{step.place(), target_type, event.target_count};
  ByteSet moved = SelectBytes(target_type, 0, event.target_count);
  const auto touch = [&](std::int64_t address, std::int64_t count, Handle handle, bool writes) {
    if (address == 0 && IsShmem(event.form)) return;  // It goes by value.
    const Datatype& type = handle == event.target_type ? target_type : UseDatatype(step, handle);
    ByteSet bytes = SelectBytes(type, address, count);
    if (&type != &target_type || count != event.target_count) {
      const TypedBuffer mine{step.place(), type, count};
      CheckTransferSignature(step, writes ? target : mine, writes ? mine : target);
      // As with a message, the side that receives may have room to spare.
      if (writes) bytes = bytes.Slice(0, moved.size());
      if (!writes && event.op != Op::kGetAccumulate) moved = moved.Slice(0, bytes.size());
    }
    // What arrives at the target says nothing of a result on its way back.
    TouchBuffer(step, std::move(bytes), writes, route.local, route.epoch,
                writes ? Deliveries{route.deliveries.quiet} : route.deliveries);
  };
  if (event.reduction != static_cast<std::int64_t>(Reduction::kNoOp)) {
    touch(event.address, event.count, event.type, event.op == Op::kGet);
  }
  if (event.op == Op::kCompareAndSwap) touch(event.compare_address, 1, event.type, false);
  if (IsAtomic(event.op) && Fetches(event.op)) {
    touch(event.result_address, event.result_count, event.result_type, true);
  }
  return moved;
}

void ReadValues(const Event& event, Transfer& transfer) {
  const std::int64_t size = transfer.access.bytes.size();
  if (size > kMaxValueBytes) return;
  if (event.Has(flag::kHasValue)) {
    transfer.operand = LowBytes(event.value, size);
    transfer.compare = LowBytes(event.compare, size);
  }
  if (event.Has(flag::kHasFetched)) transfer.fetched = LowBytes(event.fetched, size);
}

// In the target's own addresses.
ByteSet TargetBytes(const WindowMember& target, const Transfer& transfer) {
  std::int64_t offset = 0;
  if (__builtin_mul_overflow(transfer.displacement, target.unit, &offset) ||
      offset > kLargestOffset || offset < -kLargestOffset) {
    offset = kLargestOffset;
  }
  return transfer.access.bytes.Shifted(target.base + offset);
}

void ReportLateAccess(Step& step, const Access& access, const WindowMember& target,
                      const Location& end, std::vector<Location> context) {
  step.observer.Found(
      {.kind = Kind::kUseAfterFree,
       .message = fmt::format("rank {} may access memory that rank {} has given up",
                              access.place.process, target.rank),
       .advice =
           "release the memory only after every origin has completed its operations and said so",
       .sides = {end, {access.place, "accesses it"}},
       .context = std::move(context)});
}

// Rule 24. A transfer may span several regions, but no byte between them.
bool FitsRegions(Step& step, const WindowMember& target, const Access& access) {
  const ByteSet& bytes = access.bytes;
  auto region = target.regions.upper_bound(bytes.begin());
  if (region != target.regions.begin()) --region;
  std::int64_t checked = bytes.begin();
  for (; region != target.regions.end() && region->first < bytes.end(); ++region) {
    const auto& [begin, what] = *region;
    if (what.end <= checked) continue;
    if (checked < begin && FindOverlap(bytes, {checked, begin})) break;
    if (what.detached && FindOverlap(bytes, {begin, what.end})) {
      ReportLateAccess(step, access, target, {*what.detached, "detaches it"},
                       {{what.lent, "attached it"}});
      return false;
    }
    checked = what.end;
  }
  if (checked >= bytes.end()) return true;
  Finding finding{
      .kind = Kind::kOutOfBounds,
      .message = fmt::format("rank {} accesses memory that rank {} may not have attached",
                             access.place.process, target.rank),
      .advice =
          "attach the whole region before its address is made known; in a "
          "dynamic window the displacement is the address",
      .sides = {{access.place,
                 fmt::format("accesses {} bytes from address {:#x}", bytes.size(), bytes.begin())}},
      .context = {{*target.created, "created the window"}}};
  if (checked > bytes.begin()) {
    finding.context.push_back({std::prev(target.regions.lower_bound(checked))->second.lent,
                               "attached a region that ends too soon"});
  }
  step.observer.Found(finding);
  return false;
}

bool FitsWindow(Step& step, const WindowMember& target, const Access& access) {
  const std::int64_t begin = access.bytes.begin() - target.base;
  const std::int64_t end = access.bytes.end() - target.base;
  if (begin >= 0 && end <= target.size) return true;
  const bool fits_as_bytes = target.unit > 1 && begin > 0 &&
                             begin / target.unit % target.unit == 0 &&
                             begin / target.unit + end - begin <= target.size;
  step.observer.Found(
      {.kind = Kind::kOutOfBounds,
       .message = fmt::format("rank {} accesses memory outside rank {}'s window",
                              access.place.process, target.rank),
       .advice =
           fits_as_bytes
               ? fmt::format("the displacement {} would fit as bytes, but the window counts in "
                             "units of {}: divide it, or create the window with a unit of 1",
                             begin / target.unit, target.unit)
               : "a window's size is in bytes, and a displacement is in the target's units",
       .sides = {{access.place, "accesses " + DescribeBytes(begin, end)}},
       .context = {{*target.created,
                    fmt::format("exposed {} bytes, in units of {}", target.size, target.unit)}}});
  return false;
}

bool IsStillAllocated(Step& step, const WindowMember& target, const Access& access) {
  for (const RevokedBlock& block : target.revoked) {
    if (!FindOverlap(access.bytes, {block.range.begin, block.range.end})) continue;
    const bool frame = block.freed.op == Op::kScopeEnd;
    std::vector<Location> context = {{*target.created, "created the window"}};
    if (!block.allocated.SameCall(*target.created))
      context.insert(context.begin(), {block.allocated, frame ? "attached it" : "allocated it"});
    ReportLateAccess(step, access, target, {block.freed, frame ? "ends its life" : "frees it"},
                     std::move(context));
    return false;
  }
  return true;
}

// A13 and rule 46. A swap or a fetch of one element is such a library's own atomic.
std::uint16_t TraitsOfLibrary(const Step& step, const Window& window, Reduction reduction) {
  const auto has = [&](Exemption exemption) {
    return step.state.exemptions->Has(step.event.site, exemption, window.owner);
  };
  const bool copies =
      reduction == (step.event.op == Op::kAccumulate ? Reduction::kReplace : Reduction::kNoOp) &&
      !HasOneElement(step.event.op);
  return (has(Exemption::kAccumulatesBytes) ? trait::kOrderedAcrossTypes : 0) |
         (copies && has(Exemption::kPutsByAccumulates) ? trait::kPromisesNoAtomicity : 0);
}

}  // namespace

AccessKind AccessKindOf(const Event& call, ContextId window, const WindowMember& origin,
                        Handle basic_type) {
  AccessKind kind{.role = Role::kTarget,
                  .reduction = static_cast<Reduction>(call.reduction),
                  .object = window,
                  .target = static_cast<Member>(call.peer)};
  if (IsAtomic(call.op)) {
    kind.basic_type = static_cast<std::uint16_t>(basic_type);
    kind.traits =
        trait::kAtomic |
        (IsShmem(call.form) && !call.Has(flag::kSignals) ? trait::kAnyOperator : origin.hints);
  } else {
    kind.reduction = call.op == Op::kPut ? Reduction::kReplace : Reduction::kNoOp;
  }
  kind.writes = kind.reduction != Reduction::kNoOp;
  return kind;
}

void EnterOneSided(Step& step) {
  const Event& event = step.event;
  const bool in_shmem = IsShmem(event.form);
  const WindowView view = in_shmem ? UseSymmetricMemory(step) : UseWindow(step);
  if (event.peer == kProcNull && !in_shmem) return;
  const Member target = TargetOf(step, view);
  const Route route = FindRoute(step, view, target);
  const Datatype& type = UseDatatype(step, event.target_type);
  AccessKind kind = AccessKindOf(event, view.id, view.side, type.basic);
  if (kind.Has(trait::kAtomic) && !in_shmem) {
    kind.traits |= TraitsOfLibrary(step, view.window, kind.reduction);
    if (kind.Has(trait::kPromisesNoAtomicity) && kind.writes && event.Has(flag::kHasValue))
      kind.word = static_cast<std::uint32_t>(Hash(event.value)) | 1;
    CheckAtomicType(step, type);
  }

  Transfer transfer{.access = step.NewAccess(kind, TouchOrigin(step, route, type), kNoCompletion),
                    .displacement = event.offset};
  const ByteSet& bytes = transfer.access.bytes;
  if (kind.writes && !bytes.contiguous() && bytes.OverlapsItself()) {
    step.Report(Kind::kTypeMismatch, "the target datatype selects some bytes twice",
                "use a datatype whose blocks do not overlap");
  }
  transfer.access.epoch = route.epoch;
  if (Fetches(event.op)) transfer.access.early_completion = route.local;
  ReadValues(event, transfer);
  if (in_shmem) {
    transfer.access.deliveries = route.deliveries;
    IssueOnContext(step, view, std::move(transfer));
  } else if (route.link != nullptr) {
    IssuePassive(step, view, *route.link, std::move(transfer));
  } else if (!bytes.empty()) {
    IssueActive(step, view, std::move(transfer));
  }
}

void Resolve(const State& state, const Window& window, Transfer& transfer) {
  const WindowMember& target = window.sides[transfer.access.kind.target];
  transfer.access.bytes = TargetBytes(target, transfer);
  state.processes[target.rank].memory.Locate(target.rank, transfer.access);
}

bool StartTransfer(Step& step, Window& window, Transfer& transfer, const Clock& gate) {
  Access& access = transfer.access;
  const WindowMember& target = window.sides[access.kind.target];
  access.bytes = TargetBytes(target, transfer);
  // A symmetric address has been checked at its origin.
  const bool fits = window.has_regions() ? window.symmetric() || FitsRegions(step, target, access)
                                         : FitsWindow(step, target, access);
  if (!fits || !IsStillAllocated(step, target, access)) return false;
  Memory& memory = step.state.processes[target.rank].memory;
  if (!memory.blank.empty()) ReachBlankBytes(step, memory, access);
  memory.Locate(target.rank, access);
  if (!step.state.pools.empty() &&
      !IsAllocatedInPool(step, access, {{*target.created, "created the window"}})) {
    return false;
  }
  // Only a transfer that has waited, or will be in flight, carries a clock of its own.
  const Clock& issued = transfer.issued.empty() ? step.self.clock : transfer.issued;
  step.observer.Began(access, {issued, &gate}, step.state.ranks[access.place.rank].holds);
  if (step.state.separate) TouchPublicCopy(step, window, access, {issued, &gate});
  return true;
}

void CheckDeferredBounds(Step& step) {
  for (const auto& [id, window] : step.state.windows) {
    for (const WindowMember& target : window.sides) {
      if (window.has_regions() || !target.created) continue;
      const auto check = [&](const std::vector<Transfer>& backlog) {
        for (const Transfer& transfer : backlog) {
          Access access = transfer.access;
          access.bytes = TargetBytes(target, transfer);
          FitsWindow(step, target, access);
        }
      };
      check(target.fence_backlog);
      for (const auto& [origin, of_origin] : target.origins) {
        for (const AccessEpoch& visit : of_origin.epochs) check(visit.backlog);
      }
    }
  }
}

void Defer(Step& step, Transfer&& transfer, std::vector<Transfer>& backlog) {
  ++step.self.backlog;
  step.self.latest_backlog = {transfer.access.kind.object, transfer.access.kind.target};
  transfer.issued = step.self.clock;
  backlog.push_back(std::move(transfer));
}

}  // namespace rmacheck::sim
