// The explorer against brute force, on seeded random models. SEEDS=FIRST..END picks other seeds.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "tests/checker/models/checking.h"
#include "tests/checker/models/generator.h"
#include "tests/checker/models/printer.h"

namespace rmacheck::explore {
namespace {

constexpr int kSeeds = 2000;
constexpr std::int64_t kMostStates = 12'000;
// The searches without partial order take a move for each call, load and store.
constexpr std::int64_t kMostStatesUnreduced = 600;
constexpr double kMostSchedulesUnreduced = 100;
// Without states, every way round a loop that spins is tried.
constexpr double kMostSchedulesWithSpins = 1e6;

// Of all seeds. A generator that made only one kind of model would prove little.
const std::map<std::string, double> kLeastPercent = {{"compared", 75},
                                                     {"clean", 35},
                                                     {"race", 15},
                                                     {"deadlock", 6},
                                                     {"livelock", 3},
                                                     {"assertion", 7},
                                                     {"leak", 0.5},
                                                     {"use-after-free", 0.5},
                                                     {"several final states", 8},
                                                     {"symmetry", 20},
                                                     {"threads", 10},
                                                     {"check --stateless", 50},
                                                     {"check --no-reduction", 35},
                                                     {"check --no-reduction --stateless", 2}};

bool IsAffordable(const Options& mode, const sample::Truth& truth) {
  if (mode.caching) return mode.partial_order || truth.states <= kMostStatesUnreduced;
  if (!mode.partial_order) return truth.schedules <= kMostSchedulesUnreduced;
  return !truth.has_cycle || truth.schedules <= kMostSchedulesWithSpins;
}

// What is wrong with the result, or nothing.
std::string Disagreement(const sample::Truth& truth, const Result& result, const Options& mode) {
  std::set<std::string> found;
  for (const std::string& kind : ErrorKinds(result))
    found.insert(kind.ends_with("-race") ? "race" : kind);
  const auto is_true = [&](const std::string& kind) { return truth.faults.contains(kind); };
  bool agrees = false;
  if (found.empty()) {
    // A search without states says that it cannot judge a loop that spins.
    const bool gives_up =
        !mode.caching && truth.has_cycle && result.verdict(false) == Verdict::kInconclusive;
    const bool only_livelock = truth.has_livelock && truth.faults.size() == 1;
    const Verdict expected = truth.finals.empty() ? Verdict::kInconclusive : Verdict::kClean;
    agrees = truth.faults.empty() ? gives_up || result.verdict(false) == expected
                                  : gives_up && only_livelock;
  } else {
    // Brute force ends a run at its first fault, where the explorer goes on past these two.
    const bool goes_on = found.contains("race") || found.contains("double-free");
    agrees = goes_on ? std::ranges::any_of(found, is_true) && !found.contains("bad witness") &&
                           (!found.contains("race") || is_true("race") || is_true("double-free"))
                     : std::ranges::all_of(found, is_true);
    // With neither states nor reduction, a race shows only in a run that overlaps its two sides.
    // The search may end before that, at a fault behind the race that brute force never reaches.
    agrees |= !mode.caching && !mode.partial_order && !CoverageOf(result).exhaustive &&
              is_true("race") && !found.contains("bad witness");
  }
  if (agrees) return "";
  return fmt::format("`{}` finds {}{}, and brute force {}", Name(mode), found,
                     result.verdict(false) == Verdict::kInconclusive ? " and is inconclusive" : "",
                     truth.faults);
}

class SoundnessTest : public testing::Test {
 protected:
  void Compare(int seed) {
    const sample::Sample sample = sample::Generate(seed);
    const std::optional<sample::Truth> truth = sample::Enumerate(sample, kMostStates);
    if (!truth) return;
    const std::string text = Print(sample, *truth, seed % 2 == 1);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, text));
    ++counts_["compared"];
    if (truth->faults.empty() && !truth->finals.empty()) ++counts_["clean"];
    if (truth->faults.empty() && truth->finals.size() > 1) ++counts_["several final states"];
    if (truth->has_livelock) ++counts_["livelock"];
    for (const std::string& fault : truth->faults) ++counts_[fault];
    const model::Program program = CompileText(text);
    if (!program.teams.empty()) ++counts_["threads"];
    for (const Options& mode : AllModes()) {
      if (!IsAffordable(mode, *truth)) continue;
      const Result result = CheckModel(program, mode);
      ++counts_[Name(mode)];
      if (mode.partial_order && CoverageOf(result).symmetry.ends_with("interchangeable"))
        ++counts_["symmetry"];
      ASSERT_EQ(Disagreement(*truth, result, mode), "");
      if (mode.caching && truth->faults.empty()) CompareFairness(*truth, program, mode);
    }
  }

  void CompareFairness(const sample::Truth& truth, const model::Program& program, Options mode) {
    mode.fair = true;
    if (mode.partial_order && mode.symmetry && truth.has_cycle)
      ++counts_[truth.has_fair_cycle ? "fair cycle" : "only unfair cycles"];
    EXPECT_EQ(ErrorKinds(CheckModel(program, mode)),
              truth.has_fair_cycle ? std::set<std::string>{"deadlock"} : std::set<std::string>())
        << Name(mode) << " --fair";
  }

  std::map<std::string, int> counts_;
};

TEST_F(SoundnessTest, EveryModeAgreesWithBruteForce) {
  int first = 0;
  int end = kSeeds;
  if (const char* seeds = std::getenv("SEEDS")) {
    ASSERT_EQ(std::sscanf(seeds, "%d..%d", &first, &end), 2);
  }
  for (int seed = first; seed < end; ++seed) {
    EXPECT_NO_THROW(Compare(seed)) << "seed " << seed;
  }
  for (const auto& [what, count] : counts_) fmt::print("{:6} {}\n", count, what);
  const auto percent = [&](const std::string& what) {
    return 100.0 * counts_[what] / (end - first);
  };
  for (const auto& [what, least] : kLeastPercent) EXPECT_GE(percent(what), least) << what;
}

}  // namespace
}  // namespace rmacheck::explore
