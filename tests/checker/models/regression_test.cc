// Small models that a reduction could get wrong. Each has to get its verdict in every mode.
#include <gtest/gtest.h>

#include "tests/checker/models/checking.h"

namespace rmacheck::explore {
namespace {

using Kinds = std::set<std::string>;

// The search without states and without partial order would take too long for most of these.
void ExpectKinds(const std::string& text, const Kinds& kinds, bool spins = false) {
  const model::Program program = CompileText(text);
  for (const Options& mode : AllModes()) {
    if (!mode.caching && (spins || !mode.partial_order)) continue;
    const Result result = CheckModel(program, mode);
    EXPECT_EQ(ErrorKinds(result), kinds) << Name(mode);
    EXPECT_NE(result.verdict(false), Verdict::kInconclusive) << Name(mode);
  }
}

std::string TwoThreads(const std::string& first, const std::string& second) {
  return R"(
ranks 1
window x: int = 0
window a: int = 0
global g: int = 0
each rank {
  lock_all
  threads 2 {
    if thread == 0 {
)" + first +
         "\n} else {\n" + second + "\n}\n}\nunlock_all\n}\n";
}

TEST(RegressionTest, AFlushCompletesWhatAThreadHasLearnedOfThroughAGlobal) {
  ExpectKinds(TwoThreads("put x <- 1\ng = 1", "await g == 1\nflush 0\nassert x == 1"), {});
  ExpectKinds(TwoThreads("g = 1\nput x <- 1", "await g == 1\nflush 0\nlet seen = x"), {"rma-race"});
}

TEST(RegressionTest, AtomicsFollowWhatAThreadHasLearnedOfThroughAGlobal) {
  ExpectKinds(
      TwoThreads("accumulate a <- 1 with replace\ng = 1", "await g == 1\nassert fetch(a) == 1"),
      {});
}

TEST(RegressionTest, AThreadThatSpinsHasFinitelyManyStates) {
  ExpectKinds(TwoThreads("while fetch(a) == 0 { }", "accumulate a <- 1"), {}, true);
  ExpectKinds(
      TwoThreads("while cas(a, 1, 2) != 1 { }", "cas(a, 0, 1)") + "finally { assert a @ 0 == 2 }",
      {}, true);
  ExpectKinds(TwoThreads("while cas(a, 1, 2) != 1 { }", "g = 1"), {"deadlock"}, true);
}

TEST(RegressionTest, AThreadsWaitHoldsUpNoPeer) {
  ExpectKinds(TwoThreads("await fetch(a) == 1", "flush_all\naccumulate a <- 1 with replace"), {},
              true);
}

TEST(RegressionTest, EachOfTwoFlushesCompletesATransfer) {
  const std::string first = "put x <- 1\ng = 1\nflush 0";
  ExpectKinds(TwoThreads(first, "await g == 1\nflush 0\nassert x == 1"), {});
  ExpectKinds(TwoThreads(first, "await g == 1\nflush_local 0\nlet seen = x"), {"rma-race"});
}

TEST(RegressionTest, TwoFlushesOfATransferDoNotOrderTheirThreads) {
  ExpectKinds(TwoThreads("put x <- 1\ng = 1\nawait g == 2\nflush 0\nlet seen = a",
                         "await g == 1\ng = 2\na = 1\nflush 0"),
              {"buffer-race"});
}

TEST(RegressionTest, AnotherThreadsFlushFreesABufferOnlyForThoseWhoKnowOfIt) {
  ExpectKinds(TwoThreads("var data: int = 1\nput x <- data\ng = 1\nawait g == 2\ndata = 2\nflush 0",
                         "await g == 1\ng = 2\nflush 0"),
              {"buffer-race"});
}

// Rank 1 signals, and waits for the answer.
std::string Handshake(const std::string& signal, const std::string& wait) {
  return "ranks 2\nwindow flag: int = 0\neach rank { lock_all }\nrank 1 {\n" + signal +
         "\nrecv from 0\n}\nrank 0 {\n" + wait + "\nsend to 1\n}\neach rank { unlock_all }\n";
}

TEST(ProgressTest, ASignalNeedNotArriveUntilItIsFlushed) {
  const std::string signal = "accumulate flag @ 0 <- 1";
  const std::string wait = "await fetch(flag) == 1";
  ExpectKinds(Handshake(signal, wait), {"deadlock"});
  ExpectKinds(Handshake(signal + "\nflush 1", wait), {"deadlock"});
  ExpectKinds(Handshake(signal, "while fetch(flag) == 0 { }"), {"deadlock"}, true);
  ExpectKinds(Handshake(signal + "\nflush 0", wait), {});
  ExpectKinds(Handshake(signal + "\nflush_local_all", wait), {});
}

TEST(ProgressTest, NorNeedOneThatLoadsWaitFor) {
  for (const std::string signal : {"put flag @ 0 <- 1", "accumulate flag @ 0 <- 1"}) {
    ExpectKinds(Handshake(signal, "await flag == 1"), {"deadlock"});
    ExpectKinds(Handshake(signal + "\nflush 0", "await flag == 1"), {});
  }
}

TEST(ProgressTest, AWaitOrTestOfItsRequestSendsItOff) {
  const std::string signal = "let r = raccumulate flag @ 0 <- 1\n";
  const std::string wait = "await fetch(flag) == 1";
  ExpectKinds(Handshake(signal + "wait r", wait), {});
  ExpectKinds(Handshake(signal + "while !test(r) { }", wait), {}, true);
  ExpectKinds(Handshake(signal + "recv from 0\nwait r", wait + "\nsend to 1"), {"deadlock"});
}

// Rank 0 writes twenty elements at once, and rank 1 reads them.
std::string LongAtomics(const std::string& between, const std::string& claim) {
  return R"(
ranks 2
window record: int[20] = 0 on rank 0
each rank {
  lock_all
  var seen: int[20]
  if me == 0 { accumulate record <- 1 with replace }
  flush 0
  )" + between +
         R"(
  if me == 1 {
    get_accumulate seen <- record with no_op
    flush 0
    assert )" +
         claim + "\n}\nunlock_all\n}\n";
}

TEST(LongAtomicTest, ItCanBeTorn) {
  ExpectKinds(LongAtomics("", "seen[0] == seen[19]"), {"assertion"});
}

TEST(LongAtomicTest, ItIsProvedIfNothingRunsBesideIt) {
  ExpectKinds(LongAtomics("barrier", "seen[0] == seen[1]"), {});
}

TEST(LongAtomicTest, OtherwiseItIsInconclusive) {
  const model::Program program = CompileText(LongAtomics("", "seen[0] == seen[1]"));
  for (const bool caching : {true, false})
    EXPECT_EQ(CheckModel(program, {.caching = caching}).verdict(false), Verdict::kInconclusive);
}

TEST(RegressionTest, ASumOfDoublesIsRoundedInEveryOrder) {
  const std::string start = R"(
ranks 3
window total: double = 0 on rank 0
each rank {
  lock_all
  accumulate total <- (me == 0 ? 0.1 : me == 1 ? 0.2 : 0.3)
  unlock_all
}
)";
  ExpectKinds(start + "finally { reachable total == 0.6\nreachable total > 0.6 }", {});
}

constexpr const char* kSpinUnderALock = R"(
ranks 2
window a: int = 0 on rank 0
rank 0 {
  lock shared 0
  while fetch(a) == 0 { }
  unlock 0
  assert !LATER
}
rank 1 {
  lock exclusive 0
  accumulate a <- 1
  unlock 0
}
)";

TEST(RegressionTest, ALivelockIsReportedAfterItsPathIsShortened) {
  ExpectKinds(std::string("const LATER = 0") + kSpinUnderALock, {"deadlock"}, true);
}

TEST(RegressionTest, ASpinHidesNoFaultFromTheSearchWithoutStates) {
  const Result result =
      CheckModel(CompileText(std::string("const LATER = 1") + kSpinUnderALock), {.caching = false});
  EXPECT_EQ(ErrorKinds(result), Kinds{"assertion"});
}

TEST(RegressionTest, TheWitnessOfALivelockKeepsItsLockWithItsHolder) {
  ExpectKinds(R"(
ranks 3
window a: int = 0 on rank 0
window who: int = -1 on rank 0
each rank {
  lock shared 0
  let before = cas(who, -1, me)
  unlock 0
  if before != -1 {
    lock exclusive 0
    while fetch(a) == 0 { }
    unlock 0
  }
}
)",
              {"deadlock"}, true);
}

TEST(RegressionTest, TheWitnessOfADeadlockKeepsItsLockWithItsHolder) {
  ExpectKinds(R"(
ranks 3
window a: int = 0 on rank 0
each rank {
  lock shared 0
  fetch_add(a, 1)
  unlock 0
  lock exclusive 0
  barrier
  unlock 0
}
)",
              {"deadlock"});
}

// Features that the generated models lack.
TEST(ModesAgreeTest, OnProbes) {
  const std::string start = R"(
ranks 3
rank 1..3 { send 1 to 0 }
rank 0 {
  var t: int
  let first = probe from any
)";
  ExpectKinds(start + "recv t from first\nrecv t from any\n}", {});
  ExpectKinds(start + "recv t from any\nrecv t from first\n}", {"deadlock"});
}

TEST(ModesAgreeTest, OnPostAndStart) {
  const std::string start = R"(
ranks 3
window x: int[2] = 0 on rank 0
rank 0 {
  post 1..3
  win_wait
}
rank 1..3 {
  start 0
)";
  ExpectKinds(start + "put x[me - 1] <- 1\ncomplete\n}", {});
  ExpectKinds(start + "put x[0] <- 1\ncomplete\n}", {"rma-race"});
}

TEST(ModesAgreeTest, OnAtomicsThatLandElementByElement) {
  const std::string start = R"(
ranks 2
window x: int[2] = 0 on rank 0
each rank {
  lock_all
  accumulate x <- me + 1 with replace
  unlock_all
}
)";
  ExpectKinds(start + "finally { reachable x[0] != x[1] }", {});
  ExpectKinds(start + "finally { assert x[0] == x[1] }", {"assertion"});
}

TEST(ModesAgreeTest, OnFilesHandedOverByAnAtomic) {
  const auto text = [](const std::string& sync) {
    return R"(
ranks 2
window flag: int = 0 on rank 0
file out: byte[1] = 0
each rank {
  lock_all
  if me == 0 { file_write_at out, 0 <- 'a' }
  )" + sync +
           R"(
  if me == 0 { accumulate flag <- 1 } else { await fetch(flag) == 1 }
  flush 0
  file_sync out
  if me == 1 { file_write_at out, 0 <- 'b' }
  unlock_all
}
)";
  };
  ExpectKinds(text("file_sync out"), {});
  ExpectKinds(text(""), {"file-race"});
}

}  // namespace
}  // namespace rmacheck::explore
