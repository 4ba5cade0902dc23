#include "sim/order/protection.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "tests/checker/dice.h"

namespace rmacheck::sim {
namespace {

constexpr int kTargets = 5;

using Locks = std::map<LockName, LockMode>;

struct Protected {
  Access access;
  Holds holds;

  [[nodiscard]] Protection protection() const { return {access, holds.get()}; }

  [[nodiscard]] Locks InForce() const {
    Locks locks;
    if (access.kind.role == Role::kTarget && access.kind.lock != LockMode::kNone)
      locks[{access.kind.object, access.kind.target}] = access.kind.lock;
    for (const Hold* hold = holds.get(); hold != nullptr; hold = hold->next.get()) {
      if (hold->since <= access.start) locks[hold->lock] = std::max(locks[hold->lock], hold->mode);
    }
    return locks;
  }
};

LockMode AnyMode(Dice& dice) { return dice.Percent(80) ? LockMode::kShared : LockMode::kExclusive; }

// It has taken up to four locks more than `holds`.
Protected AnyAccess(Dice& dice, Rank process, Holds holds) {
  Tick now = holds ? holds->since : 0;
  for (int tries = dice.Below(5); tries > 0; --tries) {
    const LockName lock{0, dice.Below(kTargets)};
    const Hold* same = holds.get();
    while (same != nullptr && same->lock != lock) same = same->next.get();
    if (same == nullptr)
      holds = std::make_shared<const Hold>(Hold{lock, AnyMode(dice), ++now, holds});
  }
  return {{.place = {.process = process},
           .kind = {.role = dice.OneOf({Role::kBuffer, Role::kTarget}),
                    .lock = dice.Percent(20) ? LockMode::kNone : AnyMode(dice),
                    .object = 0,
                    .target = dice.Below(kTargets)},
           .start = now - dice.OneOf({0, 0, 1, 2})},
          holds};
}

TEST(Protection, AgreesWithComparingEveryPairOfLocks) {
  int covered = 0;
  int excluded = 0;
  for (int seed = 0; seed < 20'000; ++seed) {
    Dice dice(seed);
    const Protected outer = AnyAccess(dice, 0, nullptr);
    const Protected inner =
        AnyAccess(dice, dice.Below(2), dice.Percent(50) ? outer.holds : nullptr);
    Locks outers = outer.InForce();
    bool covers = true;
    bool excludes = false;
    for (const auto& [lock, mode] : inner.InForce()) {
      covers &= outers[lock] >= mode;
      excludes |= inner.access.place.process != 0 && Excludes(outers[lock], mode);
    }
    ASSERT_EQ(Covers(outer.protection(), inner.protection()), covers) << "seed " << seed;
    ASSERT_EQ(ExcludeEachOther(outer.protection(), inner.protection()), excludes)
        << "seed " << seed;
    covered += covers ? 1 : 0;
    excluded += excludes ? 1 : 0;
  }
  EXPECT_GT(covered, 2000);
  EXPECT_GT(excluded, 1000);
}

}  // namespace
}  // namespace rmacheck::sim
