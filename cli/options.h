// The groups of options that several commands share. A command's options derive from those it has.
#pragma once

#include "cli/command.h"

namespace rmacheck {

// The job to launch, and how much of it to record.
struct LaunchOptions {
  std::vector<std::string> launcher;  // the command after "--"
  std::string ranks;                  // if given, the command runs on rmacheck's own MPI
  std::uint64_t seed = 0;
  bool data = false;
  std::int64_t data_megabytes = 1000;
  bool deep = false;
};
void AddOwnMpiOptions(Command& command, LaunchOptions& options, const char* ranks_meaning);
void AddDepthOptions(Command& command, LaunchOptions& options);
void AddDeep(Command& command, bool& deep);

struct LimitOptions {
  double timeout_seconds = 0;
  std::int64_t jobs = 0;  // 0 for as many as the cores allow
};
void AddLimitOptions(Command& command, LimitOptions& options,
                     const char* timeout_meaning = "Stop after this long, as inconclusive",
                     const char* jobs_meaning = "Threads to check with; the default is all cores");

// How a trace is checked.
struct CheckingOptions : LimitOptions {
  bool separate = false;
  std::string file_model;  // empty for the default
  std::vector<std::string> expected_aborts;
  bool shows_seconds = false;  // the command sets it, not the user
};
void AddConsistencyOptions(Command& command, CheckingOptions& options);
void AddExpectAbort(Command& command, CheckingOptions& options);

// Where a verdict goes, and which findings are set aside.
struct ReportOptions {
  std::string output = "rmacheck.out";
  bool output_chosen = false;
  std::string json;
  std::string html;
  std::string sarif;
  std::string junit;
  std::string source_root;
  std::vector<std::string> library_folders;
  bool strict = false;
  std::vector<std::string> suppressions;
  std::string write_suppressions;
  std::string baseline;
  std::string write_baseline;
};
void AddOutput(Command& command, ReportOptions& options, const char* meaning);
void AddReportOptions(Command& command, ReportOptions& options);
void AddTriageOptions(Command& command, ReportOptions& options);

void AddLibrary(Command& command, std::string& library, OptionTraits traits = {});

}  // namespace rmacheck
