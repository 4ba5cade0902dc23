#include "checker/replay/cells.h"

#include "sim/core/hash.h"
#include "sim/rma/reduction.h"

namespace rmacheck::replay {

Cells::Run<Cells::Map::const_iterator> Cells::Overlapping(ByteRange range) const {
  const auto first = FirstEndingAfter(cells_, range.begin);
  auto last = first;
  while (last != cells_.end() && last->first < range.end) ++last;
  return {first, last};
}

Cells::Map::iterator Cells::SplitAt(std::int64_t address) {
  const auto next = cells_.lower_bound(address);
  if (next == cells_.begin() || (next != cells_.end() && next->first == address)) return next;
  auto& [begin, lower] = *std::prev(next);
  if (lower.end <= address) return next;
  Cell upper = lower;
  lower.end = address;
  if (lower.value) {
    upper.value = *lower.value >> (8 * (address - begin));
    lower.value = LowBytes(*lower.value, address - begin);
  }
  return cells_.emplace_hint(next, address, std::move(upper));
}

Cells::Run<Cells::Map::iterator> Cells::Carve(ByteRange range) {
  auto cell = SplitAt(range.begin);
  if (cell != cells_.end() && cell->first == range.begin && cell->second.end == range.end) {
    return {cell, std::next(cell)};
  }
  const auto last = SplitAt(range.end);
  cell = cells_.lower_bound(range.begin);
  for (std::int64_t covered = range.begin; covered < range.end; covered = (cell++)->second.end) {
    const std::int64_t gap_end = cell == last ? range.end : cell->first;
    if (covered < gap_end) cell = cells_.emplace_hint(cell, covered, Cell{.end = gap_end});
  }
  return {cells_.find(range.begin), last};
}

Cells::Run<Cells::Map::iterator> Cells::Merge(ByteRange range) {
  const Run<Map::iterator> run = Carve(range);
  Cell& merged = run.first->second;
  for (auto cell = std::next(run.first); cell != run.last; cell = cells_.erase(cell)) {
    merged.all_updates.Join(cell->second.all_updates);
  }
  merged.end = range.end;
  return run;
}

Value Cells::Load(const ByteSet& bytes) const {
  if (bytes.size() > kMaxValueBytes) return std::nullopt;
  Value value = 0;
  ForEachBlock(bytes, [&](ByteRange block, std::int64_t position) {
    const Value part = LoadBlock(block);
    value = value && part ? Value(*value | *part << (8 * position)) : std::nullopt;
  });
  return value;
}

Value Cells::LoadBlock(ByteRange range) const {
  std::uint64_t value = 0;
  std::int64_t next = range.begin;
  for (const auto& [begin, cell] : Overlapping(range)) {
    if (begin > next || !cell.value) return std::nullopt;
    value |= (*cell.value >> (8 * (next - begin))) << (8 * (next - range.begin));
    next = cell.end;
  }
  if (next < range.end) return std::nullopt;
  return LowBytes(value, range.end - range.begin);
}

void Cells::Forget(const ByteSet& bytes) {
  auto [cell, last] = Overlapping({bytes.begin(), bytes.end()});
  while (cell != last) {
    cell =
        FindOverlap(bytes, {cell->first, cell->second.end}) ? cells_.erase(cell) : std::next(cell);
  }
}

void Cells::ForgetBehind(const std::vector<Tick>& frontier) {
  std::erase_if(cells_, [&](const auto& entry) {
    const Cell& cell = entry.second;
    return cell.all_updates.Behind(frontier) && cell.shared_unlocks.Behind(frontier) &&
           cell.exclusive_unlocks.Behind(frontier);
  });
}

std::uint64_t Cells::Digest() const {
  std::uint64_t digest = 0;
  for (const auto& [begin, cell] : cells_) digest = Hash(digest, begin, cell.writers);
  return digest;
}

}  // namespace rmacheck::replay
