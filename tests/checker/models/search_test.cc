// Threads, random runs and the shortening of witnesses.
#include <gmock/gmock.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "report/formats.h"
#include "tests/checker/models/checking.h"

namespace rmacheck::explore {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// No two ranks are alike, and the fault needs the order that a depth-first search tries last.
constexpr const char* kDeep = R"(
param N = 7
param FAULT = 0
ranks N
window flag: int = 0 on rank 0
global ticket: long = 0
each rank {
  lock_all
  let seen: long = 0
  atomic {
    ticket = ticket * N + me
    seen = ticket
  }
  let last: long = 0
  for each_rank in 0..N { last = last * N + N - 1 - each_rank }
  if seen == last && me == 0 {
    assert FAULT != 1
    if FAULT == 2 { while fetch(flag) == 0 { } }
    if FAULT == 3 { recv from any }
  }
  unlock_all
}
)";

// The report and its witnesses, without the counts.
std::string ReportWith(int threads, const model::Program& program, const Options& options = {}) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  Result result = tbb::task_arena(threads).execute([&] { return CheckModel(program, options); });
  result.states = result.coverage.events = 0;
  result.seconds = 0;
  if (result.model) result.model->moves = result.model->executions = 0;
  std::string text = FormatJsonReport(
      {program.info, result, false, std::vector<std::string>(result.findings.size())});
  for (const ReportedFinding& reported : result.findings) text += reported.witness;
  return text;
}

void ExpectTheSameAtAnyThreads(const model::Program& program, const std::string& part,
                               const Options& options = {}) {
  const std::string alone = ReportWith(1, program, options);
  EXPECT_THAT(alone, HasSubstr(part));
  for (const int threads : {2, 5}) EXPECT_EQ(ReportWith(threads, program, options), alone);
}

TEST(ThreadsTest, ALargeProofIsTheSame) {
  ExpectTheSameAtAnyThreads(CompileText(kDeep), "\"clean\"");
  ExpectTheSameAtAnyThreads(CompileFile("bench/models/mcs_lock.rma", {{"N", 7}}), "\"clean\"");
}

TEST(ThreadsTest, ADeepFaultIsTheSame) {
  ExpectTheSameAtAnyThreads(CompileText(kDeep, {{"FAULT", 1}}), "\"assertion\"");
  ExpectTheSameAtAnyThreads(CompileText(kDeep, {{"FAULT", 2}}), "can spin or wait for ever");
  ExpectTheSameAtAnyThreads(CompileText(kDeep, {{"FAULT", 3}}), "\"deadlock\"");
}

// Threads join in after 7,500 moves at the latest.
TEST(ThreadsTest, TheDeepFaultComesAfterThreadsHaveJoined) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  EXPECT_GT(CoverageOf(CheckModel(CompileText(kDeep, {{"FAULT", 1}}))).moves, 10'000);
}

TEST(ThreadsTest, AShallowFaultIsTheSame) {
  ExpectTheSameAtAnyThreads(CompileFile("bench/models/mcs_lock.rma", {{"N", 6}, {"BUG", 1}}),
                            "\"rma-race\"");
}

TEST(RandomTest, TheSeedAloneFixesTheReport) {
  const model::Program program = CompileFile("bench/models/refcount.rma", {{"N", 6}, {"BUG", 1}});
  ExpectTheSameAtAnyThreads(program, "\"double-free\"", {.random_runs = 500, .seed = 7});
  const model::Program clean = CompileFile("bench/models/mcs_lock.rma", {{"N", 6}});
  const auto moves = [&](std::uint64_t seed) {
    return CoverageOf(CheckModel(clean, {.random_runs = 200, .seed = seed})).moves;
  };
  EXPECT_EQ(moves(1), moves(1));
  EXPECT_NE(moves(1), moves(2));
}

TEST(RandomTest, FindsFaultsAtSizesPastAnExhaustiveSearch) {
  const auto kinds = [](const std::string& name, std::int64_t size) {
    return ErrorKinds(
        CheckModel(CompileFile("bench/models/" + name + ".rma", {{"N", size}, {"BUG", 1}}),
                   {.random_runs = 256}));
  };
  EXPECT_THAT(kinds("mcs_lock", 32), testing::IsSupersetOf({"rma-race"}));
  EXPECT_THAT(kinds("regcache", 32), ElementsAre("assertion"));
}

TEST(RandomTest, ProvesNothing) {
  const Result result = CheckModel(CompileFile("bench/models/mcs_lock.rma"), {.random_runs = 300});
  EXPECT_EQ(result.verdict(false), Verdict::kInconclusive);
  EXPECT_TRUE(result.findings.empty());
  EXPECT_FALSE(CoverageOf(result).exhaustive);
  EXPECT_EQ(CoverageOf(result).executions, 300);
}

// A search makes the moves of the lower ranks first, and the fault needs none of them.
TEST(ShortenTest, DropsMovesAndLowersChoices) {
  const model::Program program = CompileText(R"(
ranks 4
global noise: int = 0
global flag: int = 0
rank 0..2 { for i in 0..3 { noise += 1 } }
rank 2 { flag = choose 0..8 }
rank 3 { assert flag < 3 }
)");
  for (const Options& options :
       {Options{}, Options{.caching = false}, Options{.random_runs = 200}}) {
    const Result result = CheckModel(program, options);
    ASSERT_THAT(ErrorKinds(result), ElementsAre("assertion"));
    EXPECT_THAT(result.findings[0].witness, HasSubstr("flag = 3"));
    EXPECT_THAT(result.findings[0].witness, Not(HasSubstr("noise")));
  }
}

}  // namespace
}  // namespace rmacheck::explore
