// What a check comes to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/finding.h"
#include "traces/trace.h"

namespace rmacheck {

struct WrongBytes {
  std::int64_t offset = 0;  // in the window or file
  std::string expected;
  std::string actual;  // shorter where the file ends
};

// A line of the program, and the change to it that removes a finding.
struct Cause {
  Frame line;
  std::string change;
  bool verified = false;  // otherwise the budget ran out first, and only the witness was tried
  bool searched = false;  // all schedules were tried again, and not only the recorded calls

  bool operator==(const Cause&) const = default;
};

// Why a finding has no cause.
enum class NoCause : std::uint8_t { kNotSought, kNoChangeWorks, kOutOfTime };

struct ReportedFinding {
  sim::Finding finding;
  std::int64_t count = 1;
  std::string witness;
  // The call at each note's moment. Notes that are added later, without a moment, need no entry.
  std::vector<std::optional<sim::CallInstance>> note_places;
  std::string reproducer;                 // a C program, from conform
  std::vector<std::size_t> jobs;          // those of Result::jobs that have it
  std::optional<WrongBytes> wrong_bytes;  // of a corruption in a recording
  bool is_slip = false;  // its advice names the very mistake, which more order would only hide
  std::optional<Cause> cause;
  NoCause no_cause = NoCause::kNotSought;
};

inline bool IsError(const ReportedFinding& reported) {
  return reported.finding.severity == sim::Severity::kError;
}

// Something that the verdict does not cover.
struct Gap {
  std::string what;
  std::optional<sim::CallInstance> place;
  bool fatal = false;  // it rules out a clean verdict
  std::int64_t count = 1;
  bool of_early_end = false;      // a rank has aborted, or has not reached MPI_Finalize
  bool is_explorable = false;     // a search of the program's schedules closes it
  std::vector<std::size_t> jobs;  // of a fatal one: those of Result::jobs that have it
};

struct Coverage {
  std::int64_t events = 0;
  std::int64_t windows = 0;
  std::int64_t one_sided_operations = 0;
  std::int64_t accesses = 0;  // ranges of loads and stores
  std::int64_t files = 0;
  std::int64_t file_accesses = 0;
  std::int64_t pes = 0;                        // the ranks that have initialised OpenSHMEM
  std::optional<std::int64_t> compared;        // operations whose bytes were, in a trace with data
  std::optional<std::int64_t> library_events;  // in a deep trace
  std::optional<std::int64_t> programs;        // that conform has played
};

// What the check of a model has besides.
struct ModelCoverage {
  std::string name;
  std::string parameters;       // "N=3, BUG=0"
  std::int64_t executions = 0;  // that finished; with state caching, the states that they end in
  std::int64_t moves = 0;
  bool exhaustive = false;
  bool fair = false;
  std::string symmetry;
  std::vector<std::pair<std::string, std::string>>
      sweep;  // the parameters tried, and their verdicts
};

// What the reruns of a real program have besides.
struct Exploration {
  std::int64_t schedules = 0;  // of different classes, also those before it was resumed
  std::int64_t launches = 0;   // since then, for whatever purpose
  std::int64_t random = 0;     // those among them that chose at random
  std::int64_t waiting = 0;    // schedules that are known to be left
  bool finished = false;
  std::optional<std::int64_t> deviations;  // if not, all with at most this many have been run
};

enum class Verdict : std::uint8_t { kClean, kFindings, kInconclusive };

// One job of a suite.
struct CheckedJob {
  std::string name;
  std::string program;  // with its arguments
  std::string trace;    // its folder
  Rank ranks = 0;
  bool complete = false;  // it has no fatal gap

  [[nodiscard]] std::string title() const {
    return program.empty() ? name : name + " (" + program + ")";
  }
};

struct Result {
  std::vector<ReportedFinding> findings;  // errors first
  std::vector<Gap> gaps;
  std::string next_step;  // where no finding tells one
  Coverage coverage;
  std::optional<ModelCoverage> model;
  std::optional<Exploration> exploration;
  std::vector<CheckedJob> jobs;  // empty unless a suite was checked
  std::int64_t states = 0;       // visited by searches
  double seconds = 0;

  // Warnings count only if `strict`.
  [[nodiscard]] Verdict verdict(bool strict) const;
  [[nodiscard]] Verdict VerdictOfJob(std::size_t job, bool strict) const;
};

// A result, and the sites that its places refer to.
struct Account {
  TraceInfo info;
  Result result;

  [[nodiscard]] bool HasError() const { return result.verdict(false) == Verdict::kFindings; }
};

}  // namespace rmacheck
