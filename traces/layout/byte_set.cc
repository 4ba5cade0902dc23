#include "traces/layout/byte_set.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "traces/layout/arithmetic.h"
#include "traces/layout/layout.h"

namespace rmacheck {
namespace {

// Short sequences are spliced into each other, so that a struct built member by member stays flat.
constexpr std::size_t kMaxSplicedParts = 64;

// Compares the shapes of sets, wherever they lie. Each pair of shared layouts is visited once.
class ShapeComparison {
 public:
  bool Same(const ByteSet& a, const ByteSet& b) {
    if (a.end() - a.begin() != b.end() - b.begin() || a.size() != b.size()) return false;
    if (Layout::Of(a) == Layout::Of(b)) return true;
    if (const auto* x = Layout::RepetitionOf(a), *y = Layout::RepetitionOf(b); x && y) {
      return x->count == y->count && x->stride == y->stride && Same(x->first, y->first);
    }
    const Sequence* x = Layout::SequenceOf(a);
    const Sequence* y = Layout::SequenceOf(b);
    if (x == nullptr || y == nullptr) return false;
    // A difference ends the whole comparison, so a pair that was seen before is equal.
    if (!seen_.emplace(x, y).second) return true;
    return std::equal(x->parts().begin(), x->parts().end(), y->parts().begin(), y->parts().end(),
                      [this](const ByteSet& p, const ByteSet& q) {
                        return p.begin() == q.begin() && Same(p, q);
                      });
  }

 private:
  std::set<std::pair<const Sequence*, const Sequence*>> seen_;
};

void AppendPart(std::vector<ByteSet>& parts, ByteSet part) {
  if (part.empty()) return;
  if (!parts.empty() && parts.back().contiguous() && part.contiguous() &&
      parts.back().end() == part.begin()) {
    Narrow(Wide{part.end()} - parts.back().begin());
    parts.back() = ByteSet(parts.back().begin(), part.end());
  } else {
    parts.push_back(std::move(part));
  }
}

// The distance between the parts, if they are evenly spaced copies of the first.
std::optional<std::int64_t> CommonStride(const std::vector<ByteSet>& parts) {
  const Wide stride = Wide{parts[1].begin()} - parts[0].begin();
  ShapeComparison shapes;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].begin() != parts[i - 1].begin() + stride || !shapes.Same(parts[0], parts[i])) {
      return std::nullopt;
    }
  }
  return Narrow(stride);
}

std::vector<ByteSet> Spliced(const std::vector<ByteSet>& parts) {
  std::vector<ByteSet> spliced;
  for (const ByteSet& part : parts) {
    const Sequence* inner = Layout::SequenceOf(part);
    if (inner != nullptr && spliced.size() + inner->parts().size() <= kMaxSplicedParts) {
      for (const ByteSet& piece : inner->parts()) AppendPart(spliced, piece.Shifted(part.begin()));
    } else {
      AppendPart(spliced, part);
    }
  }
  return spliced;
}

// In these two, the positions from `first` up to `last` exist and are at least one.
ByteSet SliceOf(const Repetition& repetition, std::int64_t first, std::int64_t last) {
  const std::int64_t size = repetition.first.size();
  const auto copy = [&](std::int64_t index) {
    return repetition.first.Shifted(index * repetition.stride);
  };
  if (first / size == (last - 1) / size)
    return copy(first / size).Slice(first % size, last - first);
  const std::int64_t first_whole = Narrow(CeilingQuotient(first, size));
  const std::int64_t last_whole = last / size;
  const ByteSet parts[] = {
      first % size == 0 ? ByteSet() : copy(first / size).Slice(first % size, size),
      copy(first_whole).Repeated(last_whole - first_whole, repetition.stride),
      last % size == 0 ? ByteSet() : copy(last_whole).Slice(0, last % size),
  };
  return ByteSet::Concatenate(parts);
}

ByteSet SliceOf(const Sequence& sequence, std::int64_t first, std::int64_t last) {
  std::vector<ByteSet> parts;
  for (std::size_t index = sequence.IndexAtPosition(first); first < last; ++index) {
    parts.push_back(
        sequence.parts()[index].Slice(first - sequence.PositionOfPart(index), last - first));
    first += parts.back().size();
  }
  return ByteSet::Concatenate(parts);
}

// Where its last run begins, if the set ascends.
std::optional<std::int64_t> LastRunIfAscending(const ByteSet& set) {
  std::int64_t last = 0;
  if (const Repetition* repetition = Layout::RepetitionOf(set)) {
    const std::optional<std::int64_t> in_first = LastRunIfAscending(repetition->first);
    if (!in_first || *in_first - repetition->first.begin() > repetition->stride)
      return std::nullopt;
    last = *in_first + (repetition->count - 1) * repetition->stride;
  } else if (const Sequence* sequence = Layout::SequenceOf(set)) {
    for (const ByteSet& part : sequence->parts()) {
      const std::optional<std::int64_t> in_part = LastRunIfAscending(part);
      if (!in_part || part.begin() < last) return std::nullopt;
      last = *in_part;
    }
  }
  return set.begin() + last;
}

// False as soon as there are more than `limit`.
bool AppendBlocks(const ByteSet& set, std::int64_t origin, std::size_t limit,
                  std::vector<ByteRange>& blocks) {
  const std::int64_t begin = origin + set.begin();
  if (const Repetition* repetition = Layout::RepetitionOf(set)) {
    if (std::cmp_greater(repetition->count, limit)) return false;
    for (std::int64_t i = 0; i < repetition->count; ++i) {
      if (!AppendBlocks(repetition->first.Shifted(i * repetition->stride), begin, limit, blocks)) {
        return false;
      }
    }
  } else if (const Sequence* sequence = Layout::SequenceOf(set)) {
    for (const ByteSet& part : sequence->parts()) {
      if (!AppendBlocks(part, begin, limit, blocks)) return false;
    }
  } else if (!blocks.empty() && blocks.back().end == begin) {
    blocks.back().end = origin + set.end();
  } else {
    blocks.push_back({begin, origin + set.end()});
  }
  return blocks.size() <= limit;
}

void VisitRuns(const ByteSet& set, std::int64_t origin,
               const std::function<void(ByteRange)>& visit) {
  const std::int64_t begin = origin + set.begin();
  if (const Repetition* repetition = Layout::RepetitionOf(set)) {
    for (std::int64_t i = 0; i < repetition->count; ++i) {
      VisitRuns(repetition->first, begin + i * repetition->stride, visit);
    }
  } else if (const Sequence* sequence = Layout::SequenceOf(set)) {
    for (const ByteSet& part : sequence->parts()) VisitRuns(part, begin, visit);
  } else {
    visit({begin, origin + set.end()});
  }
}

std::optional<std::int64_t> FindPosition(const ByteSet& set, std::int64_t address);

std::optional<std::int64_t> FindPosition(const Repetition& repetition, std::int64_t address) {
  const auto& [first, count, stride] = repetition;
  // The copies whose bounds hold the address.
  std::int64_t low = 0;
  std::int64_t high = 0;
  if (stride != 0) {
    const Wide step = stride > 0 ? stride : -stride;
    const Wide farthest = stride > 0 ? address - first.begin() : first.end() - 1 - address;
    const Wide nearest = farthest - (first.end() - first.begin() - 1);
    low = Narrow(std::max<Wide>(0, CeilingQuotient(nearest, step)));
    high = Narrow(std::min<Wide>(count - 1, FloorQuotient(farthest, step)));
  }
  if (low > high) return std::nullopt;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (FindOverlap(first.Repeated(middle + 1, stride), ByteSet(address, address + 1))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  const std::optional<std::int64_t> within = FindPosition(first.Shifted(low * stride), address);
  if (!within) return std::nullopt;
  return low * first.size() + *within;
}

std::optional<std::int64_t> FindPosition(const Sequence& sequence, Sequence::Node node,
                                         std::int64_t address) {
  const ByteRange bounds = sequence.Bounds(node);
  if (address < bounds.begin || address >= bounds.end) return std::nullopt;
  if (node.size() == 1) {
    const auto within = FindPosition(sequence.PartByAddress(node.first), address);
    if (!within) return std::nullopt;
    return sequence.PositionOfPart(sequence.IndexByAddress(node.first)) + *within;
  }
  const auto lower = FindPosition(sequence, node.lower(), address);
  const auto upper = FindPosition(sequence, node.upper(), address);
  if (lower && upper) return std::min(*lower, *upper);
  return lower ? lower : upper;
}

std::optional<std::int64_t> FindPosition(const ByteSet& set, std::int64_t address) {
  if (address < set.begin() || address >= set.end()) return std::nullopt;
  const std::int64_t offset = address - set.begin();
  if (const auto* repetition = Layout::RepetitionOf(set)) return FindPosition(*repetition, offset);
  if (const auto* parts = Layout::SequenceOf(set))
    return FindPosition(*parts, parts->root(), offset);
  return offset;
}

}  // namespace

ByteSet ByteSet::Concatenate(std::span<const ByteSet> parts) {
  std::vector<ByteSet> merged;
  for (const ByteSet& part : parts) AppendPart(merged, part);
  if (merged.empty()) return {};
  if (merged.size() == 1) return merged.front();
  if (const std::optional<std::int64_t> stride = CommonStride(merged)) {
    return merged.front().Repeated(std::ssize(merged), *stride);
  }
  return Layout::Join(merged.size() < kMaxSplicedParts ? Spliced(merged) : std::move(merged));
}

ByteSet ByteSet::Repeated(std::int64_t count, std::int64_t stride) const {
  if (count <= 0 || empty()) return {};
  if (count == 1) return *this;
  if (contiguous() && stride == size())
    return {begin_, CheckedSum(begin_, CheckedProduct(count, stride))};
  const Repetition* inner = Layout::RepetitionOf(*this);
  if (inner != nullptr && Wide{inner->count} * inner->stride == stride) {
    return Layout::Repeat(inner->first.Shifted(begin_), CheckedProduct(inner->count, count),
                          inner->stride);
  }
  return Layout::Repeat(*this, count, stride);
}

ByteSet ByteSet::Shifted(std::int64_t distance) const {
  ByteSet shifted(CheckedSum(begin_, distance), CheckedSum(end_, distance));
  shifted.layout_ = layout_;
  return shifted;
}

bool ByteSet::Ascends() const { return LastRunIfAscending(*this).has_value(); }

ByteSet ByteSet::Slice(std::int64_t first, std::int64_t length) const {
  const std::int64_t last = Narrow(std::clamp<Wide>(Wide{first} + length, 0, size()));
  first = std::max<std::int64_t>(first, 0);
  if (first >= last) return {};
  if (last - first == size()) return *this;
  if (const Repetition* repetition = Layout::RepetitionOf(*this)) {
    return SliceOf(*repetition, first, last).Shifted(begin_);
  }
  if (const Sequence* sequence = Layout::SequenceOf(*this)) {
    return SliceOf(*sequence, first, last).Shifted(begin_);
  }
  return {begin_ + first, begin_ + last};
}

std::optional<std::vector<ByteRange>> ByteSet::Blocks(std::size_t limit) const {
  std::vector<ByteRange> blocks;
  if (!empty() && !AppendBlocks(*this, 0, limit, blocks)) return std::nullopt;
  return blocks;
}

void ByteSet::ForEachRun(const std::function<void(ByteRange)>& visit) const {
  if (!empty()) VisitRuns(*this, 0, visit);
}

std::int64_t ByteSet::PositionOf(std::int64_t address) const {
  const std::optional<std::int64_t> position = FindPosition(*this, address);
  if (!position) throw std::out_of_range("the set does not hold the byte");
  return *position;
}

std::optional<Comb> ByteSet::AsComb() const { return layout_ ? layout_->comb : std::nullopt; }

std::int64_t ByteSet::LayoutSize() const { return layout_->size; }

bool ByteSet::SameLayout(const ByteSet& other) const {
  return ShapeComparison().Same(*this, other);
}

}  // namespace rmacheck
