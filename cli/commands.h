// The commands, each of which returns its exit status and throws InputError for bad input.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace rmacheck {

enum ExitStatus : int {
  kExitClean = 0,
  kExitFindings = 1,
  kExitBadInput = 2,
  kExitInconclusive = 3,
};

// All that a command line can say. Each command reads its own part.
struct Options {
  std::string input;
  std::vector<std::string> launcher;
  std::vector<std::string> folders;
  std::vector<std::string> programs_to_examine;
  std::vector<std::string> expected_aborts;
  std::string output = "rmacheck.out";
  std::string json;
  std::string sarif;
  std::string junit;
  std::string html;
  std::string source_root;
  std::vector<std::string> suppressions;
  std::string write_suppressions;
  std::string baseline;
  std::string write_baseline;
  double timeout_seconds = 0;
  bool strict = false;
  bool data = false;
  std::int64_t data_megabytes = 1000;
  bool deep = false;
  bool separate = false;
  bool distributed = false;
  bool shows_seconds = false;  // while a trace is checked
  int jobs = 0;                // 0 for as many as the cores allow

  bool confirm = false;
  bool resume = false;
  std::int64_t bound = std::numeric_limits<std::int64_t>::max();
  std::int64_t runs = 0;  // 0 for no limit

  std::vector<std::string> definitions;
  std::string model_input;
  std::int64_t random_runs = 0;
  std::uint64_t seed = 1;
  std::int64_t megabytes = 0;
  bool no_reduction = false;
  bool no_symmetry = false;
  bool stateless = false;
  bool has_model_option = false;

  std::vector<std::string> variations;
  std::string only;
  std::string directory;
  std::string library;
  std::string player;
  std::int64_t programs = 0;  // 0 for as many as the time allows

  std::int64_t first_step = 1;
  std::int64_t last_step = 0;  // 0 for a default number of steps
  bool interactive = false;
  std::string shown;  // the windows and files to show
  std::string shown_bytes = "0..1023";

  std::string format = "text";
  std::string chosen_ranks;
  std::int64_t chosen_window = 0;  // 0 for all
  std::string chosen_times;
};

ExitStatus RunCommand(const Options& options);
ExitStatus ExploreCommand(const Options& options);
ExitStatus RecordCommand(const Options& options);
ExitStatus MergeCommand(const Options& options);
ExitStatus DoctorCommand(const Options& options);
ExitStatus CheckCommand(const Options& options);
ExitStatus CheckModelCommand(const Options& options);
ExitStatus ReplayCommand(const Options& options);
ExitStatus ConformCommand(const Options& options);
// Becomes the compiler in `launcher`, and so returns only by throwing.
ExitStatus CcCommand(const Options& options);
ExitStatus ExplainCommand(const Options& options);
ExitStatus DumpCommand(const Options& options);

}  // namespace rmacheck
