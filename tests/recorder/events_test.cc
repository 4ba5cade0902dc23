// What real programs leave in their traces. The expected events stand in the programs.
#include <gmock/gmock.h>

#include "tests/recorder/expectations.h"
#include "tests/recorder/harness.h"

namespace rmacheck::recorder {
namespace {

class EventsTest : public RecorderTest {
 protected:
  RecordedTrace CheckFaulty(const std::string& source, int ranks, const std::string& flags = "") {
    Build(source, "-o program " + flags);
    const Result result = Preloaded(Launch(ranks));
    EXPECT_TRUE(result.succeeded) << result.output;
    RecordedTrace trace = ReadTrace();
    EXPECT_EQ(trace.info.ranks, ranks);
    ExpectEventsAsCommented(ProgramSource(source), folder_, trace);
    ExpectOrderedTimes(trace);
    return trace;
  }

  RecordedTrace Check(const std::string& source, int ranks, const std::string& flags = "") {
    RecordedTrace trace = CheckFaulty(source, ranks, flags);
    ExpectBalancedHandles(trace);
    return trace;
  }
};

class OpenMpiEventsTest : public EventsTest {};
class Mpi4EventsTest : public EventsTest {};
class FortranEventsTest : public EventsTest {};

TEST_P(EventsTest, WindowsAndEpochs) { Check("windows.c", 2); }

TEST_P(EventsTest, OneSidedOperations) { Check("one_sided.c", 2); }

TEST_P(EventsTest, Messages) { Check("messages.c", 2); }

TEST_P(EventsTest, Requests) { Check("requests.c", 1); }

TEST_P(EventsTest, Collectives) { Check("collectives.c", 2); }

TEST_P(EventsTest, CommunicatorsAndGroups) { Check("communicators.c", 3); }

TEST_P(EventsTest, Datatypes) { Check("datatypes.c", 1); }

TEST_P(EventsTest, Files) { Check("files.c", 2); }

TEST_P(OpenMpiEventsTest, FilesThroughRomio) {
  extra_environment_["OMPI_MCA_io"] = "^ompio";
  Check("files.c", 2);
}

TEST_P(Mpi4EventsTest, NewForms) { Check("mpi4.c", 2); }

TEST_P(EventsTest, CallsFromCallbacks) { Check("callbacks.c", 1); }

TEST_P(EventsTest, ErroneousCallsStillReturn) { CheckFaulty("errors.c", 1); }

TEST_P(EventsTest, Heap) { CheckFaulty("heap.c", 1); }

TEST_P(EventsTest, NewAndDelete) { CheckFaulty("new_and_delete.cc", 1, "-std=c++17"); }

TEST_P(FortranEventsTest, MpiModule) { Check("ring.F90", 2, "-ffree-line-length-none"); }

TEST_P(FortranEventsTest, Mpi2008Module) { Check("ring.F90", 2, "-ffree-line-length-none -DF08"); }

TEST_P(EventsTest, CallersOfOneSiteAreKeptApart) {
  Build("stacks.c", "-o program -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf");
  ASSERT_TRUE(Preloaded(Launch(1)).succeeded);
  const RecordedTrace trace = ReadTrace();
  const std::vector<Event> sends = trace.All(0, Op::kSend);
  ASSERT_EQ(sends.size(), 300);
  for (const Event& send : sends) {
    const std::vector<Frame>& frames = trace.info.sites[send.site].frames;
    ASSERT_GE(frames.size(), 4);
    EXPECT_EQ(frames[0].function, "library_send");
    EXPECT_EQ(frames[1].function, "library_entry");
    EXPECT_EQ(frames[2].function, "caller_" + std::to_string(send.tag));
  }
}

TEST_P(EventsTest, EachCallOfALoopHasItsOwnArguments) {
  Build("loops.c", "-o program");
  const Result result = Preloaded(Launch(2));
  ASSERT_TRUE(result.succeeded) << result.output;
  const RecordedTrace trace = ReadTrace();
  ExpectOrderedTimes(trace);
  const std::vector<Event> puts = trace.All(0, Op::kPut);
  const std::vector<Event> blocks = trace.All(0, Op::kMalloc);
  ASSERT_EQ(puts.size(), 40);
  ASSERT_EQ(blocks.size(), 2);
  for (std::int64_t step = 0; const Event& put : puts) {
    EXPECT_EQ(put.address, blocks[step < 25 ? 0 : 1].address + 4 * step);
    EXPECT_EQ(put.count, step < 10 ? 3 : 4);
    EXPECT_EQ(put.peer, step == 20 ? kProcNull : step == 30 ? 7 : step % 2);
    EXPECT_EQ(put.flags, step == 30 ? flag::kFailed : 0);
    EXPECT_EQ(trace.info.sites[put.site].frames[1].function,
              step < 15 ? "early_caller" : "late_caller");
    EXPECT_EQ(put.offset, step++);
  }
  const std::vector<Event> gets = trace.All(0, Op::kGet);
  ASSERT_EQ(gets.size(), 10);
  for (std::int64_t earlier = 0; const Event& get : gets) {
    EXPECT_GT(get.entered, std::exchange(earlier, get.entered));
    EXPECT_EQ(get.Has(flag::kHasFetched), get.count == 1);
  }
}

TEST_P(EventsTest, HeaderNamesTheLibraryAndItsTuning) {
  extra_environment_ = {
      {"ROMIO_PRINT_HINTS", "0"}, {"UCX_SECRET_KEY", "hidden"}, {"OTHER", "hidden"}};
  const TraceInfo info = Check("requests.c", 1).info;
  EXPECT_THAT(info.library,
              testing::ContainsRegex(mpi().name == "mpich" ? "MPICH.* [0-9]" : "Open MPI v[0-9]"));
  EXPECT_THAT(info.hosts, testing::ElementsAre(testing::Not("")));
  EXPECT_THAT(info.environment, testing::Contains(testing::Pair("ROMIO_PRINT_HINTS", "0")));
  EXPECT_THAT(info.environment,
              testing::Each(
                  testing::Pair(testing::Not(testing::HasSubstr("orte")), testing::Ne("hidden"))));
}

INSTANTIATE_TEST_SUITE_P(Installed, EventsTest, testing::ValuesIn(InstalledMpis()),
                         testing::PrintToStringParamName());
RUN_UNDER_MPIS_WHERE(OpenMpiEventsTest, mpi.name == "openmpi");
RUN_UNDER_MPIS_WHERE(Mpi4EventsTest, mpi.version >= 4);
RUN_UNDER_MPIS_WHERE(FortranEventsTest, !mpi.fortran.empty());

}  // namespace
}  // namespace rmacheck::recorder
