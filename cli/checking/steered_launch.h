// One steered run of the command after "--": recorded, checked and judged.
#pragma once

#include <filesystem>

#include "checker/systems/program/judge.h"
#include "checker/systems/program/socket_channel.h"
#include "cli/options.h"
#include "launch/job.h"

namespace rmacheck {

// Of a command that both records a program and checks it.
struct ProgramOptions : LaunchOptions, CheckingOptions {
  std::string repair;  // that the recorder is to make, as in kRepairVariable
};

struct LaunchRequest {
  std::filesystem::path trace_folder;
  std::filesystem::path output;  // in a ScratchFolder, for what the program prints; may be empty
  double timeout_seconds = 0;
  steering::Loops* loops = nullptr;
  std::filesystem::path
      undo_folder;  // if given, rmacheck's own MPI keeps there the files that it changes
  bool may_fail = false;
  decltype(steering::RunEnding::is_set_aside) is_set_aside;
  decltype(steering::RunEnding::passing) passing = nullptr;
};

Job JobOf(const ProgramOptions& options, const LaunchRequest& request);

struct Launched {
  Account account;  // empty for a run that only probed a loop
  steering::RunOutcome outcome;
  std::vector<std::string> executables;
  std::string ending;      // such as "rank 2 exits with status 1"; empty if it ended well
  bool cut_short = false;  // by the timeout or an interrupt
  bool lost = false;       // a rank gave up, or made a call that cannot be steered
};

Launched LaunchSteered(const ProgramOptions& options, const LaunchRequest& request,
                       steering::SocketChannel& channel, steering::Driver& driver);

// Forces the schedule of a witness, which messages call `name`.
Launched LaunchForced(const ProgramOptions& options, LaunchRequest request, const Trace& witness,
                      const std::string& name);

// Forces the schedule of each predicted finding, and marks those that happen.
void Confirm(const ProgramOptions& options, const std::filesystem::path& output, Account& account);

}  // namespace rmacheck
