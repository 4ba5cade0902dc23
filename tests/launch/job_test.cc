#include "launch/job.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "tests/launch/scratch.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

// Like a rank, it starts a session of its own. It writes its process id to the file `rank`.
const std::string kRank = "setsid sh -c 'echo $$ > id; mv id rank; exec sleep 600' &\n";
const std::string kAwaitRank = "until [ -e rank ]; do sleep 0.01; done\n";

class JobTest : public ScratchTest {
 protected:
  static std::string FailureOf(const std::string& script, double timeout_seconds = 0) {
    const Job job{{"sh", "-c", script}, CurrentEnvironment(), timeout_seconds};
    return DescribeFailure(job, RunJob(job));
  }

  // Stands in for rmacheck, in a session of its own. It writes the failure to a file.
  static pid_t Spawn(
      const std::string& script, const std::function<void()>& prepare = [] {}) {
    const pid_t caller = fork();
    if (caller != 0) return caller;
    setsid();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
    prepare();
    Write("failure", FailureOf(script));
    _exit(0);
  }

  static bool Eventually(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries) usleep(10'000);
    return holds();
  }
  static bool Appears(const char* file) {
    return Eventually([&] { return std::filesystem::exists(file); });
  }
  static pid_t RankProcess() { return std::stoi(Read("rank")); }
  static bool Alive(pid_t process) { return kill(process, 0) == 0; }
};

TEST_F(JobTest, SaysHowTheCommandEnded) {
  EXPECT_EQ(FailureOf("true"), "");
  EXPECT_EQ(FailureOf("exit 127"), "the program exited with status 127");
  EXPECT_EQ(FailureOf("kill -9 $$"), "the program was killed by signal 9 (Killed)");
}

TEST_F(JobTest, RefusesACommandThatCannotStart) {
  Write("data", "not executable");
  EXPECT_THROW(RunJob({.command = {"./missing"}}), InputError);
  EXPECT_THROW(RunJob({.command = {"./data"}}), InputError);
  EXPECT_THROW(RunJob({}), InputError);
}

TEST_F(JobTest, TimeoutLetsALauncherInAScriptCleanUp) {
  Write("launcher", "trap 'touch cleaned; exit' TERM\n" + kRank + "wait\n");
  EXPECT_EQ(FailureOf("sh launcher; true", 2),
            "the program was still running when the timeout of 2 s ended it");
  EXPECT_TRUE(std::filesystem::exists("cleaned"));
  EXPECT_FALSE(Alive(RankProcess()));
}

TEST_F(JobTest, TimeoutKillsWhatIgnoresTheRequestAndSparesOtherChildren) {
  const pid_t bystander = fork();
  if (bystander == 0) _exit(pause());
  EXPECT_NE(FailureOf("trap '' TERM\n" + kRank + "wait", 0.5), "");
  EXPECT_FALSE(Alive(RankProcess()));
  EXPECT_EQ(waitpid(bystander, nullptr, WNOHANG), 0);
  kill(bystander, SIGKILL);
  waitpid(bystander, nullptr, 0);
}

TEST_F(JobTest, OnlyASuccessfulCommandMayLeaveAProcess) {
  EXPECT_EQ(FailureOf(kRank + kAwaitRank), "");
  EXPECT_EQ(kill(RankProcess(), SIGKILL), 0);
  std::filesystem::remove("rank");
  EXPECT_NE(FailureOf(kRank + kAwaitRank + "exit 1"), "");
  EXPECT_FALSE(Alive(RankProcess()));
}

TEST_F(JobTest, PassesEachInterruptOnOnce) {
  for (const bool whole_group : {false, true}) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      const std::string number = std::to_string(signal);
      const pid_t caller =
          Spawn("trap 'echo got >> log' " + number + "\n" + kRank + "wait; sleep 0.2");
      ASSERT_TRUE(Appears("rank"));
      kill(whole_group ? -caller : caller, signal);
      waitpid(caller, nullptr, 0);
      EXPECT_EQ(Read("log"), "got\n");
      EXPECT_TRUE(Read("failure").starts_with("the run was interrupted by signal " + number + " "));
      EXPECT_FALSE(Alive(RankProcess()));
      for (const char* file : {"log", "rank", "failure"}) std::filesystem::remove(file);
    }
  }
}

TEST_F(JobTest, EndsTheJobWhenTheCallerIsKilled) {
  const pid_t caller = Spawn(kRank + "wait");
  ASSERT_TRUE(Appears("rank"));
  kill(caller, SIGKILL);
  waitpid(caller, nullptr, 0);
  EXPECT_TRUE(Eventually([] { return !Alive(RankProcess()); }));
}

TEST_F(JobTest, KeepsIgnoredSignalsIgnored) {
  const pid_t caller = Spawn("kill -HUP 0; exit 5", [] {
    std::signal(SIGHUP, SIG_IGN);
    std::signal(SIGCHLD, SIG_IGN);
  });
  waitpid(caller, nullptr, 0);
  EXPECT_EQ(Read("failure"), "the program exited with status 5");
}

TEST_F(JobTest, KeepsTheTerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) GTEST_SKIP() << "no pseudo-terminal can be opened here";
  ASSERT_EQ(unlockpt(terminal), 0);
  const pid_t caller = Spawn("[ -t 0 ] && read -r line && echo $line > typed",
                             [&] { dup2(open(ptsname(terminal), O_RDWR), STDIN_FILENO); });
  ASSERT_EQ(write(terminal, "hello\n", 6), 6);
  waitpid(caller, nullptr, 0);
  close(terminal);
  EXPECT_EQ(Read("typed"), "hello\n");
}

}  // namespace
}  // namespace rmacheck
