#include "sim/order/symmetric_hash.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include "tests/checker/dice.h"

namespace rmacheck::sim {
namespace {

// Actor 0 has no equal, 1 to 3 are one class, and 4 and 5 another.
constexpr std::array<std::uint64_t, 6> kColours = {0, 7, 7, 7, 9, 9};

using Names = std::array<Rank, kColours.size()>;
using Fact = std::array<Rank, 4>;  // what, and up to three actors
using Facts = std::vector<Fact>;

std::vector<Names> Renamings() {
  std::vector<Names> all;
  Names names = {0, 1, 2, 3, 4, 5};
  do {
    do {
      all.push_back(names);
    } while (std::next_permutation(names.begin() + 4, names.end()));
  } while (std::next_permutation(names.begin() + 1, names.begin() + 4));
  return all;
}

Facts Renamed(Facts facts, const Names& names) {
  for (Fact& fact : facts) {
    for (Rank& actor : std::span(fact).subspan(1)) actor = actor == kNobody ? actor : names[actor];
  }
  std::ranges::sort(facts);
  return facts;
}

Facts RandomFacts(Dice& dice) {
  Facts facts(dice.Between(1, 6), {0, kNobody, kNobody, kNobody});
  for (Fact& fact : facts) {
    fact[0] = dice.Below(2);
    for (Rank& actor : std::span(fact).subspan(1, dice.Between(1, 3))) actor = dice.Below(6);
  }
  return facts;
}

std::uint64_t DigestOf(const Facts& facts, SymmetricHash& hasher) {
  hasher.Reset(kColours);
  for (const auto& [what, first, second, third] : facts) hasher.Add(what, first, second, third);
  return hasher.Digest();
}

TEST(SymmetricHashTest, DigestsAreEqualExactlyForRenamings) {
  Dice dice(1);
  SymmetricHash hasher;
  std::map<std::uint64_t, Facts> least_by_digest;
  for (int round = 0; round < 20'000; ++round) {
    const Facts facts = RandomFacts(dice);
    const std::uint64_t digest = DigestOf(facts, hasher);
    Facts least = Renamed(facts, Renamings()[0]);
    for (const Names& names : Renamings()) {
      const Facts renamed = Renamed(facts, names);
      ASSERT_EQ(DigestOf(renamed, hasher), digest) << "round " << round;
      least = std::min(least, renamed);
    }
    ASSERT_EQ(least_by_digest.try_emplace(digest, least).first->second, least);
  }
  EXPECT_GT(least_by_digest.size(), 10'000U);
}

TEST(SymmetricHashTest, SwappingTwinsChangesNothing) {
  Dice dice(2);
  SymmetricHash hasher;
  int twins = 0;
  for (int round = 0; round < 5000; ++round) {
    const Facts facts = RandomFacts(dice);
    DigestOf(facts, hasher);
    if (!hasher.AreInterchangeable(1, 2)) continue;
    ++twins;
    ASSERT_EQ(Renamed(facts, {0, 2, 1, 3, 4, 5}), Renamed(facts, {0, 1, 2, 3, 4, 5}));
  }
  EXPECT_GT(twins, 100);
}

TEST(SymmetricHashTest, OnlyTheMarksThatAClockHasObservedCount) {
  const auto digest = [](Rank marked, Tick mark, Rank observer, Tick observed) {
    Clock clock;
    clock.Observe({marked, observed});
    SymmetricHash hasher;
    hasher.Reset(kColours);
    hasher.Mark({marked, mark});
    hasher.AddClock(1, clock, observer);
    return hasher.Digest();
  };
  EXPECT_EQ(digest(1, 5, 2, 6), digest(3, 40, 1, 90));
  EXPECT_NE(digest(1, 5, 2, 6), digest(1, 5, 2, 4));
  EXPECT_NE(digest(1, 5, 2, 6), digest(1, 5, 4, 6));
}

}  // namespace
}  // namespace rmacheck::sim
