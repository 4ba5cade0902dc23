#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <numeric>

#include "tests/traces/random_events.h"
#include "tests/traces/support.h"
#include "traces/binary/folder.h"
#include "traces/open_trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

// Makes calls, returns and amendments at random, and keeps what a reader should see.
class RandomRank {
 public:
  static constexpr int kSites = 7;

  RandomRank(RankWriter& writer, int seed) : writer_(writer), random_(seed) {
    for (std::uint64_t site = 0; site < kSites; ++site) {
      writer_.DefineSite(std::vector<RawFrame>{{"app", site}});
    }
  }

  void Step(int amend_one_in) {
    const bool repeats = !events_.empty() && random_.Below(2);
    Event event =
        repeats ? events_.back() : random_.Make(random_.AnyCall(), 0, random_.Below(kSites + 1));
    event.entered = random_.Below(1000);
    const bool promised = random_.Below(3) == 0;
    const std::uint64_t index = writer_.Call(event, promised);
    ASSERT_EQ(index, events_.size());
    events_.push_back(event);

    while (!pending_.empty() && random_.Below(amend_one_in) == 0) AmendOne();
    for (std::int64_t left = random_.Below(3); left > 0; --left) {
      if (random_.Below(2)) events_.back() = Variant(event);
      if (random_.Below(2)) events_.back().returned = random_.Below(1000);
      writer_.Returned(events_.back());
    }
    writer_.Returned();
    if (promised) pending_.push_back(index);
  }

  [[nodiscard]] const std::vector<Event>& events() const { return events_; }

 private:
  Event Variant(const Event& event) { return random_.Make({event.op, event.form}, 0, event.site); }

  void AmendOne() {
    std::swap(pending_[random_.Below(pending_.size())], pending_.back());
    Event& event = events_[pending_.back()];
    event = Variant(event);
    writer_.Amend(pending_.back(), event);
    pending_.pop_back();
  }

  RankWriter& writer_;
  RandomEvents random_;
  std::vector<Event> events_;
  std::vector<std::uint64_t> pending_;
};

TEST(BinaryTest, RandomCallsReturnsAndAmendmentsReadBack) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const TraceFolder folder;
    // Many ranks mean small chunks and batches; rare amendments mean distant ones, or none.
    const auto writer = folder.Writer(0, seed % 2 ? 1 : 2048);
    RandomRank rank(*writer, seed);
    for (int step = 0; step < 10000; ++step) rank.Step(2 + seed % 3 * 2);
    if (seed % 4 < 2) writer->Close();
    ExpectSameEvents(ReadRank(*folder.Finish(), 0), rank.events());
  }
}

// The last thread's events all come at the end, further on than the others can be kept for.
TEST(BinaryTest, ThreadsGetTheirOwnEventsInWhateverOrderTheyAreRead) {
  constexpr Rank kThreads = 4;
  constexpr int kTurns = 20'000;
  const TraceFolder folder;
  const auto writer = folder.Writer();
  for (Rank thread = 1; thread < kThreads; ++thread) writer->DefineThread();
  std::vector<std::vector<Event>> written(kThreads);
  std::mt19937 random(1);
  for (int turn = 0; turn <= kTurns; ++turn) {
    const Rank thread =
        turn == kTurns ? kThreads - 1 : static_cast<Rank>(random() % (kThreads - 1));
    writer->Call({.op = Op::kThread, .thread = thread});
    for (int call = 0; call < 5; ++call) {
      writer->Call(NumberedPut(5 * turn + call));
      written[thread].push_back(NumberedPut(5 * turn + call, thread));
    }
    writer->Returned();
  }
  writer->Close();
  const std::unique_ptr<Trace> trace = folder.Finish();
  std::vector<std::unique_ptr<EventReader>> readers(kThreads);
  for (Rank thread = 0; thread < kThreads; ++thread) readers[thread] = trace->Open(thread);
  std::vector<std::vector<Event>> read(kThreads);
  for (int turn = 0; turn < 4 * kTurns; ++turn) {
    const auto thread = static_cast<Rank>(random() % (turn < 100 ? kThreads - 1 : kThreads));
    std::ranges::copy(readers[thread]->Read(), std::back_inserter(read[thread]));
  }
  for (Rank thread = 0; thread < kThreads; ++thread)
    ExpectSameEvents(read[thread], written[thread]);
}

TEST(BinaryTest, AmendmentsArriveFromAnyDistanceInAnyOrder) {
  for (const std::size_t pending : {1, 15, 16, 17, 18, 64, 65, 1000, 100000}) {
    SCOPED_TRACE(pending);
    const TraceFolder folder;
    const auto writer = folder.Writer();
    std::vector<Event> events = {NumberedPut(-1)};
    writer->Call(events[0], true);  // never amended
    while (events.size() < 2000) {
      std::vector<std::uint64_t> indices;
      while (indices.size() < pending) {
        indices.push_back(writer->Call(events.emplace_back(NumberedPut(std::ssize(events))), true));
      }
      std::ranges::shuffle(indices, std::mt19937(events.size()));
      for (const std::uint64_t index : indices) {
        events[index].value = static_cast<std::int64_t>(index);
        writer->Amend(index, events[index]);
      }
    }
    writer->Returned();
    writer->Close();
    ExpectSameEvents(ReadRank(*folder.Finish(), 0), events);
  }
}

TEST(BinaryTest, HoldsACallLargerThanAChunk) {
  Details details{.handles = std::vector<Handle>(300000)};
  std::iota(details.handles.begin(), details.handles.end(), kFirstUserHandle);
  Event wait{.op = Op::kWaitall, .details = std::make_shared<Details>(details)};
  const TraceFolder folder;
  const auto writer = folder.Writer();
  writer->Call(NumberedPut(0));
  writer->Call(wait);
  Event unfinished = wait;
  unfinished.flags = flag::kUnfinished;
  ExpectSameEvents(ReadRank(*folder.Finish(), 0), {NumberedPut(0), unfinished});

  wait.returned = 5;
  writer->Returned(wait);
  ExpectSameEvents(ReadRank(*folder.Finish(), 0), {NumberedPut(0), wait});
}

TEST(BinaryTest, HoldsMoreSitesThanAChunkHasContexts) {
  const TraceFolder folder;
  const auto writer = folder.Writer();
  std::vector<Event> events;
  for (std::uint64_t i = 0; i < 3000; ++i) {
    const SiteId site = writer->DefineSite(std::vector<RawFrame>{{"app", i}});
    writer->Call(events.emplace_back(Event{.op = Op::kBarrier, .site = site}));
    writer->Returned();
  }
  ExpectSameEvents(ReadRank(*folder.Finish(), 0), events);
}

TEST(BinaryTest, ACallThatNeverReturnedIsUnfinishedEvenAfterClose) {
  const TraceFolder folder;
  const auto writer = folder.Writer();
  writer->Call({.op = Op::kInit});
  writer->Call({.op = Op::kAbort, .tag = 3});
  writer->Close();
  writer->Call({.op = Op::kFinalize});
  writer->Returned();
  ExpectSameEvents(ReadRank(*folder.Finish(), 0),
                   {{.op = Op::kInit}, {.op = Op::kAbort, .flags = flag::kUnfinished, .tag = 3}});
}

TEST(BinaryTest, ScatteredPutsTakeUnderSixBytesEach) {
  constexpr int kPuts = 100000;
  const TraceFolder folder;
  const auto writer = folder.Writer();
  for (int i = 0; i < kPuts; ++i) writer->Call(NumberedPut(i));
  writer->Close();
  EXPECT_LT(fs::file_size(folder.path() / "rank-0.rmb"), 6U * kPuts);
}

TEST(BinaryTest, ReadsMoreRanksAtOnceThanThereAreDescriptors) {
  constexpr Rank kRanks = 300;
  const TraceFolder folder;
  for (Rank rank = 0; rank < kRanks; ++rank) {
    const auto writer = folder.Writer(rank, kRanks);
    for (int i = 0; i < 200; ++i) writer->Call(NumberedPut(i, rank));
    writer->Close();
  }
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{64, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  const auto trace = folder.Finish();
  std::vector<std::unique_ptr<EventReader>> readers;
  for (Rank rank = 0; rank < kRanks; ++rank) {
    EXPECT_EQ(readers.emplace_back(trace->Open(rank))->Read().front(), NumberedPut(0, rank));
  }
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST(FolderTest, TheManifestResolvesFramesAndRanksShareEqualStacks) {
  const RawFrame inlined{"/bin/app", 0x10};
  const RawFrame unresolved{"/lib/libx.so", 0x20};
  const TraceFolder folder;
  for (const Rank rank : {0, 1}) {
    std::string error;
    const auto writer = RankWriter::Create(
        folder.path(), {rank, 2, rank ? "b" : "a", "Some MPI", {{"UCX_TLS", "sm"}}}, error);
    if (rank == 1) writer->DefineSite(std::vector{unresolved});
    writer->Call({.site = writer->DefineSite(std::vector{inlined, unresolved})});
    writer->Close();
  }
  EXPECT_THAT(ListRawFrames(folder.path()), ElementsAre(inlined, unresolved));
  const Frame inner{"helper", "app.c", 5, "/bin/app", 0x10};
  const Frame outer{"main", "app.c", 31, "/bin/app", 0x10};
  WriteManifest(folder.path(), {"mpiexec app", "it failed", {{inlined, {inner, outer}}}});

  const auto trace = OpenTrace(folder.path());
  const TraceInfo& info = trace->info();
  EXPECT_EQ(info.command, "mpiexec app");
  EXPECT_EQ(info.failure, "it failed");
  EXPECT_EQ(info.library, "Some MPI");
  EXPECT_THAT(info.hosts, ElementsAre("a", "b"));
  EXPECT_THAT(info.environment, ElementsAre(testing::Pair("UCX_TLS", "sm")));
  const SiteId site = ReadRank(*trace, 0)[0].site;
  EXPECT_EQ(ReadRank(*trace, 1)[0].site, site);
  EXPECT_THAT(info.sites[site].frames,
              ElementsAre(inner, outer, Frame{.module = "/lib/libx.so", .offset = 0x20}));
  EXPECT_EQ(FindCut(folder.path()), std::nullopt);
}

TEST(FolderTest, OpensWithoutAManifestButSaysSo) {
  const TraceFolder folder;
  const auto writer = folder.Writer();
  writer->Call({.site = writer->DefineSite(std::vector<RawFrame>{{"/bin/app", 0x11d9}})});
  const auto trace = OpenTrace(folder.path());
  EXPECT_THAT(trace->info().failure, HasSubstr("manifest.rmb is missing"));
  EXPECT_EQ(Describe(UserFrame(trace->info().sites[ReadRank(*trace, 0)[0].site])), "app+0x11d9");
}

TEST(FolderTest, ARunWithoutRanksIsAFailureAndAnEmptyFolderIsNoTrace) {
  const TraceFolder folder;
  EXPECT_THAT(OpenError(folder.path()), HasSubstr("this folder is not a trace"));
  EXPECT_EQ(folder.Finish()->info().failure, "no MPI process was seen");
}

TEST(FolderTest, ClaimsOnlyItsOwnFilesAndKeepsThemPrivate) {
  const TraceFolder folder;
  const fs::path& path = folder.path();
  WriteFile(path / "rank-1.rmb", "somebody's notes");
  EXPECT_FALSE(ListFolder(path).is_trace());

  const auto writer = folder.Writer(0, 3);
  WriteManifest(path, {});
  fs::copy_file(path / "rank-0.rmb", path / "rank-00.rmb");
  fs::create_symlink("rank-0.rmb", path / "rank-2.rmb");
  const FolderContents contents = ListFolder(path);
  EXPECT_THAT(contents.ranks, ElementsAre(0));
  EXPECT_THAT(contents.trace_files,
              ElementsAre(path / "manifest.rmb", path / "rank-0.rmb", path / "rank-0.tail"));
  EXPECT_THAT(contents.other_files,
              ElementsAre(path / "rank-00.rmb", path / "rank-1.rmb", path / "rank-2.rmb"));
  for (const fs::path& file : contents.trace_files) {
    EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST(FolderTest, AWriterNeverReplacesARanksFile) {
  const TraceFolder folder;
  folder.Writer()->Close();
  std::string error;
  EXPECT_EQ(RankWriter::Create(folder.path(), {0, 1}, error), nullptr);
  EXPECT_THAT(error, HasSubstr("rank-0.rmb: File exists"));
  EXPECT_THAT(OpenError(folder.path() / "rank-0.rmb"), HasSubstr("give its folder"));
}

}  // namespace
}  // namespace rmacheck
