#include <iostream>

#include "cli/check_recording.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/recording.h"
#include "cli/steered_launch.h"
#include "cli/verdict.h"
#include "traces/open_trace.h"

namespace rmacheck {
namespace {

Account RunAndCheck(const Options& options, const std::filesystem::path& folder) {
  if (options.input.empty()) return CheckRecording(options, Record(options, folder), folder);
  return LaunchForced(options, {.trace_folder = folder, .timeout_seconds = options.timeout_seconds},
                      *OpenTrace(options.input), options.input)
      .account;
}

}  // namespace

// The report goes to standard error, since standard output is the program's.
ExitStatus RunCommand(const Options& options) {
  if (OwnRank(options)) {
    throw InputError(
        "run goes before the launcher; after it, use rmacheck record -o DIR, and then rmacheck "
        "check DIR");
  }
  const std::filesystem::path folder = std::filesystem::path(options.output) / "trace";
  Inputs(options).RequireOutsideTrace(folder);
  const Reporter reporter(options);
  Account account = RunAndCheck(options, folder);
  if (options.confirm) Confirm(options, account);
  return reporter.Conclude(account.info, std::move(account.result), true, std::cerr);
}

}  // namespace rmacheck
