#include "recorder/process/biased_lock.h"

#include <gtest/gtest.h>

#include <mutex>
#include <thread>

namespace rmacheck::recorder {

__thread ThreadState this_thread;

namespace {

TEST(BiasedLock, IsNotTakenTwiceByOneThreadOrByTwo) {
  BiasedLock lock;
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(lock.try_lock());
    EXPECT_FALSE(lock.try_lock());
    std::thread([&] { EXPECT_FALSE(lock.try_lock()); }).join();
    lock.unlock();
    std::thread([&] { const std::lock_guard guard(lock); }).join();
  }
}

TEST(BiasedLock, LosesNoUpdateWhileItsFavourEnds) {
  constexpr int kUpdates = 20'000;
  for (int round = 0; round < 100; ++round) {
    BiasedLock lock;
    int total = 0;
    const auto update = [&](int times) {
      for (; times > 0; --times) {
        const std::lock_guard guard(lock);
        ++total;
      }
    };
    std::thread other(update, kUpdates / 10);
    update(kUpdates);
    other.join();
    ASSERT_EQ(total, kUpdates + kUpdates / 10);
  }
}

}  // namespace
}  // namespace rmacheck::recorder
