// The bytes that one instruction has touched, as few runs and strided runs.
#pragma once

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
  // Drops what is there twice, and joins what lies side by side. The bytes stay the same.
  void Compact();
  [[nodiscard]] const std::vector<Span>& all() const { return spans_; }

 private:
  std::vector<Span> spans_;
};

}  // namespace rmacheck::recorder
