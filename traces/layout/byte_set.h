// Sets of bytes, kept symbolic: a vector of a billion blocks costs what one of two does.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace rmacheck {

struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool Overlaps(ByteRange other) const {
    return begin < other.end && other.begin < end;
  }
  auto operator<=>(const ByteRange&) const = default;
};

// In a map from the beginnings of disjoint ranges to values that have their `end`.
auto FirstEndingAfter(auto& ranges, std::int64_t address) {
  const auto next = ranges.upper_bound(address);
  return next != ranges.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

// Every byte of a set lies within `width` bytes from `begin() + k * stride`, for some k.
struct Comb {
  std::int64_t stride = 0;
  std::int64_t width = 0;
};

// Bounds every recursion over a layout or a signature.
inline constexpr int kMaxNesting = 256;

struct Layout;

// The bytes that a buffer selects, in the order of its type map. Operations that would overflow
// 64 bits, or nest deeper than kMaxNesting, throw std::overflow_error.
class ByteSet {
 public:
  ByteSet() = default;
  // A contiguous set; it allocates nothing.
  ByteSet(std::int64_t begin, std::int64_t end) : begin_(begin), end_(end) {}

  static ByteSet Concatenate(std::span<const ByteSet> parts);
  [[nodiscard]] ByteSet Repeated(std::int64_t count, std::int64_t stride) const;
  [[nodiscard]] ByteSet Shifted(std::int64_t distance) const;
  // Shifts it to begin there, without a check for overflow.
  void MoveTo(std::int64_t begin) {
    end_ += begin - begin_;
    begin_ = begin;
  }
  // The `length` bytes from position `first` in type-map order, or as many as there are.
  [[nodiscard]] ByteSet Slice(std::int64_t first, std::int64_t length) const;

  // The lowest byte, and one past the highest.
  [[nodiscard]] std::int64_t begin() const { return begin_; }
  [[nodiscard]] std::int64_t end() const { return end_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] bool contiguous() const { return layout_ == nullptr; }
  // A byte that is selected twice counts twice.
  [[nodiscard]] std::int64_t size() const { return layout_ ? LayoutSize() : end_ - begin_; }

  // The runs of bytes in type-map order, or nothing if there are more than `limit`.
  [[nodiscard]] std::optional<std::vector<ByteRange>> Blocks(std::size_t limit) const;
  // Runs that follow each other may be visited apart.
  void ForEachRun(const std::function<void(ByteRange)>& visit) const;
  // The first position in type-map order of a byte of the set. Throws std::out_of_range for others.
  [[nodiscard]] std::int64_t PositionOf(std::int64_t address) const;
  // Nothing unless the set is strided, with width < stride.
  [[nodiscard]] std::optional<Comb> AsComb() const;
  [[nodiscard]] bool OverlapsItself() const;
  // Whether no run of bytes begins below the one before it in type-map order.
  [[nodiscard]] bool Ascends() const;

  // True for sets that were built alike; equal sets that were built differently may compare
  // unequal.
  bool operator==(const ByteSet& other) const {
    return begin_ == other.begin_ && end_ == other.end_ &&
           (layout_ == other.layout_ || SameLayout(other));
  }

  // A run of bytes that both sets hold, or nothing if they share none.
  friend std::optional<ByteRange> FindOverlap(const ByteSet& a, const ByteSet& b);

 private:
  friend struct Layout;

  [[nodiscard]] std::int64_t LayoutSize() const;
  [[nodiscard]] bool SameLayout(const ByteSet& other) const;

  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::shared_ptr<const Layout> layout_;  // relative to begin_
};

std::optional<ByteRange> FindOverlap(const ByteSet& a, const ByteSet& b);

}  // namespace rmacheck
