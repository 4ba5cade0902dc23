#include "launch/output_folder.h"

#include "tests/launch/scratch.h"
#include "traces/binary/folder.h"
#include "traces/binary/rank_writer.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

class OutputFolderTest : public ScratchTest {
 protected:
  static void WriteTrace(const std::string& path) {
    const OutputFolder output(path);
    std::string error;
    RankWriter::Create(path, {.rank = 0, .ranks = 1}, error)->Close();
    WriteManifest(path, {});
  }
};

TEST_F(OutputFolderTest, CreatesAPrivateFolder) {
  EXPECT_EQ(OutputFolder("new/trace/").path(), folder() / "new/trace");
  EXPECT_EQ(fs::status("new/trace").permissions(), fs::perms::owner_all);
}

TEST_F(OutputFolderTest, RemovesAnEarlierTrace) {
  WriteTrace("trace");
  ASSERT_FALSE(fs::is_empty("trace"));
  EXPECT_TRUE(fs::is_empty(OutputFolder("trace").path()));
}

TEST_F(OutputFolderTest, LeavesAnythingElseAlone) {
  WriteTrace("trace");
  Write("trace/notes", "mine");
  EXPECT_THROW(OutputFolder("trace"), InputError);
  EXPECT_THROW(OutputFolder("trace/notes"), InputError);
  EXPECT_EQ(Read("trace/notes"), "mine");
  EXPECT_TRUE(ListFolder("trace").is_trace());
}

TEST_F(OutputFolderTest, ServesOneRecordingAtATime) {
  {
    const OutputFolder first("trace");
    EXPECT_THROW(OutputFolder("trace"), InputError);
  }
  EXPECT_NO_THROW(OutputFolder("trace"));
}

TEST_F(OutputFolderTest, RemovesAnEarlierSuiteAndItsNotes) {
  WriteTrace("trace/job-1");
  WriteTrace("trace/job-2");
  Write("trace/job-2/ending-0.rmnote", "");
  Write("trace/unrecorded-1.rmnote", "");
  EXPECT_TRUE(fs::is_empty(OutputFolder("trace").path()));
}

TEST_F(OutputFolderTest, LeavesASuiteAloneIfAJobHoldsAnythingElse) {
  WriteTrace("trace/job-1");
  Write("trace/job-2/input.dat", "mine");
  EXPECT_THROW(OutputFolder("trace"), InputError);
  EXPECT_EQ(Read("trace/job-2/input.dat"), "mine");
  EXPECT_TRUE(ListFolder("trace/job-1").is_trace());
}

}  // namespace
}  // namespace rmacheck
