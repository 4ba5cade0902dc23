#include "launch/preload.h"

#include "tests/launch/scratch.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using PreloadTest = ScratchTest;

Job Preloaded(Job job) {
  Preload("/lib/r.so", "/trace").ApplyTo(job);
  return job;
}

TEST_F(PreloadTest, FindsTheRecorderInstalledOrBuilt) {
  EXPECT_THROW(FindRecorder(folder() / "bin/rmacheck"), InputError);
  for (const char* place :
       {"bin/rmacheck.runfiles/rmacheck/recorder", "recorder", "lib/rmacheck"}) {
    Write(folder() / place / "librmacheck.so", "");
    EXPECT_EQ(FindRecorder(folder() / "bin/rmacheck"), folder() / place / "librmacheck.so");
  }
}

TEST_F(PreloadTest, DropsAnInheritedSteeringChannel) {
  EXPECT_FALSE(Preloaded({.environment = {{"RMACHECK_STEER", "/socket"}}})
                   .environment.contains("RMACHECK_STEER"));
}

TEST_F(PreloadTest, GoesInFrontOfTheUsersLibraries) {
  EXPECT_EQ(Preloaded({}).environment["LD_PRELOAD"], "/lib/r.so");
  Job job = Preloaded(
      {.environment = {{"LD_PRELOAD", "a.so b.so"}, {"OMPI_MCA_orte_launch_agent", "nice orted"}}});
  EXPECT_EQ(job.environment["LD_PRELOAD"], "/lib/r.so:a.so b.so");
  EXPECT_EQ(job.environment["RMACHECK_TRACE_DIR"], "/trace");
  EXPECT_EQ(job.environment["OMPI_MCA_orte_launch_agent"],
            "env LD_PRELOAD=/lib/r.so:a.so:b.so RMACHECK_TRACE_DIR=/trace nice orted");
}

TEST_F(PreloadTest, JoinsLibrariesThatTheLauncherIsToldToPreload) {
  EXPECT_EQ(Preloaded({{"mpiexec", "-x", "LD_PRELOAD=a.so", "-x", "LD_PRELOAD", "app"}}).command,
            (Words{"mpiexec", "-x", "LD_PRELOAD=/lib/r.so:a.so", "-x", "LD_PRELOAD", "app"}));
  EXPECT_EQ(Preloaded({{"mpiexec", "-genv", "LD_PRELOAD", "a.so", "OLD_PRELOAD=b"}}).command,
            (Words{"mpiexec", "-genv", "LD_PRELOAD", "/lib/r.so:a.so", "OLD_PRELOAD=b"}));
  EXPECT_EQ(Preloaded({{"srun", "--export=ALL,LD_PRELOAD=a.so"}}).command,
            (Words{"srun", "--export=ALL,LD_PRELOAD=/lib/r.so:a.so"}));
}

TEST_F(PreloadTest, ReachesAPathWithSpacesAndColonsThroughALinkThatItRemoves) {
  const fs::path recorder = folder() / "my tools: new/r.so";
  Write(recorder, "library");
  Job job;
  {
    const Preload preload(recorder, folder() / "trace");
    preload.ApplyTo(job);
    EXPECT_EQ(job.environment["LD_PRELOAD"].find_first_of(" :"), std::string::npos);
    EXPECT_EQ(Read(job.environment["LD_PRELOAD"]), "library");
  }
  EXPECT_FALSE(fs::exists(fs::path(job.environment["LD_PRELOAD"]).parent_path().parent_path()));
  EXPECT_EQ(Read(recorder), "library");
}

}  // namespace
}  // namespace rmacheck
