#include "sim/rma/window.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/step.h"
#include "sim/memory/bounds.h"
#include "sim/memory/unwritten.h"
#include "sim/messages/collectives.h"
#include "sim/rma/active_target.h"
#include "sim/rma/locks.h"

namespace rmacheck::sim {
namespace {

std::uint16_t Orderings(const std::string& hint) {
  std::uint16_t orderings = 0;
  for (const auto& [word, bit] :
       {std::pair("rar", trait::kReadAfterRead), std::pair("raw", trait::kReadAfterWrite),
        std::pair("war", trait::kWriteAfterRead), std::pair("waw", trait::kWriteAfterWrite)}) {
    if (hint.find(word) != std::string::npos) orderings |= bit;
  }
  return orderings == 0 && hint != "none" ? trait::kAllOrderings : orderings;
}

void ApplyHints(const Event& event, WindowMember& side) {
  for (const auto& [key, value] : event.more().hints) {
    if (key == "no_locks") {
      side.no_locks = value == "true";
    } else if (key == "accumulate_ordering") {
      side.hints = (side.hints & ~trait::kAllOrderings) | Orderings(value);
    } else if (key == "accumulate_ops") {
      side.hints =
          (side.hints & ~trait::kSameOpOnly) | (value == "same_op" ? trait::kSameOpOnly : 0);
    }
  }
}

// A shared window's space is its members' segments, one after the other (rule 23).
void MapSegments(Step& step, const Window& window) {
  const Details& details = step.event.more();
  if (details.displacements.size() != window.sides.size() ||
      details.sizes.size() != window.sides.size()) {
    if (details.displacements.empty()) return;
    throw std::invalid_argument("it needs one segment and one size for each member");
  }
  std::int64_t offset = 0;
  for (std::size_t member = 0; member < window.sides.size(); ++member) {
    if (details.sizes[member] == 0) continue;
    const ByteRange segment = CheckedRange(details.displacements[member], details.sizes[member]);
    step.process.memory.aliases[segment.begin] = {segment.end, window.shared_memory,
                                                  offset - segment.begin};
    offset = CheckedRange(offset, segment.end - segment.begin).end;
  }
}

void Create(Step& step) {
  const Event& event = step.event;
  State& state = step.state;
  const Membership parent = UseObject(step, event.object, HandleKind::kCommunicator).membership;
  // The base of an empty window may be anything.
  const ByteRange range = event.size != 0 ? CheckedRange(event.address, event.size) : ByteRange();
  const bool allocates = AllocatesWindow(event.op);
  if (!allocates && event.size > 0) CheckBlock(step, {range.begin, range.end});
  step.self.call.joined = JoinCollective(step, parent);
  if (event.created == kNullHandle ||
      (allocates && event.Has(flag::kUnfinished) && event.address == 0))
    return;

  const Membership membership = DeriveContext(step, parent.context);
  CreateObject(step, event.created, HandleKind::kWindow)->membership = membership;
  const auto [entry, first] = state.windows.try_emplace(membership.context);
  Window& window = entry->second;
  if (first) {
    const Group& group = *state.context(membership.context).group;
    window.flavour = event.op;
    window.separate = state.all_separate || event.Has(flag::kSeparate);
    state.separate |= window.separate;
    for (const auto& [key, value] : event.more().hints)
      window.owner = std::max(window.owner, LibraryWithHint(key));
    window.epochs = state.next_space++;
    window.shared_memory = state.next_space++;
    if (state.instrumented) window.shared_copies = state.next_space++;
    for (Member member = 0; member < group.size(); ++member) {
      window.sides.push_back({.rank = group.rank(member)});
    }
  }
  step.process.library = std::max(step.process.library, window.owner);
  WindowMember& side = window.sides[membership.member];
  side.created = step.place();
  side.creation = step.self.clock;
  side.base = range.begin;
  side.size = event.size;
  side.unit = event.op == Op::kWinCreateDynamic ? 1 : event.unit;
  if (window.separate) {
    side.copies = state.next_space++;
    side.private_copy.refreshed = step.self.clock;
  }
  ApplyHints(event, side);
  if (allocates && event.size > 0) Allocate(step, event.address, event.size);
  if (window.shared()) MapSegments(step, window);
  if (allocates && state.instrumented) NoteSegments(step);
  if (event.size > 0) step.driver.Exposed(step.process.rank, range);
  step.process.memory.loans.push_back({membership.context, membership.member, range});
}

void TouchRegion(Step& step, const WindowView& view, Role role, ByteRange range) {
  Access access = step.NewAccess({.role = role, .writes = true, .object = view.id},
                                 {range.begin, range.end}, step.CallCompletion());
  step.process.memory.Locate(step.process.rank, access);
  if (!access.bytes.empty()) step.Begin(access);
}

// The first region, attached or not, that ends after `address`.
std::map<std::int64_t, Region>::iterator FirstRegionAfter(WindowMember& side,
                                                          std::int64_t address) {
  auto region = side.regions.lower_bound(address);
  if (region != side.regions.begin() && std::prev(region)->second.end > address) --region;
  return region;
}

const Region* AttachedIn(WindowMember& side, ByteRange range) {
  for (auto region = FirstRegionAfter(side, range.begin);
       region != side.regions.end() && region->first < range.end; ++region) {
    if (!region->second.detached && region->first < region->second.end) return &region->second;
  }
  return nullptr;
}

void Attach(Step& step) {
  const WindowView view = UseWindow(step);
  const ByteRange range = CheckedRange(step.event.address, step.event.size);
  if (view.window.flavour != Op::kWinCreateDynamic) {
    return step.Report(Kind::kOutOfBounds, "memory is attached to a window that is not dynamic",
                       "create the window with MPI_Win_create_dynamic",
                       {{*view.side.created, "created the window"}});
  }
  if (range.begin < range.end) CheckBlock(step, {range.begin, range.end});
  if (const Region* other = range.begin < range.end ? AttachedIn(view.side, range) : nullptr) {
    return step.Report(Kind::kOutOfBounds, "a region overlaps one that is attached already",
                       "detach the other region first", {{other->lent, "attached the other"}});
  }
  if (range.begin < range.end) {
    view.side.regions.erase(FirstRegionAfter(view.side, range.begin),
                            view.side.regions.lower_bound(range.end));
    std::erase_if(view.side.revoked,
                  [&](const RevokedBlock& block) { return block.range.Overlaps(range); });
    step.driver.Exposed(step.process.rank, range);
  } else if (AttachedIn(view.side, {range.begin, range.begin + 1}) != nullptr) {
    return;
  }
  view.side.regions[range.begin] = {.end = range.end, .lent = step.place()};
  TouchRegion(step, view, Role::kAttach, range);
}

void Detach(Step& step) {
  const WindowView view = UseWindow(step);
  const auto found = view.side.regions.find(step.event.address);
  if (found == view.side.regions.end()) {
    return step.Report(Kind::kInvalidFree, "memory is detached that was never attached",
                       "pass the address that MPI_Win_attach was given");
  }
  Region& region = found->second;
  if (region.detached && found->first < region.end) {
    return step.observer.Found(
        {.kind = Kind::kDoubleFree,
         .message = "a region is detached twice",
         .advice = "give the region one owner, and let that alone detach it",
         .sides = {{*region.detached, "detaches it"}, step.Here("detaches it again")},
         .context = {{region.lent, "attached it"}}});
  }
  region.detached = step.place();
  TouchRegion(step, view, Role::kDetach, {found->first, region.end});
}

void EnterFree(Step& step) {
  ObjectToFree(step, step.event.object, HandleKind::kWindow);
  const WindowView view = UseWindow(step);
  RequireNoEpoch(step, view, /*fence_ends_it=*/false);
  step.self.call.joined = JoinCollective(step, {view.id, view.member});
  if (!view.side.no_locks) step.self.call.joined.flow = Flow::kAll;  // Rule 9.
}

void LeaveFree(Step& step) {
  const WindowView view = UseWindow(step);
  WindowMember& side = view.side;
  Memory& memory = step.process.memory;
  AbandonLocks(step, view);
  AbandonActiveEpochs(step, view);
  step.Close(side.private_copy.unpublished);
  std::erase_if(memory.loans, [&](const Loan& loan) { return loan.window == view.id; });
  const Op flavour = view.window.flavour;
  if (AllocatesWindow(flavour) && side.size > 0) {
    Release(step, side.base);
  }
  std::erase_if(memory.aliases,
                [&](const auto& alias) { return alias.second.space == view.window.shared_memory; });
  DestroyObject(step, step.event.object);
  step.process.handles.latest_window = kNullHandle;
  if (++view.window.freed == std::ssize(view.window.sides)) {
    step.driver.Freed(view.id, view.window);
    step.state.pools.erase(view.window.shared_memory);
    step.state.windows.erase(view.id);
  }
  LeaveContext(step.state, view.id);
}

}  // namespace

WindowView UseWindow(Step& step) {
  HandleTable& handles = step.process.handles;
  if (!handles.IsLatestWindow(step.event.object)) {
    handles.in_latest_window = UseObject(step, step.event.object, HandleKind::kWindow).membership;
    handles.latest_window = step.event.object;
  }
  const Membership membership = handles.in_latest_window;
  Window& window = step.state.windows.at(membership.context);
  return {membership.context, membership.member, window, window.sides[membership.member]};
}

Member TargetOf(Step& step, const WindowView& view) {
  const std::int64_t target = step.event.peer;
  if (target >= 0 && target < std::ssize(view.window.sides)) return static_cast<Member>(target);
  if (view.window.symmetric()) {
    step.Report(Kind::kArgumentMisuse,
                fmt::format("{} names PE {} of a job that has {} PEs", step.place().name(), target,
                            view.window.sides.size()),
                "PEs count from 0, and on a team's context they count within the team");
    throw CallRefused();
  }
  step.Report(Kind::kArgumentMisuse,
              fmt::format("{} names rank {} of a window that has {} ranks", step.place().name(),
                          target, view.window.sides.size()),
              "a target is a rank in the group of the window's communicator",
              {{*view.side.created, "created the window"}});
  throw CallRefused();
}

void EnterWindowCall(Step& step) {
  switch (step.event.op) {
    case Op::kWinAttach:
      return Attach(step);
    case Op::kWinDetach:
      return Detach(step);
    case Op::kWinFree:
      return EnterFree(step);
    case Op::kWinSetInfo: {
      const WindowView view = UseWindow(step);
      step.self.call.joined = JoinCollective(step, {view.id, view.member});
      return ApplyHints(step.event, view.side);
    }
    default:
      return Create(step);
  }
}

void LeaveWindowCall(Step& step) {
  if (step.event.op == Op::kWinFree) LeaveFree(step);
}

void RevokeLoans(Step& step, ByteRange range, const Block& block) {
  for (const Loan& loan : step.process.memory.loans) {
    WindowMember& side = step.state.windows.at(loan.window).sides[loan.member];
    const Region* region = AttachedIn(side, range);
    const bool overlaps =
        std::max(range.begin, loan.range.begin) < std::min(range.end, loan.range.end);
    if (region == nullptr && !overlaps) continue;
    side.revoked.push_back({range, block.allocated, step.place()});
    // A window that outlives MPI is reported as a leak, and the wrong function as an invalid free.
    if (step.self.finalized || block.allocated.SameCall(*side.created)) continue;
    step.Report(Kind::kUseAfterFree, "memory is freed while a window still borrows it",
                region != nullptr ? "call MPI_Win_detach first" : "call MPI_Win_free first",
                {{region != nullptr ? region->lent : *side.created, "lent it to the window"},
                 {block.allocated, "allocated it"}},
                Severity::kWarning);
  }
}

void DetachEverywhere(Step& step, std::int64_t address) {
  for (const Loan& loan : step.process.memory.loans) {
    auto& regions = step.state.windows.at(loan.window).sides[loan.member].regions;
    const auto region = regions.find(address);
    if (region != regions.end() && !region->second.detached) region->second.detached = step.place();
  }
}

bool Exposes(const WindowMember& side, const ByteSet& bytes) {
  if (side.size > 0) return FindOverlap(bytes, {side.base, side.base + side.size}).has_value();
  auto region = side.regions.lower_bound(bytes.end());
  while (region != side.regions.begin() && (--region)->second.end > bytes.begin()) {
    if (!region->second.detached) return true;
  }
  return false;
}

void NoteLocalWrite(Step& step, const ByteSet& bytes) {
  if (!step.process.memory.blank.empty()) Fill(step.process.memory, {bytes.begin(), bytes.end()});
  for (const Loan& loan : step.process.memory.loans) {
    if (bytes.begin() < loan.range.end && loan.range.begin < bytes.end() &&
        FindOverlap(bytes, {loan.range.begin, loan.range.end})) {
      step.state.windows.at(loan.window).sides[loan.member].local_write = step.place();
    }
  }
}

void ReportEpochsLeftOpen(Step& step) {
  for (const Loan& loan : step.process.memory.loans) {
    Window& window = step.state.windows.at(loan.window);
    RequireNoEpoch(step, {loan.window, loan.member, window, window.sides[loan.member]},
                   /*fence_ends_it=*/false);
  }
}

void ForEachBacklogClock(const Window& window, const std::function<void(const Clock&)>& visit) {
  for (const WindowMember& side : window.sides) {
    for (const Transfer& transfer : side.fence_backlog) visit(transfer.issued);
    for (const auto& [origin, of_origin] : side.origins) {
      for (const AccessEpoch& epoch : of_origin.epochs) {
        if (!epoch.backlog.empty()) visit(epoch.backlog.front().issued);
      }
    }
    for (const auto& [target, link] : side.links) {
      if (!link.backlog.empty()) visit(link.backlog.front().issued);
    }
  }
}

}  // namespace rmacheck::sim
