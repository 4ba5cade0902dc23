#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "tests/checker/findings.h"
#include "tests/checker/generator.h"
#include "tests/checker/recording.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

std::string Outcome(const Trace& trace, int threads) {
  // Without this, TBB starts no more threads than there are cores.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  const Result result = tbb::task_arena(threads).execute([&] { return Check(trace); });
  return WholeReport(trace, result);
}

TEST(Determinism, FindingsAndWitnessesAreTheSameWithAnyNumberOfThreadsOrShares) {
  int compared = 0;
  for (Dice dice(1); compared < 150;) {
    const oracle::Program program = Generate(dice, oracle::Operands::kRepeated);
    const std::optional<oracle::Recording> recording = Record(program, dice);
    if (!recording) continue;
    const std::string text = ToText(program, *recording, dice.Percent(50), false);
    const std::unique_ptr<Trace> trace = ParseText(text, "p.rmt");
    // Threads share out the findings, so it takes several to keep them busy.
    if (Check(*trace).findings.size() < 3) continue;
    ++compared;
    const std::string alone = Outcome(*trace, 1);
    for (const int threads : {2, 8}) ASSERT_EQ(Outcome(*trace, threads), alone) << text;
    ASSERT_EQ(WholeReport(*trace, CheckInShares(*trace, 3)), alone) << text;
  }
}

}  // namespace
}  // namespace rmacheck
