#include "recorder/accesses/pending_memory.h"

#include <algorithm>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/accesses/watched_memory.h"
#include "recorder/accesses/window_guards.h"
#include "recorder/threads/strand.h"

namespace rmacheck::recorder {
namespace {

using Kind = WatchedMemory::Kind;

constexpr std::size_t kMostLingering = 256;
// A loop gives its few buffers to many operations.
constexpr std::size_t kRecentBuffers = 4;

Range RangeOf(std::int64_t address, std::int64_t size) {
  return {static_cast<Word>(address), static_cast<Word>(address + std::max<std::int64_t>(size, 0))};
}

bool LiesInWindow(Range buffer) {
  const WatchedMemory::Stretch stretch = WatchedMemory::Find(buffer.begin);
  return stretch.kind == Kind::kWindow && stretch.range.Contains(buffer);
}

}  // namespace

void PendingMemory::Follow(const Event& call, std::span<const Range> buffers) {
  const Family family = FamilyOf(call.op);
  if (IsShmem(call.form)) {
    FollowShmem(call, buffers);
  } else if (family == Family::kWindow || call.op == Op::kWinSharedQuery) {
    FollowWindow(call);
  } else if (CompletesAtOrigin(call.op)) {
    CompleteEpoch(call);
  } else if (family == Family::kCompletion) {
    if (IsAnyOf(call.op, {Op::kStart, Op::kGrequestStart})) return;
    CompleteRequest(call.object, call.op == Op::kRequestFree);
    for (const Handle request : call.more().handles) CompleteRequest(request, false);
  } else if (family == Family::kAboveMpi) {
    // Negated, its ids are no handles.
    call.op == Op::kLibraryWait ? CompleteRequest(-call.value, false)
                                : Begin(awaited_[-call.value], buffers);
  } else if (call.form == Form::kSplitEnd) {
    CompleteRequest(call.object, true);
  } else if (call.form != Form::kPlain) {
    if (call.form == Form::kPersistent) persistent_.insert(call.created);
    if (!buffers.empty())
      Begin(awaited_[call.form == Form::kSplitBegin ? call.object : call.created], buffers);
  } else if (family == Family::kOneSided) {
    Begin(windows_[call.object].buffers[call.peer], buffers);
  } else if (IsConcurrent()) {
    Ranges over;
    Begin(over, buffers);
    End(over);
  }
}

void PendingMemory::FollowShmem(const Event& call, std::span<const Range> buffers) {
  if (IsAnyOf(call.op, {Op::kInit, Op::kShmemMalloc, Op::kShmemPtr}) && call.address != 0) {
    const Range object = RangeOf(call.address, call.size);
    symmetric_.emplace(call.op == Op::kShmemPtr ? call.offset : call.address, object);
    WatchedMemory::Add(object, Kind::kWindow);
  } else if (call.op == Op::kShmemFree) {
    // It lingers, so that a use after the free is seen.
    for (auto [object, last] = symmetric_.equal_range(call.address); object != last;
         object = symmetric_.erase(object)) {
      WatchedMemory::Remove(object->second, Kind::kWindow);
      if (!is_lingering_.emplace(object->second.begin, object->second.end).second) continue;
      WatchedMemory::Add(object->second, Kind::kBuffer);
      Linger(object->second);
    }
  }
  if (call.form == Form::kShmemNbi) return Begin(on_contexts_[call.object], buffers);
  if (IsConcurrent()) {
    Ranges over;
    Begin(over, buffers);
    End(over);
  }
  if (IsAnyOf(call.op, {Op::kQuiet, Op::kContextDestroy})) End(on_contexts_[call.object]);
  if (call.op == Op::kClearLock || (FamilyOf(call.op) == Family::kShmem && IsCollective(call.op)))
    End(on_contexts_[kNullHandle]);
}

void PendingMemory::FollowWindow(const Event& call) {
  Window& window = windows_[call.created != kNullHandle ? call.created : call.object];
  const auto add = [&](Range range) {
    window.memory.push_back(range);
    WatchedMemory::Add(range, Kind::kWindow);
    if (range.size() > 0) ThreadAccesses::AddStackBuffer(range.begin);
  };
  if (call.op == Op::kWinAllocateShared) {
    const Details& segments = call.more();
    for (std::size_t member = 0; member < segments.sizes.size(); ++member)
      add(SegmentOf(call, member));
  } else if (IsAnyOf(call.op, {Op::kWinCreate, Op::kWinAllocate, Op::kWinAttach})) {
    add(RangeOf(call.address, call.size));
  } else if (call.op == Op::kWinSharedQuery) {
    const Range queried = RangeOf(call.address, call.size);
    if (std::ranges::none_of(window.memory, [&](Range known) { return known.Contains(queried); }))
      add(queried);
  } else if (call.op == Op::kWinDetach) {
    const auto region =
        std::ranges::find(window.memory, static_cast<Word>(call.address), &Range::begin);
    if (region == window.memory.end()) return;
    WatchedMemory::Remove(*region, Kind::kWindow);
    *region = window.memory.back();
    window.memory.pop_back();
  } else if (call.op == Op::kWinFree) {
    for (const Range range : window.memory) WatchedMemory::Remove(range, Kind::kWindow);
    for (auto& [target, pending] : window.buffers) End(pending);
    windows_.erase(call.object);
  }
}

void PendingMemory::CompleteEpoch(const Event& call) {
  auto& buffers = windows_[call.object].buffers;
  if (NamesTarget(call.op)) return End(buffers[call.peer]);
  for (auto& [target, pending] : std::exchange(buffers, {})) End(pending);
}

void PendingMemory::CompleteRequest(Handle request, bool freed) {
  if (freed) persistent_.erase(request);
  if (persistent_.contains(request)) return;
  if (auto pending = awaited_.extract(request)) End(pending.mapped());
}

void PendingMemory::Begin(Ranges& pending, std::span<const Range> buffers) {
  for (const Range buffer : buffers) {
    const auto recent = std::span(pending).last(std::min(pending.size(), kRecentBuffers));
    const bool known =
        std::ranges::any_of(recent, [&](Range other) { return other.Contains(buffer); });
    if (known || LiesInWindow(buffer)) continue;
    WatchedMemory::Add(buffer, Kind::kBuffer);
    ThreadAccesses::AddStackBuffer(buffer.begin);
    pending.push_back(buffer);
  }
}

void PendingMemory::End(Ranges& pending) {
  for (const Range buffer : pending) {
    if (IsConcurrent() && is_lingering_.emplace(buffer.begin, buffer.end).second) {
      Linger(buffer);
    } else {
      WatchedMemory::Remove(buffer, Kind::kBuffer);
    }
  }
  pending.clear();
}

void PendingMemory::Linger(Range buffer) {
  lingering_.push_back(buffer);
  if (lingering_.size() <= kMostLingering) return;
  WatchedMemory::Remove(lingering_.front(), Kind::kBuffer);
  is_lingering_.erase({lingering_.front().begin, lingering_.front().end});
  lingering_.pop_front();
}

void PendingMemory::StopLingering(Range variables) {
  std::erase_if(lingering_, [&](Range buffer) {
    if (!variables.Contains(buffer.begin)) return false;
    WatchedMemory::Remove(buffer, Kind::kBuffer);
    is_lingering_.erase({buffer.begin, buffer.end});
    return true;
  });
}

}  // namespace rmacheck::recorder
