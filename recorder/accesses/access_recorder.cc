#include "recorder/accesses/access_recorder.h"

#include <algorithm>
#include <stdexcept>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/accesses/unwritten.h"
#include "recorder/threads/lanes.h"
#include "recorder/threads/openmp.h"
#include "traces/basic_type.h"

namespace rmacheck::recorder {
namespace {

// A buffer of more blocks is watched from its first byte to its last.
constexpr std::size_t kMostBlocks = 16;

// Calls visit(address, count, type, whether the call reads it) for each buffer.
template <typename Visit>
void ForEachBuffer(const Event& call, const Visit& visit) {
  const Family family = FamilyOf(call.op);
  const bool one_sided = family == Family::kOneSided;
  if (family == Family::kAboveMpi)
    return visit(call.address, call.size, *FindBasicType("byte"), call.op == Op::kNonblockingWrite);
  if (!one_sided && family != Family::kMessage && family != Family::kCollective &&
      family != Family::kFileAccess && family != Family::kPartitioned) {
    return;
  }
  const bool ignores_origin =
      (family != Family::kCollective && call.peer == kProcNull) ||
      (one_sided && call.reduction == static_cast<std::int64_t>(Reduction::kNoOp));
  const bool fills_origin =
      call.op == Op::kGet || (family == Family::kFileAccess && !WritesFile(call.op));
  if (!ignores_origin) visit(call.address, call.count, call.type, !fills_origin);
  if (call.op == Op::kCompareAndSwap && !ignores_origin)
    visit(call.compare_address, 1, call.type, true);
  visit(call.result_address, call.result_count, call.result_type, false);
  for (const Part& part : call.more().sends) visit(part.address, part.count, part.type, true);
  for (const Part& part : call.more().receives) visit(part.address, part.count, part.type, false);
}

void ForgetAtomics(ThreadAccesses& thread) {
  thread.atomic_loads = {};
  thread.atomic_stores = {};
}

}  // namespace

AccessRecorder::AccessRecorder(EventLog& log, KnownBlocks& blocks, const Buffers& buffers,
                               Lanes& lanes)
    : log_(log), blocks_(blocks), lanes_(lanes), buffers_(buffers) {}

void AccessRecorder::Entering(Event& call, const char* name, Origin origin) {
  ThreadAccesses& thread = ThreadAccesses::OfThisThread();
  Flush();
  ForgetAtomics(thread);
  // A loop that polls a word may make passive-target calls to let MPI progress.
  if (!IsPassiveTarget(call.op)) thread.awaited.clear();
  if (Locks(call.op) || call.op == Op::kWinSync) {
    const auto [known, is_new] = watched_sites_.try_emplace(call.site);
    if (is_new) known->second = thread.frames.Calls(*StackCache::OfThisThread().Capture(origin));
    if (known->second) call.flags |= flag::kWatched;
  }
  ForEachSelected(call, [&](const ByteSet& bytes, Handle type, bool reads) {
    openmp::NoteUse(HullOf(bytes));
    if (reads && call.form != Form::kPersistent) CheckWritten(call, name, bytes, type);
    if (!reads) blank_.Watch(bytes.begin());
    // Compare-and-swap takes only integers, so it is given other numbers' bits.
    variables_.Check({call, name, origin, bytes,
                      call.op != Op::kCompareAndSwap ? &buffers_.TypeOf(type) : nullptr});
  });
  if ((call.op == Op::kWinCreate || call.op == Op::kWinAttach) && call.size > 0 &&
      call.address < INT64_MAX - call.size)
    variables_.Check({call, name, origin, ByteSet(call.address, call.address + call.size)});
  // A static variable has the same size at every PE.
  if (IsShmem(call.form) && FamilyOf(call.op) == Family::kOneSided) {
    const ByteSet object = Selected(call.offset, call.target_count, call.target_type);
    if (!object.empty()) variables_.Check({call, name, origin, object});
  }
  blank_.Entering(call);
  lanes_.Enter();
}

void AccessRecorder::Left(const Event& call) {
  if (call.Has(flag::kFailed)) return;
  if (call.op == Op::kWinAllocateShared || call.op == Op::kShmemPtr) shares_memory_ = true;
  ranges_.clear();
  ForEachSelected(call, [&](const ByteSet& bytes, Handle, bool) {
    const auto blocks = bytes.contiguous() ? std::nullopt : bytes.Blocks(kMostBlocks);
    if (!blocks) return ranges_.push_back(HullOf(bytes));
    for (const ByteRange block : *blocks) ranges_.push_back(RangeOf(block));
  });
  pending_.Follow(call, ranges_);
  if (FamilyOf(call.op) == Family::kWindow) guards_.Follow(call);
}

void AccessRecorder::Allocated(const Event& call) {
  const Range block = RangeOf({call.address, call.address + call.size});
  if (blocks_.IsPlain(block)) MarkUnwritten(block);
}

void AccessRecorder::Flush() {
  if (!ThreadAccesses::AnyUnwritten()) return;
  ThreadAccesses& thread = *this_thread.accesses;
  const bool only_polled = thread.buffer.HasOnlyPolled();
  std::deque<AccessGroup> groups = thread.buffer.Take();
  const auto awaited = std::exchange(thread.awaited, {});
  for (const AccessGroup& group : groups) {
    if (group.stretch.kind != WatchedMemory::Kind::kBuffer) continue;
    for (const Span& span : group.spans.all()) openmp::NoteUse(span.hull());
    // A buffer that lingers may have been freed, and its address given out again.
    blocks_.Touch(group.spans.all().front().begin);
  }
  lanes_.Enter();
  for (AccessGroup& group : groups) {
    if (!group.writes()) blank_.CheckLoads(group);
    group.flags &= ~kInBulk;
    if (group.stretch.kind == WatchedMemory::Kind::kOutside &&
        guards_.IsFault(group.spans.all().front().begin, blocks_))
      group.flags |= flag::kOutside;
  }
  std::erase_if(groups, [](const AccessGroup& group) {
    return group.stretch.kind > WatchedMemory::Kind::kBuffer && (group.flags & flag::kOutside) == 0;
  });
  for (AccessGroup& group : groups) {
    if (!group.IsOneWord()) group.flags &= ~(flag::kPolling | flag::kVolatile);
    if ((group.flags & flag::kPolling) != 0) group.flags &= ~flag::kVolatile;
    if ((group.flags & flag::kAtomic) == 0) ForgetAtomics(thread);
    const Span& first = group.spans.all().front();
    if (!group.IsOneWord() || group.writes()) continue;
    const std::pair word(group.key, first.begin);
    if (std::ranges::count(awaited, word) > 0)
      group.flags = (group.flags | flag::kPolling) & ~flag::kVolatile;
    if (only_polled) thread.awaited.push_back(word);
  }
  WriteInOrder(groups);
}

void AccessRecorder::WriteAtomic(Op op, Range word, std::int64_t flags, Origin origin) {
  Flush();
  if (op == Op::kLoad) ThreadAccesses::OfThisThread().atomic_stores = {};
  log_.Write({.op = op,
              .site = log_.SiteOf(origin),
              .flags = flags,
              .address = static_cast<std::int64_t>(word.begin),
              .size = static_cast<std::int64_t>(word.size())});
}

// A loop that polls gets one fence for all its rounds.
void AccessRecorder::WriteFence(bool releases, bool acquires) {
  ThreadAccesses& thread = ThreadAccesses::OfThisThread();
  const std::tuple fence(log_.latest_of_thread(), releases, acquires);
  if (fence == latest_fence_ && thread.buffer.HasOnlyPolled()) return thread.buffer.NoteCall();
  Flush();
  lanes_.Enter();
  ForgetAtomics(thread);
  if (releases) log_.Write({.op = Op::kReleaseFence});
  if (acquires) log_.Write({.op = Op::kAcquireFence});
  latest_fence_ = {log_.latest_of_thread(), releases, acquires};
}

void AccessRecorder::EndScope(Range variables, Word place) {
  Flush();
  const Origin origin{place, reinterpret_cast<Word>(__builtin_frame_address(0))};
  log_.Write({.op = Op::kScopeEnd,
              .site = place != 0 ? log_.SiteOf(origin) : 0,
              .address = static_cast<std::int64_t>(variables.begin),
              .size = static_cast<std::int64_t>(variables.size())});
  pending_.StopLingering(variables);
  openmp::NoteEndOfLife(variables);
}

ByteSet AccessRecorder::Selected(std::int64_t address, std::int64_t count, Handle type) const {
  try {
    return buffers_.Select(address, count, type);
  } catch (const std::logic_error&) {
    // The arguments are not valid, which is for the library and the checker to say.
  } catch (const std::overflow_error&) {
  }
  return {};
}

// Calls visit(bytes, type, whether the call reads them).
template <typename Visit>
void AccessRecorder::ForEachSelected(const Event& call, const Visit& visit) const {
  ForEachBuffer(call, [&](std::int64_t address, std::int64_t count, Handle type, bool reads) {
    // OpenSHMEM's values have no address.
    if (count <= 0 || (address == 0 && IsShmem(call.form))) return;
    const ByteSet bytes = Selected(address, count, type);
    if (!bytes.empty()) visit(bytes, type, reads);
  });
}

void AccessRecorder::CheckWritten(const Event& call, const char* name, const ByteSet& bytes,
                                  Handle type) {
  const Range hull = HullOf(bytes);
  const Range live_stack{reinterpret_cast<Word>(__builtin_frame_address(0)),
                         this_thread.accesses->frames.stack().end};
  const bool on_stack =
      this_thread.accesses->frames.stack().Contains(live_stack.begin) && live_stack.Contains(hull);
  if (!on_stack && !blocks_.IsPlain(hull)) return;
  const Handle basic = buffers_.TypeOf(type).basic;
  std::optional<Range> found;
  bytes.ForEachRun([&](ByteRange run) {
    if (!found) found = FindUnwritten(RangeOf(run), basic, on_stack);
  });
  if (!found) return;
  log_.Write({.op = Op::kUnwritten,
              .site = call.site,
              .address = static_cast<std::int64_t>(found->begin),
              .size = static_cast<std::int64_t>(found->size()),
              .details = DetailsWithText(name)});
}

// Loads that may poll and stores of one word come first, in the order that they began, since they
// pass order between ranks. The other accesses may have followed them, and must have that order.
// A store gets the earliest time that it can have been seen, and a load the latest that it can
// have seen one.
void AccessRecorder::WriteInOrder(const std::deque<AccessGroup>& groups) {
  const auto signals = [](const AccessGroup& group) {
    return group.writes() ? group.IsOneWord()
                          : (group.flags & (flag::kPolling | flag::kVolatile)) != 0;
  };
  const std::int64_t now = log_.Now();
  const auto next_store = [&](auto from) {
    const auto store = std::find_if(from, groups.end(), std::mem_fn(&AccessGroup::writes));
    return store != groups.end() ? store->time : now;
  };
  std::int64_t latest = 0;
  const auto write = [&](const AccessGroup& group, std::int64_t time) {
    Write(group, time > latest ? time : 0);
    latest = std::max(latest, time);
  };
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    if (signals(*group)) write(*group, next_store(group));
  }
  const std::int64_t first_store = next_store(groups.begin());
  for (const bool stores : {false, true}) {
    for (const AccessGroup& group : groups) {
      if (!signals(group) && group.writes() == stores) write(group, first_store);
    }
  }
}

// Only the first of its events needs a time.
void AccessRecorder::Write(const AccessGroup& group, std::int64_t time) {
  Event event{.op = group.writes() ? Op::kStore : Op::kLoad,
              .site = log_.SiteOf(group.stack),
              .flags = group.flags};
  log_.MarkForThreads(event);
  for (const Span& span : group.spans.all()) {
    event.entered = std::exchange(time, 0);
    event.address = static_cast<std::int64_t>(span.begin);
    event.size = static_cast<std::int64_t>(span.size);
    event.repeats = static_cast<std::int64_t>(span.repeats);
    event.stride = static_cast<std::int64_t>(span.repeats > 0 ? span.stride : 0);
    log_.Begin(event);
    log_.Returned();
  }
}

}  // namespace rmacheck::recorder
