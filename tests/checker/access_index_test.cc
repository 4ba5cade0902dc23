#include "checker/races/access_index.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "tests/checker/dice.h"
#include "traces/basic_type.h"

namespace rmacheck {
namespace {

constexpr Rank kRanks = 2;

// Runs, columns, nested columns and irregular sets, of sizes far apart, on both sides of zero.
ByteSet AnyBytes(Dice& dice, int spread) {
  const std::int64_t begin = dice.Between(-spread, spread);
  ByteSet run(begin, begin + 1 + dice.Below(dice.OneOf({1, 4, 8, 24, 300})));
  const std::int64_t stride = dice.OneOf({24, 32, 64, 100, 128, 1000, -64});
  switch (dice.Below(6)) {
    case 0:
    case 1:
      return run.Repeated(dice.Between(2, 12), stride);
    case 2:
      return run.Repeated(dice.Between(2, 3), stride).Repeated(2, stride * dice.Between(3, 5));
    case 3:
      return ByteSet::Concatenate(
          std::vector{run, run.Shifted(dice.Between(1, 500)), run.Shifted(-dice.Between(1, 90))});
    default:
      return run;
  }
}

bool ShareAByte(const ByteSet& a, const ByteSet& b) {
  if (a.end() <= b.begin() || b.end() <= a.begin()) return false;
  const std::vector<ByteRange> others = b.Blocks(100).value_or(std::vector<ByteRange>());
  return std::ranges::any_of(a.Blocks(100).value_or(std::vector<ByteRange>()), [&](ByteRange x) {
    return std::ranges::any_of(others,
                               [&](ByteRange y) { return x.begin < y.end && y.begin < x.end; });
  });
}

sim::Access Numbered(std::int64_t serial, ByteSet bytes, sim::Space space, bool writes) {
  return {.place = {.serial = serial},
          .bytes = std::move(bytes),
          .space = space,
          .kind = {.writes = writes}};
}

void Add(AccessIndex& index, const sim::Access& access) {
  bool added = false;
  index.FindOrAdd(
      access, [](const PastAccess&) { return false; }, added);
  ASSERT_TRUE(added);
}

std::multiset<std::int64_t> Near(AccessIndex& index, const sim::Access& access) {
  std::multiset<std::int64_t> serials;
  index.ForEachNear(access,
                    [&](const PastAccess& past) { serials.insert(past.access.place.serial); });
  return serials;
}

TEST(AccessIndex, FindsOnceWhateverANaiveSearchFinds) {
  std::int64_t overlaps = 0;
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const int spread = dice.OneOf({200, 3000, 50'000});
    AccessIndex index(kRanks);
    std::map<std::int64_t, sim::Access> all;
    for (std::int64_t serial = 0; serial < 1000; ++serial) {
      const sim::Access access =
          Numbered(serial, AnyBytes(dice, spread), dice.OneOf({0, 0, 1, 7}), dice.Percent(60));
      std::multiset<std::int64_t> near = Near(index, access);
      for (const auto& [number, other] : all) {
        const bool eligible =
            other.space == access.space && (other.kind.writes || access.kind.writes);
        const bool overlap = eligible && ShareAByte(other.bytes, access.bytes);
        const std::size_t visits = near.erase(number);
        ASSERT_TRUE(visits >= (overlap ? 1U : 0U) && visits <= (eligible ? 1U : 0U))
            << "seed " << seed << ": " << serial << " met " << number << " " << visits << " times";
        overlaps += overlap ? 1 : 0;
      }
      ASSERT_TRUE(near.empty()) << "seed " << seed << ": an erased access was found";
      Add(index, access);
      all.emplace(serial, access);
      if (dice.Below(300) != 0) continue;
      const int modulus = dice.Between(1, 4);
      index.EraseIf(
          [&](const PastAccess& past) { return past.access.place.serial % modulus == 0; });
      std::erase_if(all, [&](const auto& entry) { return entry.first % modulus == 0; });
      ASSERT_EQ(index.size(), all.size());
    }
  }
  EXPECT_GT(overlaps, 100'000);
}

sim::Access Atomic(std::int64_t serial, ByteSet bytes, const char* type, Reduction reduction) {
  sim::Access access = Numbered(serial, std::move(bytes), 0, reduction != Reduction::kNoOp);
  access.place.rank = access.place.process = static_cast<Rank>(serial);
  access.kind.role = sim::Role::kTarget;
  access.kind.reduction = reduction;
  access.kind.basic_type = static_cast<std::uint16_t>(FindBasicType(type).value_or(0));
  access.kind.traits = sim::trait::kAtomic;
  access.kind.object = 1;
  return access;
}

sim::Access AnyAtomic(Dice& dice, std::int64_t serial) {
  const std::int64_t begin = 8 * dice.Below(3) + dice.OneOf({0, 0, 0, 4, 1});
  const ByteSet run(begin, begin + dice.OneOf({8, 8, 16}));
  sim::Access access =
      Atomic(serial, dice.Percent(10) ? run.Repeated(2, dice.OneOf({20, 24})) : run,
             dice.OneOf({"long", "long", "int"}),
             dice.OneOf({Reduction::kSum, Reduction::kSum, Reduction::kNoOp, Reduction::kNone}));
  if (dice.Percent(5)) access.kind.object = 2;
  if (dice.Percent(10)) access.kind.traits |= sim::trait::kSameOpOnly;
  if (dice.Percent(10)) access.kind.traits = 0;
  return access;
}

TEST(AccessIndex, PassesOverNoAtomicThatConflicts) {
  int conflicts = 0;
  int passed_over = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    AccessIndex index(kRanks);
    std::vector<sim::Access> all;
    for (std::int64_t serial = 0; serial < 40; ++serial) {
      const sim::Access access = AnyAtomic(dice, serial);
      const std::multiset<std::int64_t> near = Near(index, access);
      for (const sim::Access& other : all) {
        const bool met = near.contains(other.place.serial);
        const bool conflict = sim::FindConflict(other, access).has_value();
        ASSERT_TRUE(met || !conflict) << "seed " << seed << ": " << other.place.serial;
        conflicts += conflict ? 1 : 0;
        passed_over += !met && other.kind.writes && other.bytes == access.bytes ? 1 : 0;
      }
      Add(index, access);
      all.push_back(access);
    }
  }
  EXPECT_GT(conflicts, 10'000);
  EXPECT_GT(passed_over, 1000);
}

TEST(AccessIndex, ThoseWhoAddToACounterOrReadItDoNotMeet) {
  AccessIndex index(kRanks);
  for (int serial = 0; serial < 100; ++serial)
    Add(index, Atomic(serial, {8, 16}, "long", Reduction::kSum));
  EXPECT_EQ(Near(index, Atomic(100, {8, 16}, "long", Reduction::kSum)).size(), 0U);
  EXPECT_EQ(Near(index, Atomic(100, {8, 16}, "long", Reduction::kNoOp)).size(), 0U);
  EXPECT_EQ(Near(index, Atomic(100, {8, 16}, "long", Reduction::kMax)).size(), 100U);
}

sim::Access Locked(std::int64_t serial, sim::LockMode lock, sim::ContextId window = 1) {
  sim::Access access = Numbered(serial, {0, 8}, 0, true);
  access.kind.role = sim::Role::kTarget;
  access.kind.object = window;
  access.kind.lock = lock;
  return access;
}

// What an access meets, of one that has ended under an exclusive lock and one that is still open.
std::multiset<std::int64_t> NearTwoLocked(const sim::Access& access, bool has_threads) {
  AccessIndex index(kRanks, has_threads);
  for (const std::int64_t serial : {1, 2}) {
    bool added = false;
    const AccessIndex::Id id = index.FindOrAdd(
        Locked(serial, sim::LockMode::kExclusive), [](const PastAccess&) { return false; }, added);
    if (serial == 1) index[id].end = {0, 1};
  }
  return Near(index, access);
}

TEST(AccessIndex, PassesOverWhatHasEndedUnderALockThatExcludes) {
  const std::multiset<std::int64_t> open = {2};
  const std::multiset<std::int64_t> both = {1, 2};
  EXPECT_EQ(NearTwoLocked(Locked(3, sim::LockMode::kShared), false), open);
  EXPECT_EQ(NearTwoLocked(Locked(3, sim::LockMode::kShared), true), both);
  EXPECT_EQ(NearTwoLocked(Locked(3, sim::LockMode::kNone), false), both);
  EXPECT_EQ(NearTwoLocked(Locked(3, sim::LockMode::kShared, 2), false), both);
}

TEST(AccessIndex, KeepsColumnsApart) {
  constexpr std::int64_t kColumns = 4096;
  const auto column = [](std::int64_t number) {
    return Numbered(number, ByteSet(8 * number, 8 * number + 8).Repeated(1000, 8 * kColumns), 0,
                    true);
  };
  AccessIndex index(kRanks);
  for (std::int64_t number = 0; number < kColumns; ++number) Add(index, column(number));
  const std::multiset<std::int64_t> near = Near(index, column(1000));
  EXPECT_TRUE(near.contains(1000));
  EXPECT_LE(near.size(), 4U);
}

TEST(AccessIndex, ATwinTakesNoRoom) {
  AccessIndex index(kRanks);
  Add(index, Numbered(1, {0, 8}, 0, true));
  const auto any = [](const PastAccess&) { return true; };
  bool added = false;
  const AccessIndex::Id duplicate = index.FindOrAdd(Numbered(2, {0, 8}, 0, true), any, added);
  EXPECT_FALSE(added);
  EXPECT_EQ(index[duplicate].access.place.serial, 1);
  index.FindOrAdd(Numbered(3, {1, 8}, 0, true), any, added);
  EXPECT_TRUE(added);
  EXPECT_EQ(index.size(), 2U);
}

TEST(AccessIndex, EachOfACrowdFindsItsTwin) {
  constexpr Rank kCrowd = 1000;
  AccessIndex index(kCrowd);
  const auto visit_all = [&] {
    for (Rank rank = 0; rank < kCrowd; ++rank) {
      sim::Access access = Numbered(rank, {0, 8}, 0, false);
      access.place.rank = rank;
      bool added = false;
      const auto own = [&](const PastAccess& past) { return past.access.place.rank == rank; };
      ASSERT_EQ(index[index.FindOrAdd(access, own, added)].access.place.rank, rank);
    }
  };
  visit_all();
  visit_all();
  const std::size_t size = index.size();
  EXPECT_LT(size, kCrowd * 11 / 10);
  visit_all();
  EXPECT_EQ(index.size(), size);
  index.EraseIf([](const PastAccess& past) { return past.access.place.rank % 2 == 0; });
  visit_all();
  EXPECT_LE(index.size(), size);
}

}  // namespace
}  // namespace rmacheck
