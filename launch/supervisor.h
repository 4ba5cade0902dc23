// The process between rmacheck and the user's command. Ranks start sessions of their own, so no
// process group holds a job. As a subreaper with no other children, the supervisor is the ancestor
// of exactly the job's processes, and it can still end them after rmacheck has been killed.
#pragma once

#include <csignal>

#include "launch/job.h"

namespace rmacheck {

struct SupervisorReport {
  Outcome outcome;
  int start_error = 0;  // an errno
};

// Call it in a new process, with `interrupts` blocked. The command gets `command_mask`. Each byte
// from the socket `channel` is a signal to pass on, and a SupervisorReport goes back at the end.
[[noreturn]] void Supervise(const Job& job, const sigset_t& interrupts,
                            const sigset_t& command_mask, int channel) noexcept;

}  // namespace rmacheck
