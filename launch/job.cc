#include "launch/job.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>
#include <string_view>

#include "launch/supervisor.h"
#include "traces/trace.h"

namespace rmacheck {
namespace {

[[noreturn]] void CannotRun(const Job& job, const std::string& cause) {
  throw InputError("cannot run '" + job.command.front() + "': " + cause);
}

std::string DescribeSignal(int signal) {
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

RunningJob::RunningJob(const Job& job) : job_(job) {
  if (job.command.empty()) throw InputError("there is no command to run");
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    CannotRun(job, std::strerror(errno));
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);

  // Interrupts wait until both processes are ready for them.
  const sigset_t interrupts = HeededInterrupts();
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, &interrupts, &mask);
  supervisor_ = fork();
  const int fork_error = errno;
  if (supervisor_ == 0) Supervise(job, interrupts, mask, far_end.get());
  relay_.emplace(channel_.get());
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if (supervisor_ < 0) CannotRun(job, std::strerror(fork_error));
}

RunningJob::~RunningJob() {
  if (supervisor_ < 0) return;
  Stop();
  TEMP_FAILURE_RETRY(waitpid(supervisor_, nullptr, 0));
}

void RunningJob::Stop() const { PassOn(SIGTERM, channel_.get()); }

Outcome RunningJob::Wait() {
  SupervisorReport report;
  ssize_t received = 0;
  // A supervisor that leaves a late interrupt unread resets the channel, once, before its report.
  do {
    received = recv(channel_.get(), &report, sizeof report, 0);
  } while (received < 0 && (errno == EINTR || errno == ECONNRESET));
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(supervisor_, &status, 0));
  supervisor_ = -1;
  relay_.reset();
  if (received != sizeof report) return {.wait_status = status != 0 ? status : SIGKILL};
  if (report.start_error != 0) CannotRun(job_, std::strerror(report.start_error));
  return report.outcome;
}

std::string DescribeFailure(const Job& job, const Outcome& outcome) {
  std::ostringstream text;
  if (outcome.timed_out) {
    text << kTimedOut << job.timeout_seconds << " s ended it";
  } else if (outcome.interrupt != 0) {
    text << kInterruptedBy << DescribeSignal(outcome.interrupt);
  } else if (WIFSIGNALED(outcome.wait_status)) {
    text << kKilledBy << DescribeSignal(WTERMSIG(outcome.wait_status));
  } else if (WEXITSTATUS(outcome.wait_status) != 0) {
    text << kExitedWith << WEXITSTATUS(outcome.wait_status);
  }
  return text.str();
}

}  // namespace rmacheck
