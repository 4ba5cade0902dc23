// The checker against a brute-force enumerator of schedules, on seeded random traces.
#include <gtest/gtest.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <iostream>
#include <tuple>

#include "tests/checker/comparison.h"

namespace rmacheck::oracle {
namespace {

constexpr int kSeeds = 10'000;

void ExpectNone(const std::vector<Comparison>& comparisons, std::string Comparison::*kind) {
  const auto disagrees = [&](const Comparison& comparison) { return !(comparison.*kind).empty(); };
  const auto first = std::ranges::find_if(comparisons, disagrees);
  EXPECT_EQ(std::ranges::count_if(comparisons, disagrees), 0)
      << "the first is seed " << first - comparisons.begin() << ":\n"
      << (*first).*kind;
}

// The second parameter says whether calls overlap in time.
class Oracle : public testing::TestWithParam<std::tuple<Operands, bool>> {};

TEST_P(Oracle, TracesGetTheEnumeratorsVerdict) {
  const Operands operands = std::get<0>(GetParam());
  const bool timed = std::get<1>(GetParam());
  std::vector<Comparison> comparisons(kSeeds);
  tbb::parallel_for(0, kSeeds,
                    [&](int seed) { comparisons[seed] = Compare(seed, operands, timed); });
  ExpectNone(comparisons, &Comparison::missed);
  ExpectNone(comparisons, &Comparison::unsound);
  int clean = 0;
  int predicted = 0;
  int deadlocks = 0;
  for (const Comparison& comparison : comparisons) {
    clean += comparison.faults.any() ? 0 : 1;
    predicted += comparison.only_predicted ? 1 : 0;
    deadlocks += comparison.faults.deadlock ? 1 : 0;
  }
  std::cout << clean << " are clean and " << predicted << " have only predicted findings; "
            << deadlocks << " deadlock without a race\n";
  EXPECT_GE(clean, kSeeds / 5);
  EXPECT_GE(predicted, kSeeds / 5);
}

INSTANTIATE_TEST_SUITE_P(AllModes, Oracle,
                         testing::Combine(testing::Values(Operands::kDistinct, Operands::kRepeated),
                                          testing::Bool()));

}  // namespace
}  // namespace rmacheck::oracle
