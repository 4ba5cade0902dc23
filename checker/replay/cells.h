// What is known of the bytes that one-sided operations wrote: small values, and who wrote them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/core/access.h"
#include "sim/core/step.h"

namespace rmacheck::replay {

using namespace sim;  // A replay speaks of little else.

// A run of bytes with one history.
struct Cell {
  std::int64_t end = 0;
  Value value;
  std::uint64_t writers = 0;     // a hash of the operations that the value comes from
  std::int64_t touched = 0;      // State::calls when it was last read or written
  std::int64_t overwritten = 0;  // likewise when it last got a value that owes nothing to the old
  Clock updates;                 // the issues of the atomic updates that the value comes from
  Clock all_updates;             // those that were overwritten, or changed nothing, too
  Clock shared_unlocks;          // of the epochs that the value comes from
  Clock exclusive_unlocks;
  // If the latest change was made as an unlock was entered: that, and the time of its return.
  Stamp unlock;
  std::int64_t unlock_returned = 0;
  Stamp overtaken;       // such an unlock that had not returned when the next change was issued
  bool stored = false;   // a store has been seen to change it
  bool fetched = false;  // since it was overwritten
  bool set_by_owner = false;  // the latest operation to change it was its own rank's
  bool landed_early = false;  // a write did, and no fetch has confirmed the value since
  bool out_of_order = false;  // a fetch has shown that its updates landed in another order
};

// A layout with more blocks than this has no cells of its own.
inline constexpr std::size_t kMostBlocks = 64;

// Calls visit(block, position of its first byte). False, and it does not, if there are too many.
template <typename Visit>
bool ForEachBlock(const ByteSet& bytes, const Visit& visit) {
  if (bytes.contiguous()) {
    visit(ByteRange{bytes.begin(), bytes.end()}, 0);
    return true;
  }
  const auto blocks = bytes.Blocks(kMostBlocks);
  if (!blocks) return false;
  std::int64_t position = 0;
  for (const ByteRange& block : *blocks) {
    visit(block, position);
    position += block.end - block.begin;
  }
  return true;
}

class Cells {
 public:
  using Map = std::map<std::int64_t, Cell>;

  // The cells that overlap a range, as a pair of iterators that a for loop takes.
  template <typename Iterator>
  struct Run {
    Iterator first;
    Iterator last;
    [[nodiscard]] Iterator begin() const { return first; }
    [[nodiscard]] Iterator end() const { return last; }
  };

  [[nodiscard]] Run<Map::const_iterator> Overlapping(ByteRange range) const;
  // Splits and adds cells so that some cover exactly `range`.
  Run<Map::iterator> Carve(ByteRange range);
  // The same with a single cell, for bytes that are about to be overwritten.
  Run<Map::iterator> Merge(ByteRange range);

  // Calls visit(begin, cell) for those that share a byte with `bytes`.
  template <typename Visit>
  void ForEachIn(const ByteSet& bytes, const Visit& visit) {
    const auto within = [&](ByteRange range, bool exact) {
      auto cell = FirstEndingAfter(cells_, range.begin);
      for (; cell != cells_.end() && cell->first < range.end; ++cell) {
        if (exact || FindOverlap(bytes, {cell->first, cell->second.end}))
          visit(cell->first, cell->second);
      }
    };
    if (!ForEachBlock(bytes, [&](ByteRange block, std::int64_t) { within(block, true); }))
      within({bytes.begin(), bytes.end()}, false);
  }

  [[nodiscard]] Value Load(const ByteSet& bytes) const;

  void Forget(const ByteSet& bytes);
  // Drops the cells that can no longer teach any rank anything.
  void ForgetBehind(const std::vector<Tick>& frontier);

  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] std::uint64_t Digest() const;

 private:
  [[nodiscard]] Value LoadBlock(ByteRange range) const;
  Map::iterator SplitAt(std::int64_t address);

  Map cells_;
};

}  // namespace rmacheck::replay
