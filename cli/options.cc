#include "cli/options.h"
#include "traces/file_model.h"

namespace rmacheck {

void AddOwnMpiOptions(Command& command, LaunchOptions& options, const char* ranks_meaning) {
  command.Add("-n,--ranks N", &options.ranks, ranks_meaning);
  command.Add("--seed S", &options.seed, "The seed of the choices that are made by chance");
}

void AddDepthOptions(Command& command, LaunchOptions& options) {
  command.Add("--data", &options.data, "Also record and check the bytes moved");
  command.Add("--data-limit MB", &options.data_megabytes,
              "Keep no more bytes once a rank's trace has this size",
              {.shows_default = true, .needs = "--data"});
  AddDeep(command, options.deep);
}

void AddDeep(Command& command, bool& deep) {
  command.Add("--deep", &deep, "Also record and check what the MPI library does inside");
}

void AddLimitOptions(Command& command, LimitOptions& options, const char* timeout_meaning,
                     const char* jobs_meaning) {
  command.Add("--timeout SECONDS", &options.timeout_seconds, timeout_meaning);
  command.Add("-j,--jobs N", &options.jobs, jobs_meaning, {.most = 4096});
}

void AddConsistencyOptions(Command& command, CheckingOptions& options) {
  command.Add("--separate", &options.separate,
              "Check loads and stores under MPI's separate memory model");
  command.Add("--file-model MODEL", &options.file_model,
              "Check all file accesses as on such a file system: posix, commit, session or mpi",
              {.choices = {std::next(std::begin(kFileModelNames)), std::end(kFileModelNames)}});
}

void AddExpectAbort(Command& command, CheckingOptions& options) {
  command.Add("--expect-abort PATTERN", &options.expected_aborts,
              "Jobs whose program and arguments contain this may end early; * is any text");
}

void AddOutput(Command& command, ReportOptions& options, const char* meaning) {
  command.Add("-o,--output DIR", &options.output, meaning,
              {.shows_default = true, .given = &options.output_chosen});
}

void AddReportOptions(Command& command, ReportOptions& options) {
  command.Add("--json FILE", &options.json, "Also write the report as JSON");
  command.Add("--html FILE", &options.html, "Also write a page with a timeline of each finding");
  command.Add("--sarif FILE", &options.sarif, "Also write the report as SARIF 2.1.0");
  command.Add("--junit FILE", &options.junit, "Also write the report as JUnit XML");
  command.Add("--source-root DIR", &options.source_root,
              "Show source from this folder alone; the default is the current repository");
  command.Add("--library-dir DIR", &options.library_folders,
              "Take the code in this folder for a library, and report its callers' lines");
  command.Add("--strict", &options.strict, "Let warnings count as findings");
}

void AddTriageOptions(Command& command, ReportOptions& options) {
  const OptionTraits triage{.group = "Known findings"};
  command.Add("--suppressions FILE", &options.suppressions,
              "Set aside the findings that this file matches", triage);
  command.Add("--write-suppressions FILE", &options.write_suppressions,
              "Add an entry for each reported finding to this file", triage);
  command.Add("--baseline FILE", &options.baseline, "Set aside the findings that this file lists",
              triage);
  command.Add("--write-baseline FILE", &options.write_baseline,
              "List this run's findings in this file", triage);
}

void AddLibrary(Command& command, std::string& library, OptionTraits traits) {
  command.Add("--library FILE", &library,
              "The MPI library to load, if it is not the launcher's own", std::move(traits));
}

}  // namespace rmacheck
