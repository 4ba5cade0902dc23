// The recorder as a guest: in processes that die, fork, run threads, or have no MPI at all.
#include <gmock/gmock.h>

#include <filesystem>

#include "recorder/process/tuning_variables.h"
#include "tests/recorder/expectations.h"
#include "tests/recorder/harness.h"

namespace rmacheck::recorder {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::SizeIs;

// The last call, whether or not the reader has added a cut.
const Event& LastCall(const RecordedTrace& trace, Rank rank) {
  const std::vector<Event>& events = trace.ranks.at(rank);
  return events.at(events.size() - (events.back().op == Op::kCut ? 2 : 1));
}

TEST_P(RecorderTest, SurvivesDeathBetweenCalls) {
  Build("endings.c");
  for (const char* ending : {"kill", "segfault", "abort"}) {
    SCOPED_TRACE(ending);
    EmptyTraceFolder();
    EXPECT_FALSE(Preloaded(Launch(1, std::string("./program ") + ending)).succeeded);
    const RecordedTrace trace = ReadTrace();
    EXPECT_THAT(trace.All(0, Op::kBarrier), SizeIs(50000));
    EXPECT_EQ(LastCall(trace, 0).op, Op::kBarrier);
    EXPECT_FALSE(LastCall(trace, 0).Has(flag::kUnfinished));
  }
}

TEST_P(RecorderTest, ShowsTheCallThatCrashed) {
  Build("endings.c");
  EXPECT_FALSE(Preloaded(Launch(1, "./program inside")).succeeded);
  const RecordedTrace trace = ReadTrace();
  EXPECT_EQ(LastCall(trace, 0).op, Op::kAllreduce);
  EXPECT_TRUE(LastCall(trace, 0).Has(flag::kUnfinished));
}

TEST_P(RecorderTest, ShowsTheCallThatEachRankHangsIn) {
  Build("endings.c");
  // A busy machine gets as long as it needs to reach the hang.
  const auto both_hang = testing::ContainsRegex("hanging.*hanging");
  Result result;
  for (int seconds = 2; seconds <= 64 && !testing::Value(result.output, both_hang); seconds *= 2) {
    EmptyTraceFolder();
    result = Preloaded(Launch(2, "./program hang"), seconds);
  }
  ASSERT_THAT(result.output, both_hang);
  EXPECT_TRUE(result.timed_out);
  const RecordedTrace trace = ReadTrace();
  EXPECT_EQ(LastCall(trace, 0).op, Op::kRecv);
  EXPECT_EQ(LastCall(trace, 1).op, Op::kWaitall);
  EXPECT_THAT(LastCall(trace, 1).more().handles, SizeIs(2));
  for (const Rank rank : {0, 1}) EXPECT_TRUE(LastCall(trace, rank).Has(flag::kUnfinished));
}

TEST_P(RecorderTest, ShowsAnAbort) {
  Build("endings.c");
  EXPECT_FALSE(Preloaded(Launch(1, "./program MPI_Abort")).succeeded);
  const RecordedTrace trace = ReadTrace();
  EXPECT_EQ(LastCall(trace, 0).op, Op::kAbort);
  EXPECT_EQ(LastCall(trace, 0).tag, 7);
}

TEST_P(RecorderTest, IsWholeAfterAnImmediateExit) {
  Build("endings.c");
  EXPECT_TRUE(Preloaded(Launch(1, "./program _exit")).succeeded);
  EXPECT_EQ(ReadTrace().ranks[0].back().op, Op::kFinalize);
}

TEST_P(RecorderTest, IsInertInAForkedChild) {
  Build("endings.c");
  const Result result = Preloaded(Launch(1, "./program fork"));
  EXPECT_TRUE(result.succeeded) << result.output;
  const RecordedTrace trace = ReadTrace();
  EXPECT_THAT(trace.All(0, Op::kMalloc), SizeIs(1));
  EXPECT_THAT(trace.All(0, Op::kFree), IsEmpty());
  EXPECT_EQ(trace.ranks[0].back().op, Op::kFinalize);
}

TEST_P(RecorderTest, ThreadsThatTakeTurnsFormOneSequence) {
  Build("threads.c");
  const Result result = Preloaded(Launch(1, "./program turns"));
  EXPECT_TRUE(result.succeeded) << result.output;
  const RecordedTrace trace = ReadTrace();
  const std::vector<Event> sends = trace.All(0, Op::kSendrecv);
  ASSERT_THAT(sends, SizeIs(4000));
  for (int i = 0; i < 4000; ++i) ASSERT_EQ(sends[i].tag, i);
  EXPECT_THAT(trace.All(0, Op::kMalloc), SizeIs(4000));
  EXPECT_THAT(trace.All(0, Op::kFree), SizeIs(4000));
  EXPECT_THAT(trace.All(0, Op::kCut), IsEmpty());
  ExpectOrderedTimes(trace);
}

TEST_P(RecorderTest, ThreadsInsideMpiAtOnceAreKeptApart) {
  Build("threads.c");
  const Result result = Preloaded(Launch(2, "./program together"));
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_THAT(ReadTrace().All(0, Op::kCut), IsEmpty());
  EXPECT_THAT(ReadTrace().All(0, Op::kFinalize), SizeIs(1));
  EXPECT_THAT(ReadTrace().info.threads, SizeIs(2));
}

TEST_P(RecorderTest, ThreadsInsideMpiAtOnceCutTheTraceBelowThreadMultiple) {
  Build("threads.c");
  const Result result = Preloaded(Launch(2, "./program forbidden"));
  EXPECT_TRUE(result.succeeded) << result.output;
  const Event last = ReadTrace().ranks[0].back();
  EXPECT_EQ(last.op, Op::kCut);
  EXPECT_THAT(last.more().text, HasSubstr("two threads"));
}

TEST_P(RecorderTest, ChangesNothingThatAProgramComputes) {
  Build("results.c");
  for (const Result& result :
       {Shell(Launch(2, "./program native")), Preloaded(Launch(2, "./program recorded"))}) {
    EXPECT_TRUE(result.succeeded);
    EXPECT_EQ(result.output, "");
  }
  EXPECT_THAT(ReadTrace().All(1, Op::kBcast), SizeIs(5000));
  for (const std::string rank : {"0", "1"}) {
    const std::string native = ReadFile(folder_ / ("native-" + rank));
    EXPECT_THAT(native, HasSubstr("misaligned by 0"));
    EXPECT_EQ(ReadFile(folder_ / ("recorded-" + rank)), native);
  }
}

TEST_P(RecorderTest, IsInertWithoutMpi) {
  const Result result = Preloaded("cat /proc/self/maps /proc/self/status");
  EXPECT_TRUE(result.succeeded);
  EXPECT_THAT(result.output, HasSubstr("librmacheck.so"));
  for (const char* absent : {"librmacheck_", "libmpi", "libstdc++"})
    EXPECT_THAT(result.output, Not(HasSubstr(absent)));
  EXPECT_THAT(result.output, HasSubstr("SigCgt:\t0000000000000000"));
  EXPECT_TRUE(std::filesystem::is_empty(trace_folder()));
}

TEST_P(RecorderTest, OnlyForwardsWithoutATraceFolder) {
  Build("one_sided.c");
  const Result result = Shell(Launch(2), {{"LD_PRELOAD", PreloadedLibrary()}});
  EXPECT_TRUE(result.succeeded);
  EXPECT_EQ(result.output, "");
}

TEST_P(RecorderTest, LetsAProgramProbeForMpi) {
  Build("probes_for_mpi.c", "-o program", "cc");
  const Result result = Preloaded("./program");
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_TRUE(std::filesystem::is_empty(trace_folder()));
}

TEST_P(RecorderTest, FindsAnMpiThatIsLoadedLocally) {
  Build("one_sided.c", "-shared -fPIC -o module.so");
  Build("loads_module.c", "-o program -ldl", "cc");
  const Result result = Preloaded(Launch(2));
  EXPECT_TRUE(result.succeeded) << result.output;
  ExpectEventsAsCommented(ProgramSource("one_sided.c"), folder_, ReadTrace());
}

TEST_P(RecorderTest, FindsACxxRuntimeThatIsLoadedLocally) {
  Build("new_and_delete.cc", "-std=c++17 -shared -fPIC -o module.so");
  Build("loads_module.c", "-o program -ldl", "cc");
  const Result result = Preloaded(Launch(1));
  EXPECT_TRUE(result.succeeded) << result.output;
  ExpectEventsAsCommented(ProgramSource("new_and_delete.cc"), folder_, ReadTrace());
}

TEST_P(RecorderTest, RunsAnotherToolAndRecordsEachCallOnce) {
  Build("other_tool.c", "-shared -fPIC -o tool.so");
  Build("windows.c");
  extra_environment_["LD_PRELOAD"] =
      PreloadedLibrary().string() + ":" + (folder_ / "tool.so").string();
  const Result result = Preloaded(Launch(2));
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_THAT(result.output, HasSubstr("the tool saw a fence"));
  ExpectEventsAsCommented(ProgramSource("windows.c"), folder_, ReadTrace());
}

TEST_P(RecorderTest, RecordsAProgramWithAddressSanitizer) {
  Build("one_sided.c", "-fsanitize=address -o program");
  // Both libraries leak.
  extra_environment_["ASAN_OPTIONS"] = "detect_leaks=0";
  const Result result = Preloaded(Launch(2));
  EXPECT_TRUE(result.succeeded) << result.output;
  ExpectEventsAsCommented(ProgramSource("one_sided.c"), folder_, ReadTrace());
}

TEST_P(RecorderTest, LeavesAnUnknownAbiUnrecorded) {
  Build("serial_mpi.c", "-DLIBRARY -shared -fPIC -o libserial.so", "cc");
  Build("serial_mpi.c", "-o program ./libserial.so", "cc");
  const Result result = Preloaded("./program");
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_THAT(result.output, testing::MatchesRegex("rmacheck: [^\n]* runs unrecorded: [^\n]*\n"));
  EXPECT_THAT(Complaints(), ElementsAre(HasSubstr("libserial.so has neither the ABI")));
}

TEST_P(RecorderTest, LeavesASecondJobUnrecorded) {
  Build("requests.c");
  const Result result = Preloaded(Launch(1) + " && " + Launch(1));
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_THAT(Complaints(), SizeIs(1));
  EXPECT_THAT(ReadTrace().All(0, Op::kInit), SizeIs(1));
}

class SessionsTest : public RecorderTest {};
RUN_UNDER_MPIS_WHERE(SessionsTest, mpi.version >= 4);

TEST_P(SessionsTest, WithoutInitAreLeftUnrecorded) {
  Build("session.c");
  const Result result = Preloaded(Launch(1));
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_THAT(Complaints(), ElementsAre(HasSubstr("sessions without MPI_Init")));
}

TEST(TuningVariablesTest, KeepsOnlyWhatTunesMpi) {
  const char* const environment[] = {"UCX_TLS=self,sm",
                                     "HOME=/home/user",
                                     "OMPI_MCA_osc=sm",
                                     "OMPI_MCA_orte_hnp_uri=1.0",
                                     "OMPI_MCA_ess_base_vpid=1",
                                     "FI_PSM2_JOB_KEY=1234",
                                     "UCX_PLACE=tcp://somewhere",
                                     "MPIR_CVAR_NOLOCAL=",
                                     "UCX_",
                                     nullptr};
  EXPECT_THAT(TuningVariables(environment),
              ElementsAre(Pair("MPIR_CVAR_NOLOCAL", ""), Pair("OMPI_MCA_osc", "sm"),
                          Pair("UCX_TLS", "self,sm")));
}

}  // namespace
}  // namespace rmacheck::recorder
