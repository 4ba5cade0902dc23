// Symmetry through arrays and within groups, against the search without it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/checker/dice.h"
#include "tests/checker/models/checking.h"

namespace rmacheck::explore {
namespace {

constexpr int kSeeds = 2000;

std::string Statement(Dice& dice) {
  const auto who = [&] { return dice.Percent(4) ? "0" : dice.OneOf({"me", "me", "k", "k"}); };
  const std::string at = who();
  const std::string of = who();
  const std::string value = dice.OneOf({"1", "2", "r + 1"});
  const std::string patterns[] = {
      "k = swap(last, me); if k == -1 {{ k = me }}",
      "atomic {{ k = owner_of; owner_of = me }}; if k == -1 {{ k = me }}",
      "k = links[{0}]; links[{1}] = me; if k == -1 {{ k = me }}",
      "g[{0}] = {2}",
      "r = g[{0}]",
      "g[{0}] += 1",
      "p = &g[{0}]",
      "*p = {2}",
      "r = *p",
      "if p == &g[{0}] {{ r = 2 }}",
      "atomic {{ let q = mailbox; mailbox = p; if q != null {{ p = q }} }}",
      "r = fetch_add(w[{0}] @ {1}, 1)",
      "accumulate w[{0}] @ {1} <- {2} with sum",
      "r = fetch(w[{0}] @ {1})",
      "put data[r % 2][{0}] @ {1} <- {2}; flush_all",
      "r = seen[{0}]; seen[{1}] = 1",
      "if r == 1 {{ await g[{0}] != 0 }}",
      "if r == 1 {{ while g[{0}] == 0 {{ }} }}",
      "if me / 2 == 0 {{ r = g[{0}] }}",
      "copy g <- 0"};
  const int last = dice.Percent(40) ? 3 : static_cast<int>(std::size(patterns));
  return fmt::format(fmt::runtime(patterns[dice.Below(last)]), at, of, value);
}

// Which of the probes are reached shows in the report.
std::string Generate(int seed) {
  Dice dice(seed);
  std::string text = R"(ranks 3
global owner_of: rank = -1
global links: rank[ranks] = -1
global g: int[ranks] = 0
global mailbox: *int = null
window last: rank = -1 on rank 0
window w: int[ranks] = 0
window data: int[2][ranks] = 0
var seen: int[ranks] = 0
each rank {
  let k = me
  let r = 0
  let p = &g[me]
  lock_all
)";
  for (int left = dice.Between(2, 3); left > 0; --left) text += Statement(dice) + "\n";
  text += "unlock_all\nlet mine = 0\nlet theirs = 0\natomic { mine = g[me]; theirs = g[k] }\n";
  for (int probe = 0; probe < 54; ++probe) {
    text += fmt::format(
        "if r == {} && mine == {} && theirs == {} && (k == me) == {} {{\nnote \"probe\"\n}}\n",
        probe % 3, probe / 3 % 3, probe / 9 % 3, probe / 27);
  }
  return text + "}\n";
}

std::vector<std::string> GapsOf(const Result& result) {
  std::vector<std::string> gaps;
  for (const auto& gap : result.gaps) gaps.push_back(gap.what);
  return gaps;
}

TEST(SymmetryTest, RenamingLosesNoOutcome) {
  int kept = 0;
  int faulty = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const std::string text = Generate(seed);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, text.substr(0, text.find("unlock_all"))));
    const model::Program program = CompileText(text);
    const Result reduced = CheckModel(program, {});
    const Result whole = CheckModel(program, {.symmetry = false});
    ASSERT_EQ(reduced.verdict(false), whole.verdict(false));
    kept += CoverageOf(reduced).symmetry.ends_with("interchangeable") ? 1 : 0;
    if (whole.verdict(false) == Verdict::kClean) {
      ASSERT_EQ(GapsOf(reduced), GapsOf(whole));
    } else {
      ++faulty;
      ASSERT_FALSE(ErrorKinds(reduced).contains("bad witness"));
    }
  }
  fmt::print("{} keep some symmetry, and {} are faulty\n", kept, faulty);
  EXPECT_GT(kept, kSeeds * 3 / 4);
  EXPECT_GT(faulty, kSeeds / 50);
}

std::string SymmetryOf(const std::string& body) {
  const std::string head = "ranks 6\nglobal a: int[6] = 0\nglobal wide: int[7] = 0\neach rank { ";
  return CoverageOf(CheckModel(CompileText(head + body + " }"), {})).symmetry;
}

TEST(SymmetryTest, OnlyWhatTellsRanksApartSplitsThem) {
  const std::string none = "no symmetry, as line 4 tells ranks or threads apart";
  EXPECT_EQ(SymmetryOf("a[me] = 1"), "6 ranks are interchangeable");
  EXPECT_EQ(SymmetryOf("a[me] = a[2]"), "5 ranks are interchangeable");
  EXPECT_EQ(SymmetryOf("wide[me / 3] += 1"), "3 ranks, and 3 ranks are interchangeable");
  EXPECT_EQ(SymmetryOf("wide[me] = 1"), none);
  EXPECT_EQ(SymmetryOf("a[(me + 1) % 6] = 1"), none);
  EXPECT_EQ(SymmetryOf("a[me] = 1; copy wide[0..6] <- a"), none);
  EXPECT_EQ(SymmetryOf("let p = &a[me]; if *p == 0 && me < 5 { p[1] = 0 }"), none);
}

}  // namespace

}  // namespace rmacheck::explore
