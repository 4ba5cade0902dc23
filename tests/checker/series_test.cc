// Random loops of Puts and Gets get the same report call by call, in series, and in shares.
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <set>

#include "checker/replay/scheduler.h"
#include "tests/checker/dice.h"
#include "tests/checker/findings.h"
#include "traces/basic_type.h"

namespace rmacheck {
namespace {

constexpr Rank kRanks = 3;
constexpr Handle kWindow = kFirstUserHandle;
constexpr std::int64_t kWord = 8;
// Three stripes, of which each origin has a third.
constexpr int kWords = 1536;
constexpr std::int64_t kMemory = 1 << 20;
constexpr std::int64_t kBlock = 1 << 24;
constexpr std::int64_t kStack = 1 << 28;
constexpr int kSites = 8;

// Untimed, and read so many calls at a time. A series never spans two batches.
class Batches final : public Trace {
 public:
  explicit Batches(std::vector<std::vector<Event>> calls) : calls_(std::move(calls)) {
    info_.ranks = kRanks;
    for (int line = 1; line <= kSites; ++line)
      info_.sites.push_back({{{.file = "loops.c", .line = line}}});
  }

  [[nodiscard]] const TraceInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<EventReader> Open(Rank rank) const override {
    return std::make_unique<Reader>(calls_[rank], batch);
  }

  std::size_t batch = 64;

 private:
  class Reader final : public EventReader {
   public:
    Reader(std::span<const Event> rest, std::size_t batch) : rest_(rest), batch_(batch) {}
    std::span<const Event> Read() override {
      const auto next = rest_.first(std::min(batch_, rest_.size()));
      rest_ = rest_.subspan(next.size());
      return next;
    }

   private:
    std::span<const Event> rest_;
    std::size_t batch_;
  };

  TraceInfo info_;
  std::vector<std::vector<Event>> calls_;
};

class Loops {
 public:
  // `faults` is the chance of each kind of slip, in percent.
  Loops(Dice& dice, int faults) : dice_(dice), faults_(faults) {}

  Batches Write(int epochs, int longest_loop) {
    All({.op = Op::kMalloc, .address = kBlock, .size = kWords * kWord});
    All({.op = Op::kWinCreate,
         .object = kCommWorld,
         .created = kWindow,
         .address = kMemory,
         .size = kWords * kWord,
         .unit = kWord});
    const bool fences = dice_.Percent(60);
    if (fences) All({.op = Op::kWinFence, .object = kWindow});
    const auto all = std::make_shared<Details>(Details{.group = {0, 1, 2}});
    for (int epoch = 0; epoch < epochs; ++epoch) {
      const std::int64_t promise = Slips() ? flag::kNoPut : Slips() ? flag::kNoStore : 0;
      if (!fences) {
        All({.op = Op::kWinPost, .flags = promise, .object = kWindow, .details = all});
        All({.op = Op::kWinStart, .object = kWindow, .details = all});
      }
      for (Rank rank = 0; rank < kRanks; ++rank) Loop(rank, 1 + dice_.Below(longest_loop), epoch);
      if (Slips()) calls_[0].push_back({.op = Op::kFree, .site = kSites, .address = kBlock});
      if (fences) {
        All({.op = Op::kWinFence, .flags = promise, .object = kWindow});
      } else {
        All({.op = Op::kWinComplete, .object = kWindow});
        All({.op = Op::kWinWait, .object = kWindow});
      }
    }
    All({.op = Op::kWinFree, .object = kWindow});
    return Batches(std::move(calls_));
  }

 private:
  bool Slips() { return dice_.Percent(faults_); }

  void All(Event event) {
    event.site = kSites - 1;
    for (event.rank = 0; event.rank < kRanks; ++event.rank) calls_[event.rank].push_back(event);
  }

  void Loop(Rank rank, int length, int epoch) {
    const bool gets = dice_.Percent(25);
    const std::int64_t buffer = Slips() ? kMemory : dice_.Percent(50) ? kBlock : kStack;
    Event call{.op = gets ? Op::kGet : Op::kPut,
               .rank = rank,
               .site = static_cast<SiteId>(1 + dice_.Below(3) + (gets ? 3 : 0)),
               .object = kWindow,
               .peer = dice_.Percent(10) ? rank : (rank + 1 + dice_.Below(2)) % kRanks,
               .count = Slips() ? 4 : 1,
               .type = *FindBasicType("long")};
    call.target_count = call.count;
    call.target_type = call.type;
    const int stray = Slips() ? dice_.Below(length) : -1;
    for (int step = 0; step < length; ++step) {
      call.address = buffer + kWord * (step * 5 % kWords);
      call.offset = (step * 37 + epoch % 2) % (kWords / kRanks) * kRanks + rank;
      if (step == stray) Stray(call);
      calls_[rank].push_back(call);
    }
  }

  void Stray(Event& call) {
    const int how = dice_.Below(4);
    if (how == 0) call.offset = call.rank;
    if (how == 1) call.offset = dice_.Percent(50) ? kWords : -1;
    if (how == 2) call.address = kBlock + kWords * kWord - 4;
    if (how == 3) call.address = kMemory + kWord * dice_.Below(kRanks);
  }

  Dice& dice_;
  int faults_;
  std::vector<std::vector<Event>> calls_{kRanks};
};

std::size_t CallsInSeries(const Trace& trace) {
  struct Counter : replay::Listener {
    std::size_t Repeating(const replay::Series& series) override {
      calls += series.size();
      return series.size();
    }
    std::size_t calls = 0;
  } counter;
  replay::Replayer machine(trace.info());
  sim::Observer nobody;
  replay::Scheduler(trace, machine, nobody, counter).Run();
  return counter.calls;
}

TEST(Series, TheReportIsThatOfTheCallsOneByOne) {
  Dice dice(1);
  std::set<sim::Kind> kinds;
  std::size_t in_series = 0;
  for (int round = 0; round < 300; ++round) {
    Batches trace = Loops(dice, round % 20).Write(4, 40);
    in_series += CallsInSeries(trace);
    const std::string in_bulk = WholeReport(trace, Check(trace));
    const std::string in_shares = WholeReport(trace, CheckInShares(trace, 2 + round % 4));
    trace.batch = 1;
    ASSERT_EQ(CallsInSeries(trace), 0);
    const Result result = Check(trace);
    ASSERT_EQ(in_bulk, WholeReport(trace, result)) << round;
    ASSERT_EQ(in_shares, in_bulk) << round;
    for (const ReportedFinding& reported : result.findings) kinds.insert(reported.finding.kind);
  }
  EXPECT_GT(in_series, 30'000);
  for (const sim::Kind kind : {sim::Kind::kRmaRace, sim::Kind::kBufferRace, sim::Kind::kOutOfBounds,
                               sim::Kind::kUseAfterFree, sim::Kind::kEpochMisuse}) {
    EXPECT_TRUE(kinds.contains(kind)) << sim::Name(kind);
  }
}

TEST(Series, ThreadsShareALongRunAndReportAsOneDoes) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  Dice dice(2);
  int racy = 0;
  for (const int faults : {0, 1, 1, 1}) {
    Batches trace = Loops(dice, faults).Write(100, 500);
    const Result shared = tbb::task_arena(4).execute([&] { return Check(trace); });
    trace.batch = 1;
    ASSERT_EQ(WholeReport(trace, shared), WholeReport(trace, Check(trace)));
    racy += shared.findings.empty() ? 0 : 1;
  }
  EXPECT_GE(racy, 3);
}

TEST(Shards, OneThatRunsOutOfTimeLeavesTheCheckInconclusive) {
  Dice dice(3);
  const Batches trace = Loops(dice, 0).Write(1, 40);
  const auto late = [] { return std::vector<ShardScan>{{.finished = false}}; };
  EXPECT_EQ(Check(trace).verdict(false), Verdict::kClean);
  EXPECT_EQ(Check(trace, {.helpers = {1, late}}).verdict(false), Verdict::kInconclusive);
}

TEST(Shards, OneThatReadAnotherTraceIsAnError) {
  Dice dice(3);
  const Batches trace = Loops(dice, 0).Write(1, 40);
  const auto other = [] { return std::vector<ShardScan>{{.finished = true, .events = 1}}; };
  EXPECT_THROW(Check(trace, {.helpers = {1, other}}), InputError);
}

}  // namespace
}  // namespace rmacheck
