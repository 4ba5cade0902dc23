#include "checker/replay/written_bytes.h"

#include <utility>
#include <vector>

#include "sim/core/hash.h"

namespace rmacheck::replay {
namespace {

// Every fetch is compared with each of them.
constexpr std::size_t kMostSparseWrites = 16;
// An epoch that changed more ranges publishes them as one sparse write.
constexpr std::size_t kMostPublishedRanges = 4096;

void Coalesce(std::vector<ByteRange>& ranges) {
  std::ranges::sort(ranges);
  std::size_t kept = 0;
  for (const ByteRange range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

void AddToEpoch(const Step& step, LockName lock, Member origin, ByteRange range) {
  if (!step.state.windows.contains(lock.window)) return;
  std::vector<ByteRange>& changed =
      step.EvidenceOf(lock.window).members[origin].writes[lock.target].changed;
  if (!changed.empty() && changed.back().begin <= range.begin &&
      range.begin <= changed.back().end) {
    changed.back().end = std::max(changed.back().end, range.end);
    return;
  }
  if (changed.size() == changed.capacity() && changed.size() >= kMostPublishedRanges) {
    Coalesce(changed);
    changed.reserve(2 * changed.size());
  }
  changed.push_back(range);
}

LockName LockOf(const Transfer& write) {
  const AccessKind& kind = write.access.kind;
  return kind.lock == LockMode::kNone ? LockName() : LockName{kind.object, kind.target};
}

// The oldest makes room. Its order is lost, unless its holes are assumed to be written too.
void Add(const Step& step, Values& values, SparseWrite write) {
  values.sparse.push_back(std::move(write));
  if (values.sparse.size() <= kMostSparseWrites) return;
  const SparseWrite oldest = std::move(values.sparse.front());
  values.sparse.pop_front();
  if (!step.evidence.Assumes(Doubt::kLimit)) return;
  const ByteRange extent{oldest.bytes.begin(), oldest.bytes.end()};
  AddToEpoch(step, oldest.lock, oldest.origin, extent);
  for (auto& [begin, cell] : values.cells.Carve(extent)) {
    cell.writers += oldest.history.writers;
    cell.updates.Join(oldest.history.updates);
    cell.all_updates.Join(oldest.history.updates);
    cell.shared_unlocks.Join(oldest.history.shared_unlocks);
    cell.exclusive_unlocks.Join(oldest.history.exclusive_unlocks);
  }
}

}  // namespace

void NoteChanged(const Step& step, const Transfer& write, ByteRange range) {
  if (write.access.kind.lock != LockMode::kNone)
    AddToEpoch(step, LockOf(write), write.origin, range);
  if (IsUnderSymmetricLock(write.access)) {
    step.EvidenceOf(write.access.kind.object)
        .members[write.origin]
        .changed_under_lock.emplace_back(write.access.space, range);
  }
}

void NoteSparseWrite(const Step& step, Values& values, const Transfer& write) {
  const Access& access = write.access;
  values.cells.ForEachIn(access.bytes, [](std::int64_t, Cell& cell) { cell.value.reset(); });
  Cell history{.writers = Hash(access.place.rank, access.place.index), .touched = step.state.calls};
  if (write.carries_order()) history.updates = history.all_updates = write.issued;
  Add(step, values, {access.bytes, std::move(history), LockOf(write), write.origin});
}

void PublishChanges(const Step& step, const WindowView& view, Member target, LockMode mode,
                    std::vector<ByteRange>& changed) {
  Values& values = step.evidence.values[view.side.links[target].space];
  const auto publish = [&](Cell& cell) {
    (mode == LockMode::kExclusive ? cell.exclusive_unlocks : cell.shared_unlocks)
        .Join(step.self.clock);
  };
  const LockName lock{view.id, target};
  if (changed.size() > kMostPublishedRanges) {
    Coalesce(changed);
    std::vector<ByteSet> parts;
    for (const ByteRange range : std::exchange(changed, {}))
      parts.emplace_back(range.begin, range.end);
    Add(step, values,
        {ByteSet::Concatenate(parts), {.touched = step.state.calls}, lock, view.member});
  }
  for (const ByteRange range : changed) {
    for (auto& [begin, cell] : values.cells.Carve(range)) publish(cell);
  }
  for (SparseWrite& write : values.sparse) {
    if (write.lock != lock || write.origin != view.member) continue;
    publish(write.history);
    write.lock = {};
  }
}

}  // namespace rmacheck::replay
