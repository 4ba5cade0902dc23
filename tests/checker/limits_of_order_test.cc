// Traces that pass the sizes at which the checker changes how it keeps order.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/checker/findings.h"

namespace rmacheck {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Rank 0 puts a payload and then makes `writes` under a lock. Rank 1 makes `read` under one, and
// then gets the payload.
std::string HandOver(const std::string& writes, const std::string& read, const char* mode) {
  return fmt::format(R"(rmacheck-trace 1
ranks 3
*: win_allocate new=table size=800000 unit=8
*: win_allocate new=data size=8
0: type_vector new=even count=100 stride=2 old=long
0: type_commit type=even
*: win_lock_all win=data
0: put win=data target=2 at=a.c:1
0: win_flush win=data target=2
0: win_lock win=table target=2 {2}
{0}0: win_unlock win=table target=2
1: win_lock win=table target=2 {2}
1: {1}
1: win_unlock win=table target=2
1: get win=data target=2 at=a.c:2
*: win_unlock_all win=data
)",
                     writes, read, mode);
}

std::string GetWord(int word) {
  return fmt::format("get win=table target=2 disp={} type=long", word);
}

std::string Strided(const char* call, int first) {
  return fmt::format(
      "0: {} win=table target=2 disp={} count=100 type=long target_count=1 "
      "target_type=even\n",
      call, first);
}

TEST(Holes, OfAPutCarryNoOrder) {
  EXPECT_THAT(ErrorsOf(HandOver(Strided("put", 0), GetWord(3), "exclusive")),
              ElementsAre("predicted rma-race 1 2"));
  EXPECT_THAT(ErrorsOf(HandOver(Strided("put", 0), GetWord(4), "exclusive")), IsEmpty());
}

TEST(Holes, OfAnAccumulateCarryNoOrder) {
  const auto errors = [](int word) {
    return ErrorsOf(HandOver(
        Strided("accumulate op=sum", 0),
        fmt::format("fetch_and_op win=table target=2 disp={} op=no_op type=long", word), ""));
  };
  EXPECT_THAT(errors(3), ElementsAre("observed rma-race 1 2"));
  EXPECT_THAT(errors(4), IsEmpty());
}

TEST(Holes, BetweenManyPutsCarryNoOrder) {
  std::string puts;
  for (int word = 0; word < 10'000; word += 2)
    puts += fmt::format("0: put win=table target=2 disp={} type=long at=a.c:3\n", word);
  EXPECT_THAT(ErrorsOf(HandOver(puts, GetWord(3), "exclusive")),
              ElementsAre("predicted rma-race 1 2"));
  EXPECT_THAT(ErrorsOf(HandOver(puts, GetWord(4), "exclusive")), IsEmpty());
}

TEST(Holes, OfAWriteThatIsForgottenLeaveADoubt) {
  std::string puts;
  for (int part = 0; part < 40; ++part) puts += Strided("put", 200 * part);
  EXPECT_THAT(ErrorsOf(HandOver(puts, GetWord(3), "exclusive")), ElementsAre("inconclusive"));
}

// Ranks 1 and 2 count in turns, and flush at the end. Rank 0 never touches their counter.
TEST(Batches, OfAtomicsDoNotOrderTheirTarget) {
  for (const int batch : {10, 100, 3000}) {
    std::string text = R"(rmacheck-trace 1
ranks 3
*: win_allocate new=w size=16 unit=4
*: win_lock_all win=w
0: put win=w target=0 disp=1 type=int at=a.c:1
0: win_flush win=w target=0
)";
    for (int count = 0; count < 2 * batch; ++count) {
      text += fmt::format("{}: fetch_and_op win=w target=0 op=sum type=int value=1 fetched={}\n",
                          1 + count % 2, count);
    }
    text += "1,2: win_flush win=w target=0\n1: get win=w target=0 disp=1 type=int at=a.c:2\n";
    EXPECT_THAT(ErrorsOf(text + "*: win_unlock_all win=w\n"), ElementsAre("observed rma-race 1 2"))
        << batch;
  }
}

// Rank 0 deals tasks round robin, some ahead, and counts empty acknowledgements.
std::string Dealer(int tasks, bool workers_block) {
  constexpr int kAhead = 2;
  std::string text = "rmacheck-trace 1\nranks 4\n";
  for (int task = 0; task < tasks + kAhead; ++task) {
    if (task >= kAhead) {
      text += fmt::format("0: recv source=any tag=1 count=0 from={} status_ignored at=a.c:1\n",
                          1 + (task - kAhead) % 3);
    }
    if (task >= tasks) continue;
    text += fmt::format("0: send dest={0} at=a.c:2\n{0}: recv source=0 at=a.c:3\n", 1 + task % 3);
    text += fmt::format("{}: {} dest=0 tag=1 count=0 at=a.c:4\n", 1 + task % 3,
                        workers_block ? "send" : fmt::format("isend request=r{}", task));
  }
  for (int task = 0; task < tasks && !workers_block; ++task)
    text += fmt::format("{}: wait request=r{}\n", 1 + task % 3, task);
  return text;
}

TEST(Acknowledgements, ThatAreOnlyCountedNeedNoSearch) {
  EXPECT_THAT(ErrorsOf(Dealer(20, false)), IsEmpty());
  EXPECT_THAT(ErrorsOf(Dealer(5000, false)), IsEmpty());
}

TEST(Acknowledgements, ThatBlockTheirSendersCanDeadlock) {
  EXPECT_THAT(ErrorsOf(Dealer(6, true)), ElementsAre("predicted deadlock 2 4"));
}

TEST(Acknowledgements, OfAnotherRankMayComeFirstAmongMany) {
  constexpr int kRanks = 24;
  std::string text = fmt::format("rmacheck-trace 1\nranks {}\n", kRanks) +
                     "*: win_allocate new=w size=64\n*: win_lock_all win=w\n";
  for (int rank = 1; rank < kRanks; ++rank) {
    text += fmt::format(
        "{0}: put win=w target=0 disp={0} at=a.c:1\n{0}: win_flush win=w target=0\n"
        "{0}: send dest=0 count=0\n0: recv source=any count=0 from={0} status_ignored\n",
        rank);
    if (rank == 1) text += "0: get win=w target=0 disp=1 at=a.c:2\n0: win_flush win=w target=0\n";
  }
  EXPECT_THAT(ErrorsOf(text + "*: win_unlock_all win=w\n"), ElementsAre("predicted rma-race 1 2"));
}

}  // namespace
}  // namespace rmacheck
