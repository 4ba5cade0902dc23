// The bytes that one instruction has touched, as few runs and strided runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "recorder/process/modules.h"

namespace rmacheck::recorder {

// `size` bytes, and as many again every `stride`, `repeats` times.
struct Span {
  Word begin = 0;
  Word size = 0;
  Word repeats = 0;
  Word stride = 0;

  // The bytes of `count` accesses, each `step` after the one before. It may be negative.
  static Span Of(Word first, Word size, Word step, Word count);

  auto operator<=>(const Span&) const = default;
  [[nodiscard]] Range hull() const { return {begin, begin + repeats * stride + size}; }
};

class Spans {
 public:
  // Returns whether that took a new span.
  bool Add(Range run);
  bool Add(const Span& span);
  // From now until it is compacted, runs within `scope` can be marked, if they are dense enough.
  void ConsiderMarking(Range scope);
  // Adds a run without allocating. False, and it does not, unless runs are being marked there.
  bool Mark(Range run) {
    if (run.begin < first_marked_ || run.end - first_marked_ > marks_.size() * kBits) return false;
    for (Word bit = run.begin - first_marked_, end = run.end - first_marked_; bit < end;) {
      const Word count = std::min(end - bit, kBits - bit % kBits);
      marks_[bit / kBits] |= ~std::uint64_t{0} >> (kBits - count) << bit % kBits;
      bit += count;
    }
    return true;
  }
  // Drops what is there twice, and joins what lies side by side. The bytes stay the same.
  void Compact();
  [[nodiscard]] const std::vector<Span>& all() const { return spans_; }

 private:
  static constexpr Word kBits = 64;

  void TakeMarks(std::vector<Range>& runs);

  std::vector<Span> spans_;
  // A bit for each byte. Scattered accesses would otherwise have to be sorted.
  std::vector<std::uint64_t> marks_;
  Word first_marked_ = 0;
};

}  // namespace rmacheck::recorder
