// Thinning changes no finding, and keeps what a loop leaves behind small.
#include "checker/races/thinning.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <limits>
#include <map>

#include "checker/races/race_scan.h"
#include "tests/checker/dice.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

// Rank 0 repeats a few lines on bytes of any length. Each access of rank 1 has a line of its own,
// so that every race of it is a finding of its own.
class Writer {
 public:
  explicit Writer(int seed) : dice_(seed) {}

  std::string Write() && {
    for (int round = 0; round < 400; ++round) {
      Epoch(0);
      FileAccess(0);
      if (dice_.Percent(4)) text_ += "0: send dest=1\n1: recv source=0\n";
      if (dice_.Percent(1)) text_ += "*: file_sync file=f\n*: barrier\n*: file_sync file=f\n";
      if (!dice_.Percent(15)) continue;
      Epoch(1);
      FileAccess(1);
      text_ += "1: send dest=0\n0: recv source=1\n";
    }
    return text_ + "*: file_close file=f\n*: win_free win=w\n*: win_free win=guard\n*: finalize\n";
  }

 private:
  void Epoch(int rank) {
    const bool is_guarded = dice_.Percent(30);
    if (is_guarded) {
      Call(rank, "win_lock win=guard target=2 exclusive");
      Call(rank, "get win=guard target=2 type=int");
      Call(rank, "win_flush win=guard target=2");
    }
    Call(rank, dice_.Percent(30) ? "win_lock win=w target=2 exclusive" : "win_lock win=w target=2");
    for (int left = dice_.Between(1, 3); left > 0; --left) {
      const int kind = dice_.Below(3);
      const int count = dice_.Between(1, dice_.OneOf({2, 8, 40}));
      constexpr const char* kCalls[] = {"get", "put", "accumulate op=sum"};
      Call(rank, fmt::format("{} win=w target=2 disp={} count={} type=int at=a.c:{}", kCalls[kind],
                             dice_.Below(200), count, rank == 0 ? kind + 1 : ++line_));
      Call(rank, kind == 0 && dice_.Percent(50) ? "win_flush_local win=w target=2"
                                                : "win_flush win=w target=2");
    }
    Call(rank, "win_unlock win=w target=2");
    if (is_guarded) Call(rank, "win_unlock win=guard target=2");
  }

  void FileAccess(int rank) {
    const bool writes = dice_.Percent(60);
    Call(rank, fmt::format("file_{}_at file=f offset={} count={} type=byte at=a.c:{}",
                           writes ? "write" : "read", dice_.Below(400), dice_.Between(1, 60),
                           rank == 0 ? 4 + writes : ++line_));
  }

  void Call(int rank, const std::string& call) { text_ += fmt::format("{}: {}\n", rank, call); }

  Dice dice_;
  int line_ = 10;
  std::string text_ =
      "rmacheck-trace 1\nranks 3\n*: init\n*: win_allocate new=w size=1024 unit=4\n"
      "*: win_allocate new=guard size=4 unit=4\n*: file_open new=f path=data create\n";
};

// Whether each was observed.
std::map<FindingKey, bool> RacesOf(const Trace& trace, std::int64_t calls_before_thinning) {
  const RaceScan scan =
      ScanTrace(trace, Lines(trace.info()), {}, {.calls_before_thinning = calls_before_thinning});
  std::map<FindingKey, bool> races;
  for (const auto& [key, candidates] : scan.races) races[key] = false;
  for (const auto& [key, folded] : scan.findings.all()) races[key] = true;
  return races;
}

TEST(Thinning, ChangesNoRace) {
  std::size_t races = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const std::unique_ptr<Trace> trace = ParseText(Writer(seed).Write(), "loops.rmt");
    const auto plain = RacesOf(*trace, std::numeric_limits<std::int64_t>::max());
    ASSERT_TRUE(RacesOf(*trace, 0) == plain) << "seed " << seed;
    races += plain.size();
  }
  EXPECT_GT(races, 1000U);
}

// The accesses that are left near the last of a thousand by one line.
std::size_t LeftOf(const std::function<ByteSet(int)>& bytes_of) {
  AccessIndex index(1);
  ByteSet bytes;
  for (int round = 1; round <= 1000; ++round) {
    bytes = bytes_of(round);
    bool added = false;
    const AccessIndex::Id id = index.FindOrAdd(
        {.place = {.serial = round}, .bytes = bytes}, [](const PastAccess&) { return false; },
        added);
    index[id].end = {0, round};
    if (round % 20 == 0) Thin(index, 0, bytes, [](AccessIndex::Id) { return Fate::kOpen; });
  }
  std::size_t left = 0;
  index.ForEachNear({.bytes = bytes, .kind = {.writes = true}}, [&](const PastAccess&) { ++left; });
  return left;
}

TEST(Thinning, LeavesOneAccessOfALineAtEachByte) {
  Dice dice(1);
  EXPECT_EQ(LeftOf([](int round) { return ByteSet(0, round); }), 1U);
  EXPECT_EQ(LeftOf([](int round) { return ByteSet(0, 2000 - round); }), 1U);
  EXPECT_EQ(LeftOf([](int round) { return ByteSet(round, round + 500); }), 1U);
  EXPECT_EQ(LeftOf([&](int) { return ByteSet(0, dice.Between(1, 500)); }), 1U);
}

}  // namespace
}  // namespace rmacheck
