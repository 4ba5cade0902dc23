#include "launch/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <set>

#include "launch/descriptor.h"
#include "launch/process_tree.h"
#include "launch/words.h"

namespace rmacheck {
namespace {

void Redirect(const char* output) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
}

// rmacheck's own files, such as those of other jobs, must close when rmacheck closes them.
void CloseOwnFiles(int except) {
  std::vector<int> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    files.push_back(std::atoi(entry.path().filename().c_str()));
  for (const int file : files) {
    if (file != except && fcntl(file, F_GETFD) == FD_CLOEXEC) close(file);
  }
}

// Ending a job takes three steps of this length: ask its launcher, which removes its temporary
// files and ends the ranks on other nodes; ask every process; kill. Open MPI's launcher needs 2 s.
constexpr double kStepSeconds = 4;
constexpr double kPollSeconds = 0.02;
constexpr double kLongestWaitSeconds = 3600;

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Supervisor {
 public:
  Supervisor(const sigset_t& watched, int channel)
      : signals_(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)), channel_(channel) {}

  // Zero, or an errno.
  int Start(const Job& job, const sigset_t& mask) {
    std::vector<std::string> words = job.command;
    std::vector<std::string> settings;
    for (const auto& [name, value] : job.environment) settings.push_back(name + ('=' + value));
    const std::vector<char*> arguments = NullTerminated(words);
    const std::vector<char*> environment = NullTerminated(settings);

    int ends[2];
    if (signals_.get() < 0 || pipe2(ends, O_CLOEXEC) != 0) return errno;
    const Descriptor errors_in(ends[0]);
    Descriptor errors_out(ends[1]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    // An ignored SIGCHLD would discard the command's exit status.
    const sighandler_t inherited = std::signal(SIGCHLD, SIG_DFL);
    command_ = fork();
    if (command_ < 0) return errno;
    int error = 0;
    if (command_ == 0) {
      if (inherited == SIG_IGN) std::signal(SIGCHLD, SIG_IGN);
      sigprocmask(SIG_SETMASK, &mask, nullptr);
      if (!job.output.empty()) Redirect(job.output.c_str());
      execvpe(arguments.front(), arguments.data(), environment.data());
      error = errno;
      _exit(write(errors_out.get(), &error, sizeof error) == sizeof error ? 127 : 126);
    }
    errors_out.Close();
    if (TEMP_FAILURE_RETRY(read(errors_in.get(), &error, sizeof error)) <= 0) return 0;
    waitpid(command_, nullptr, 0);
    return error;
  }

  Outcome Watch(double timeout_seconds) {
    const double deadline = timeout_seconds > 0 ? Now() + timeout_seconds : INFINITY;
    while (Reap() && !command_ended_ && outcome_.interrupt == 0) {
      if (Now() >= deadline) {
        outcome_.timed_out = true;
        break;
      }
      Wait(deadline - Now());
    }
    // What a successful command leaves running, such as a shared ssh connection, is meant to stay.
    if (!command_ended_ || outcome_.wait_status != 0 || outcome_.interrupt != 0) EndJob();
    return outcome_;
  }

 private:
  // False when no descendant is left.
  bool Reap() {
    for (;;) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG);
      if (child <= 0) return child == 0;
      if (child == command_ && !command_ended_) {
        outcome_.wait_status = status;
        command_ended_ = true;
      }
    }
  }

  void Wait(double seconds) {
    pollfd sources[] = {{.fd = signals_.get(), .events = POLLIN},
                        {.fd = channel_, .events = POLLIN}};
    poll(sources, std::size(sources),
         static_cast<int>(std::ceil(1000 * std::clamp(seconds, 0.0, kLongestWaitSeconds))));
    // A signal that comes here directly was sent to the process group, as Ctrl-C is. The command
    // has it already, and Open MPI takes a second one as an order to skip its clean-up.
    signalfd_siginfo info{};
    while (read(signals_.get(), &info, sizeof info) == sizeof info) {
      if (info.ssi_signo == SIGCHLD || outcome_.interrupt != 0) continue;
      outcome_.interrupt = static_cast<int>(info.ssi_signo);
      if (getpgid(command_) == getpgrp()) asked_.insert(command_);
    }
    if (sources[1].revents == 0) return;
    unsigned char relayed = 0;
    if (recv(channel_, &relayed, 1, 0) == 1) {
      ++relayed_interrupts_;
    } else {
      relayed = SIGTERM;  // rmacheck has died
      channel_ = -1;
    }
    if (outcome_.interrupt == 0) outcome_.interrupt = relayed;
  }

  void EndJob() {
    const double start = Now();
    if (!command_ended_ && asked_.insert(command_).second) {
      kill(command_, outcome_.interrupt != 0 ? outcome_.interrupt : SIGTERM);
    }
    // The time limit is for a process that cannot be killed: another user's, or one stuck in I/O.
    while (Reap() && Now() < start + 3 * kStepSeconds) {
      const double elapsed = Now() - start;
      if (elapsed >= 2 * kStepSeconds || relayed_interrupts_ > 1) {
        // Their children become ours, and are killed in the next round.
        for (const pid_t child : ChildrenOf(getpid())) kill(child, SIGKILL);
      } else {
        // When a script dies, the launcher that it started becomes our child.
        for (const pid_t process :
             elapsed < kStepSeconds ? ChildrenOf(getpid()) : DescendantsOf(getpid())) {
          if (!asked_.insert(process).second) continue;
          kill(process, SIGTERM);
          kill(process, SIGCONT);
        }
      }
      Wait(kPollSeconds);
    }
  }

  Descriptor signals_;
  int channel_;
  pid_t command_ = 0;
  bool command_ended_ = false;
  int relayed_interrupts_ = 0;
  std::set<pid_t> asked_;  // to end
  Outcome outcome_;
};

}  // namespace

void Supervise(const Job& job, const sigset_t& interrupts, const sigset_t& command_mask,
               int channel) noexcept {
  sigset_t watched = interrupts;
  sigaddset(&watched, SIGCHLD);
  // Other signals to the process group are the business of rmacheck and the command.
  sigset_t blocked = watched;
  for (const int signal : {SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM}) sigaddset(&blocked, signal);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);

  CloseOwnFiles(channel);
  // rmacheck's handler would pass on, from the command's process, what is meant for the command.
  for (const int signal : kInterrupts) {
    if (sigismember(&interrupts, signal) == 1) std::signal(signal, SIG_DFL);
  }
  Supervisor supervisor(watched, channel);
  SupervisorReport report{.start_error = supervisor.Start(job, command_mask)};
  if (report.start_error == 0) report.outcome = supervisor.Watch(job.timeout_seconds);
  send(channel, &report, sizeof report, MSG_NOSIGNAL);
  _exit(0);
}

}  // namespace rmacheck
