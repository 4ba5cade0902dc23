// Checks what a command has recorded: one job, a suite of them, or nothing.
#pragma once

#include <tbb/global_control.h>

#include <filesystem>
#include <memory>

#include "checker/check.h"
#include "cli/options.h"
#include "cli/recording/recording.h"

namespace rmacheck {

// Checks keep to --jobs threads for as long as the result lives.
[[nodiscard]] std::unique_ptr<tbb::global_control> LimitThreads(const LimitOptions& options);

// The first Ctrl-C gives a report of what is known, and the second ends the process.
void EndChecksOnInterrupt();

// As OpenTrace, but a folder that no rmacheck has completed gets what its notes and this machine's
// programs can tell.
std::unique_ptr<Trace> OpenRecording(const std::filesystem::path& path);

// One job, as `options` ask. `path` is where the trace is from.
Result CheckJob(const CheckingOptions& options, const Trace& trace,
                const std::filesystem::path& path, CheckOptions how);
std::unique_ptr<Trace> OpenJob(const CheckingOptions& options, const std::filesystem::path& path);

bool IsSuite(const std::filesystem::path& path);
// Each job in turn, with the findings merged. Throws InputError.
Account CheckSuite(const CheckingOptions& options, const std::filesystem::path& folder);

// What could not be read, or was never recorded, is a gap.
Account CheckRecording(const CheckingOptions& options, const Recording& recording,
                       const std::filesystem::path& trace_folder);

}  // namespace rmacheck
