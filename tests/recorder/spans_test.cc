#include "recorder/accesses/spans.h"

#include <gtest/gtest.h>

#include "tests/checker/dice.h"

namespace rmacheck::recorder {
namespace {

TEST(Spans, HoldJustTheBytesThatWereAddedOrMarked) {
  int marked = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    const Word first = 1000 + dice.Below(64);
    const Range scope{first, first + dice.OneOf({200, 4096, 30'000})};
    std::vector<bool> touched(scope.end + 1000), held(touched.size());
    Spans spans;
    for (int left = dice.Between(1, 600); left > 0; --left) {
      const Word begin = scope.begin - 100 + dice.Below(static_cast<int>(scope.size()) + 200);
      const Range run{begin, begin + dice.OneOf({1, 4, 8, 8, 64, 200})};
      for (Word byte = run.begin; byte < run.end; ++byte) touched[byte] = true;
      if (spans.Mark(run)) {
        ++marked;
      } else {
        spans.Add(run);
        spans.ConsiderMarking(scope);
      }
      if (dice.Below(500) == 0) spans.Compact();
    }
    spans.Compact();
    for (const Span& span : spans.all()) {
      for (Word repeat = 0; repeat <= span.repeats; ++repeat) {
        for (Word byte = 0; byte < span.size; ++byte)
          held.at(span.begin + repeat * span.stride + byte) = true;
      }
    }
    ASSERT_EQ(held, touched) << "seed " << seed;
  }
  EXPECT_GT(marked, 10'000);
}

}  // namespace
}  // namespace rmacheck::recorder
