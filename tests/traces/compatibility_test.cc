// Stored traces must keep up with the code.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/traces/support.h"
#include "traces/open_trace.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using testing::HasSubstr;

// The fixtures hold every MPI call of version 1, with arbitrary arguments. Never write them again:
// a change that makes them disagree needs a new version of the format.
TEST(CompatibilityTest, BothFixturesOfVersion1HoldTheSameTrace) {
  const auto binary = OpenTrace("tests/traces/fixtures/version1");
  const auto text = OpenTrace("tests/traces/fixtures/version1.rmt");
  ExpectSameEvents(ReadAll(*binary), ReadAll(*text));
  EXPECT_EQ(Dump(*binary), Dump(*text));
  EXPECT_EQ(ReadRank(*binary, 0).size(), 220U);
  EXPECT_EQ(FormatCall(ReadRank(*binary, 1).back()), "win_fence win=win1 unfinished");
}

// A real recording, with threads, loads and stores, and declarations. It is not written again
// either.
TEST(CompatibilityTest, AnInstrumentedRecordingOfVersion1Opens) {
  const std::string path = "tests/traces/fixtures/version1-instrumented";
  const auto binary = OpenTrace(path);
  EXPECT_EQ(Dump(*binary), Dump(*OpenTrace(path + ".rmt")));
  EXPECT_TRUE(binary->info().instrumented);
  EXPECT_EQ(binary->info().actors(), 4);
  EXPECT_THAT(Dump(*binary), HasSubstr("size=4 repeats=7 stride=16"));
}

}  // namespace
}  // namespace rmacheck
