#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "checker/check.h"
#include "checker/library/conform/campaign.h"
#include "checker/library/conform/import.h"
#include "checker/library/conform/pruning.h"
#include "traces/basic_type.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::conform {
namespace {

Target TargetOf(Rank ranks) {
  Target target{.ranks = ranks};
  for (Handle type = kFirstBasicType; IsBasicType(type); ++type) target.types.push_back(type);
  return target;
}

std::vector<Sample> Samples(int count) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  std::vector<Sample> samples;
  samples.reserve(count);
  for (int number = 0; number < count; ++number) {
    const auto subject = number % 20 == 0 ? Subject::kLoops : static_cast<Subject>(number % 2);
    samples.push_back(Generate(TargetOf(1 + number % 5), {subject}, &random));
  }
  return samples;
}

std::size_t CountOf(const Program& program, Op op) {
  return std::ranges::count(program.events, op, &Event::op);
}

// Empty if its calls are clean.
std::string FirstComplaint(const Program& program) {
  const Result result = Check(*View(*ToTrace(program), Layer::kCalls));
  if (!result.findings.empty()) return result.findings.front().finding.message;
  return result.gaps.empty() ? "" : result.gaps.front().what;
}

TEST(GeneratorTest, EveryProgramIsCleanInEverySchedule) {
  for (const Sample& sample : Samples(1500)) {
    if (sample.program.events.empty()) continue;
    ASSERT_EQ(FirstComplaint(sample.program), "") << sample.recipe.Describe();
  }
}

TEST(GeneratorTest, ARecipeGivesItsProgramAgain) {
  for (const Sample& sample : Samples(200)) {
    const Sample again = Generate(TargetOf(sample.program.ranks), sample.recipe);
    EXPECT_EQ(again.recipe, sample.recipe);
    ASSERT_EQ(again.program.events.size(), sample.program.events.size());
    for (std::size_t number = 0; number < again.program.events.size(); ++number) {
      ASSERT_EQ(FormatCall(again.program.events[number]),
                FormatCall(sample.program.events[number]));
    }
  }
}

TEST(ImportTest, EveryStartOfAProgramIsBroughtToALegalEnd) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (Sample& sample : Samples(600)) {
    std::vector<Event>& events = sample.program.events;
    events.resize(random() % (events.size() + 1));
    const Program program = ImportTrace(*ToTrace(sample.program)).value().program;
    if (program.events.empty()) continue;
    ASSERT_TRUE(IsLegal(program)) << sample.recipe.Describe() << ", " << events.size()
                                  << " events: " << FirstComplaint(program);
    EXPECT_EQ(CountOf(program, Op::kFileOpen), CountOf(program, Op::kFileClose));
    EXPECT_NO_THROW(Lower(program));
  }
}

TEST(ImportTest, AHandOverByAtomicsBecomesAMessage) {
  const Program program = ImportTrace(*ParseText(R"(rmacheck-trace 1
ranks 3
*: win_allocate new=w size=8
*: win_lock_all win=w
1: put win=w target=0 disp=4 type=int
1: win_flush win=w target=0
1: accumulate win=w target=0 type=int op=replace value=1
1: win_flush win=w target=0
2: fetch_and_op win=w target=0 type=int op=no_op fetched=1
2: win_flush win=w target=0
2: get win=w target=0 disp=4 type=int
*: win_unlock_all win=w
*: win_free win=w
)",
                                                 "flag.rmt"))
                              .value()
                              .program;
  const auto receive = std::ranges::find(program.events, Op::kRecv, &Event::op);
  ASSERT_NE(receive, program.events.end());
  EXPECT_EQ(std::pair(receive->source, receive->rank), std::pair(std::int64_t{1}, 2));
  EXPECT_TRUE(IsLegal(program));
  EXPECT_FALSE(CanDeadlock(program));
}

// Stands for a library that crashes on a Put with a subarray in a dynamic window.
Performance CrashOnSubarrays(std::span<const Program> programs) {
  Performance performance;
  for (const Program& program : programs) {
    ++performance.played;
    std::vector<Failure>& failures = performance.failures.emplace_back();
    if (CountOf(program, Op::kPut) * CountOf(program, Op::kTypeSubarray) *
            CountOf(program, Op::kWinAttach) ==
        0)
      continue;
    failures.push_back({.program = program,
                        .finding = {.kind = sim::Kind::kAssertion, .sides = {{}}},
                        .symptom = "crash",
                        .ends_launch = true});
    break;
  }
  return performance;
}

TEST(CampaignTest, ManyCrashesOfOneCauseBecomeOneSmallFault) {
  Campaign campaign(TargetOf(2));
  EXPECT_TRUE(campaign.Explore(CrashOnSubarrays, {.programs = 1000}));
  ASSERT_EQ(campaign.faults().size(), 1U);
  const Fault& fault = campaign.faults().front();
  EXPECT_THAT(fault.recipe->Describe(),
              testing::MatchesRegex("(origin|target) type=subarray, window=dynamic"));
  EXPECT_EQ(CountOf(fault.failure.program, Op::kPut), 1U);
  EXPECT_TRUE(fault.repeats);
  EXPECT_EQ(campaign.totals().programs + campaign.totals().left_out, 1000);
}

TEST(PruningTest, ACutThatBreaksARuleIsRefused) {
  const Program program = Generate(TargetOf(2), {Subject::kWindows}).program;
  for (const Cut& cut : PossibleCuts(program)) {
    const Op op = program.events[*cut.begin()].op;
    EXPECT_EQ(Prune(program, cut).has_value(), op != Op::kWinFence) << TextName(op, Form::kPlain);
  }
}

}  // namespace
}  // namespace rmacheck::conform
