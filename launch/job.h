// Runs the user's command, and ends all of it on a time-out or an interrupt.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/descriptor.h"
#include "launch/interrupts.h"

namespace rmacheck {

using Environment = std::map<std::string, std::string>;

struct Job {
  std::vector<std::string> command;  // its first word is looked up in PATH
  Environment environment;
  double timeout_seconds = 0;  // zero for none
  std::string output;  // if set, the file that takes all that it prints; it then has no input
};

struct Outcome {
  int wait_status = 0;  // of the command, as waitpid gives it
  bool timed_out = false;
  int interrupt = 0;  // the signal that asked this process to stop, if any
};

Environment CurrentEnvironment();

// The command inherits open files, the terminal, the signal mask and ignored signals. SIGINT,
// SIGTERM and SIGHUP are passed on to it instead of ending the caller. Unless the command succeeds
// by itself, no descendant outlives this object, or the caller's death.
class RunningJob {
 public:
  // This and Wait throw InputError if the command cannot be started. `job` must outlive it.
  explicit RunningJob(const Job& job);
  RunningJob(const RunningJob&) = delete;
  ~RunningJob();

  // A file that becomes readable once the job has ended.
  [[nodiscard]] int end() const { return channel_.get(); }
  // As SIGTERM would.
  void Stop() const;
  Outcome Wait();

 private:
  const Job& job_;
  Descriptor channel_{-1};
  std::optional<InterruptRelay> relay_;
  pid_t supervisor_ = -1;
};

inline Outcome RunJob(const Job& job) { return RunningJob(job).Wait(); }

// Why the job did not end well, such as "the program exited with status 3". Empty if it did.
std::string DescribeFailure(const Job& job, const Outcome& outcome);

}  // namespace rmacheck
