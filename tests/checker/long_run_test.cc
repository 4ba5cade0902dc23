// Runs that are too long for a whole witness or a whole search.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/checker/findings.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// More than 20,000 calls that are in order.
std::string Bulk() {
  std::string text;
  for (int round = 0; round < 1500; ++round) {
    text +=
        "*: win_lock win=w target=0 at=bulk.c:100\n"
        "*: accumulate win=w target=0 disp=7 type=int op=sum value=1 at=bulk.c:101\n"
        "*: win_unlock win=w target=0 at=bulk.c:102\n"
        "0: send dest=1 tag=9 at=bulk.c:103\n"
        "1: recv source=0 tag=9 at=bulk.c:104\n"
        "*: bcast root=0 count=0 at=bulk.c:105\n";
  }
  return text;
}

std::string Program(const std::string& calls) {
  return "rmacheck-trace 1\nranks 3\n*: init\n*: win_allocate new=w size=64 unit=4\n*: barrier\n" +
         calls + "*: win_free win=w\n*: finalize\n";
}

std::string Write(int rank, int line) {
  const std::string who = std::to_string(rank);
  return who + ": win_lock win=w target=2\n" + who +
         ": put win=w target=2 type=int at=a.c:" + std::to_string(line) + "\n" + who +
         ": win_unlock win=w target=2\n";
}

std::string Turn(int rank, const std::string& operation) {
  const std::string who = std::to_string(rank);
  return who + ": win_lock win=w target=0 exclusive\n" + who + ": " + operation +
         " win=w target=0 type=int\n" + who + ": win_unlock win=w target=0\n";
}

void ExpectShortWitness(const std::string& calls, const std::string& error) {
  const std::string text = Program(calls);
  EXPECT_THAT(ErrorsOf(text), ElementsAre(error));
  const Result result = Check(*ParseText(text, "long.rmt"));
  EXPECT_GT(result.coverage.events, 20'000);
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_LT(std::ranges::count(result.findings[0].witness, '\n'), 1000);
}

TEST(LongWitness, ShowsALateRace) {
  ExpectShortWitness(Bulk() + Write(0, 1) + Write(1, 2), "observed rma-race 1 2");
}

TEST(LongWitness, ShowsARaceWhoseSidesAreFarApart) {
  ExpectShortWitness(Write(1, 1) + Bulk() + Write(0, 2), "observed rma-race 1 2");
}

TEST(LongWitness, KeepsTheDatatypesAndEpochsThatARaceRestsOn) {
  ExpectShortWitness(
      "*: type_vector new=column count=3 stride=2 old=int\n*: type_commit type=column\n"
      "*: win_allocate new=v size=64 unit=4\n*: win_fence win=v\n" +
          Bulk() +
          "0: put win=v target=2 type=column at=a.c:1\n"
          "1: get win=v target=2 disp=4 type=int at=a.c:2\n"
          "*: win_fence win=v\n*: win_free win=v\n*: type_free type=column\n",
      "observed rma-race 1 2");
}

TEST(LongWitness, ShowsARaceThatLockOrderHid) {
  ExpectShortWitness(Bulk() + Write(0, 1) + Turn(0, "put") + Turn(1, "put") + Write(1, 2) + Bulk(),
                     "predicted rma-race 1 2");
}

TEST(LongWitness, ShowsADeadlockThatBufferingHid) {
  ExpectShortWitness(Bulk() +
                         "0: send dest=1 at=a.c:1\n1: send dest=0 at=a.c:2\n"
                         "0: recv source=1\n1: recv source=0\n" +
                         Bulk(),
                     "predicted deadlock 1 2");
}

void ExpectInconclusive(const Result& result, const std::string& why) {
  EXPECT_EQ(result.verdict(false), Verdict::kInconclusive);
  const auto gap = std::ranges::find_if(result.gaps, &Gap::fatal);
  ASSERT_NE(gap, result.gaps.end());
  EXPECT_THAT(gap->what, HasSubstr(why));
}

// Only a search shows this to be clean. Rank 2's second message would do for the first receive, but
// cannot overtake its first, which would not.
std::string CleanBySearch() {
  return Write(0, 1) +
         "0: send dest=1 type=int payload=7\n"
         "1: recv source=any type=int from=0 payload=7 status_ignored\n" +
         Write(1, 2) +
         "2: send dest=1 type=int payload=8\n"
         "2: send dest=1 type=int payload=7\n"
         "1: recv source=any type=int from=2 payload=8 status_ignored\n"
         "1: recv source=any type=int from=2 payload=7 status_ignored\n";
}

TEST(Budget, AWholeSearchThatFindsNothingIsClean) {
  const Result result = Check(*ParseText(Program(CleanBySearch()), "short.rmt"));
  EXPECT_GT(result.states, 0);
  EXPECT_EQ(result.verdict(false), Verdict::kClean);
}

TEST(Budget, ASearchOfPartOfARunThatFindsNothingIsInconclusive) {
  ExpectInconclusive(Check(*ParseText(Program(Bulk() + CleanBySearch()), "long.rmt")), "budget");
}

TEST(Budget, ASearchWithTooManyOrdersToTryIsInconclusive) {
  std::string calls = "*: win_lock_all win=w\n";
  for (int round = 0; round < 150; ++round) {
    calls += "*: accumulate win=w target=0 type=int op=sum value=1\n*: win_flush win=w target=0\n";
  }
  calls += "*: win_unlock_all win=w\n" + CleanBySearch();
  ExpectInconclusive(Check(*ParseText(Program(calls), "wide.rmt")), "budget");
}

// A limit that has passed before the check first looks at the clock.
const CheckOptions kNoTime{.timeout_seconds = 1e-12};

TEST(Budget, RunningOutOfTimeInTheTraceIsInconclusive) {
  const std::unique_ptr<Trace> trace = ParseText(Program(Bulk()), "long.rmt");
  EXPECT_EQ(Check(*trace).verdict(false), Verdict::kClean);
  ExpectInconclusive(Check(*trace, kNoTime), "time limit");
}

TEST(Budget, RunningOutOfTimeInASearchIsInconclusive) {
  ExpectInconclusive(Check(*ParseText(Program(CleanBySearch()), "short.rmt"), kNoTime), "budget");
}

TEST(Budget, WhatWasFoundInTimeIsReported) {
  const Result result =
      Check(*ParseText(Program(Write(0, 1) + Write(1, 2) + Bulk()), "long.rmt"), kNoTime);
  EXPECT_EQ(result.verdict(false), Verdict::kFindings);
  EXPECT_TRUE(std::ranges::any_of(result.gaps, &Gap::fatal));
}

}  // namespace
}  // namespace rmacheck
