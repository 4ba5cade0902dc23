#include "cli/checking/check_recording.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "checker/deadline.h"
#include "checker/death.h"
#include "checker/merge.h"
#include "cli/checking/progress.h"
#include "cli/recording/completion.h"
#include "traces/binary/manifest.h"
#include "traces/binary/reading/folder_trace.h"
#include "traces/open_trace.h"
#include "traces/printable.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

bool IsFolder(const fs::path& path) {
  std::error_code missing;
  return fs::is_directory(path, missing);
}

bool HasManifest(const fs::path& folder) {
  std::error_code missing;
  return fs::exists(folder / binary::kManifestName, missing);
}

bool MayAbort(const CheckingOptions& options, const TraceInfo& info, const fs::path& path) {
  if (options.expected_aborts.empty()) return false;
  const std::string program = IsFolder(path) ? OriginOf(path).program : "";
  return std::ranges::any_of(options.expected_aborts, [&](const std::string& pattern) {
    const std::string& name = program.empty() ? info.command : program;
    return fnmatch(('*' + pattern + '*').c_str(), name.c_str(), 0) == 0;
  });
}

Account OpenAndCheckJob(const CheckingOptions& options, const fs::path& job, double seconds) {
  const std::unique_ptr<Trace> trace = OpenJob(options, job);
  return {trace->info(), CheckJob(options, *trace, job, {.timeout_seconds = seconds})};
}

Account CheckJobOfSuite(const CheckingOptions& options, const fs::path& job,
                        const Deadline& deadline) {
  try {
    if (deadline.Passed()) throw InputError("the time limit ran out before it");
    return OpenAndCheckJob(options, job, deadline.Remaining());
  } catch (const InputError& error) {
    return {.result = {.gaps = {{.what = error.what(), .fatal = true}}}};
  }
}

}  // namespace

std::unique_ptr<tbb::global_control> LimitThreads(const LimitOptions& options) {
  if (options.jobs == 0) return nullptr;
  return std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                               options.jobs);
}

void EndChecksOnInterrupt() {
  const sigset_t heeded = HeededInterrupts();
  struct sigaction action {};
  action.sa_handler = [](int) { Deadline::interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  if (sigismember(&heeded, SIGINT) == 1) sigaction(SIGINT, &action, nullptr);
}

std::unique_ptr<Trace> OpenRecording(const fs::path& path) {
  if (!IsFolder(path) || HasManifest(path)) return OpenTrace(path);
  return OpenFolder(path, SummariseUncompleted(path, {path}));
}

std::unique_ptr<Trace> OpenJob(const CheckingOptions& options, const fs::path& path) {
  return UnderModels(OpenRecording(path), options.separate,
                     FindFileModel(options.file_model).value_or(FileModel::kDefault));
}

Result CheckJob(const CheckingOptions& options, const Trace& trace, const fs::path& path,
                CheckOptions how) {
  std::optional<Ticker> ticker;
  if (options.shows_seconds) ticker.emplace("checking " + Printable(path));
  how.causes = true;
  Result result = Check(trace, how);
  if (MayAbort(options, trace.info(), path)) ExcuseAbort(trace.info(), result);
  return result;
}

bool IsSuite(const fs::path& path) { return IsFolder(path) && !ListJobFolders(path).empty(); }

Account CheckSuite(const CheckingOptions& options, const fs::path& folder) {
  const Deadline deadline(options.timeout_seconds);
  const std::optional<binary::Manifest> manifest = binary::LoadManifest(folder);
  const std::vector<fs::path> jobs = ListJobs(folder);
  Account suite;
  std::vector<Gap>& gaps = suite.result.gaps;
  const std::string failure = manifest ? manifest->run.failure : DescribeMissingManifest(folder);
  if (!failure.empty()) gaps.push_back({.what = failure, .fatal = true});
  if (manifest && manifest->run.jobs != jobs.size()) {
    gaps.push_back({.what = fmt::format("{}: the run had {} jobs, but the folder holds {}",
                                        folder.string(), manifest->run.jobs, jobs.size()),
                    .fatal = true});
  }
  for (const fs::path& job : jobs) {
    AddJob({.name = job.filename(), .program = OriginOf(job).program, .trace = job},
           CheckJobOfSuite(options, job, deadline), suite);
  }
  suite.result.seconds = deadline.Elapsed();
  return suite;
}

Account CheckRecording(const CheckingOptions& options, const Recording& recording,
                       const fs::path& trace_folder) {
  Account account;
  std::string obstacle = recording.absence;
  try {
    if (obstacle.empty()) {
      account = IsSuite(trace_folder)
                    ? CheckSuite(options, trace_folder)
                    : OpenAndCheckJob(options, trace_folder, options.timeout_seconds);
    }
  } catch (const InputError& error) {
    obstacle = error.what();
  }
  // A manifest tells the failure itself.
  if (obstacle.empty() && HasManifest(trace_folder)) return account;
  for (const std::string& gap : {recording.failure, obstacle}) {
    if (!gap.empty()) account.result.gaps.push_back({.what = gap, .fatal = true});
  }
  return account;
}

}  // namespace rmacheck
