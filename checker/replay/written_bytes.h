// Exactly which bytes an epoch or a strided operation has changed. Only who reads one of those
// learns of the writer (rule 17).
#pragma once

#include <algorithm>
#include <limits>

#include "checker/replay/evidence.h"

namespace rmacheck::replay {

inline bool IsUnderSymmetricLock(const Access& access) {
  return IsShmem(access.place.form) && access.kind.Has(trait::kUnderLock);
}

// The lock under which an access learns of the epochs that wrote its bytes.
inline LockMode ModeOf(const Access& access) {
  return IsUnderSymmetricLock(access) ? LockMode::kExclusive : access.kind.lock;
}

// The transfer, which has landed, has changed these bytes.
void NoteChanged(const Step& step, const Transfer& write, ByteRange range);
// Likewise all of its bytes, which have more than kMostBlocks blocks.
void NoteSparseWrite(const Step& step, Values& values, const Transfer& write);
// An unlock publishes the bytes that its epoch changed.
void PublishChanges(const Step& step, const WindowView& view, Member target, LockMode mode,
                    std::vector<ByteRange>& changed);

// Calls visit(cell) for the history of each of these bytes.
template <typename Visit>
void ForEachHistory(Values& values, const ByteSet& bytes, const Visit& visit) {
  std::int64_t covered = 0;
  std::int64_t overwritten = std::numeric_limits<std::int64_t>::max();
  values.cells.ForEachIn(bytes, [&](std::int64_t begin, Cell& cell) {
    covered += std::min(cell.end, bytes.end()) - std::max(begin, bytes.begin());
    overwritten = std::min(overwritten, cell.overwritten);
    visit(cell);
  });
  if (covered < bytes.end() - bytes.begin()) overwritten = -1;
  for (SparseWrite& write : values.sparse) {
    if (write.history.touched >= overwritten && FindOverlap(write.bytes, bytes))
      visit(write.history);
  }
}

}  // namespace rmacheck::replay
