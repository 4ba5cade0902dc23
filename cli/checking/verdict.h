// The end of every command that gives a verdict.
#pragma once

#include <iosfwd>
#include <vector>

#include "checker/result.h"
#include "cli/files/inputs.h"
#include "cli/files/own_files.h"
#include "cli/options.h"
#include "report/report.h"
#include "traces/trace.h"

namespace rmacheck {

struct Output {
  std::filesystem::path file;
  FileKind kind;
};

// Adds the suppressions and the baseline that a report reads.
Inputs WithTriageLists(Inputs inputs, const ReportOptions& options);

class Reporter {
 public:
  // Throws InputError if a report or one of the command's `other` outputs may not be written, or a
  // list of findings to set aside cannot be read, so that no run is wasted on that. Removes earlier
  // reports, which must not pass for this run's.
  Reporter(const ReportOptions& options, const Inputs& inputs, std::vector<Output> other = {});

  // Writes the report to `out`, and in the other formats asked for. With `save_witnesses`, each
  // finding's witness goes into the output folder.
  ExitStatus Conclude(const TraceInfo& info, Result result, bool save_witnesses,
                      std::ostream& out) const;

  // The same, for a report whose witnesses are saved.
  ExitStatus Announce(Report report, std::ostream& out) const;

  // Whether it has an error that no suppression or baseline sets aside.
  [[nodiscard]] bool HasNewError(const Account& account) const;

  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] bool strict() const { return options_.strict; }
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

 private:
  Triage SetAside(const TraceInfo& info, Result& result) const;

  const ReportOptions& options_;
  Inputs inputs_;
  Sources sources_;
  std::vector<Suppression> suppressions_;
  Baseline baseline_;
};

}  // namespace rmacheck
