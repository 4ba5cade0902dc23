#include "cli/verdict.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "checker/deadline.h"
#include "cli/files.h"
#include "cli/witness_files.h"
#include "report/html.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/sarif.h"
#include "report/text.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestList = 16 << 20;

struct ReportFormat {
  std::string Options::*path;
  std::string (*format)(const Report&);
};
constexpr ReportFormat kReportFormats[] = {{&Options::json, FormatJsonReport},
                                           {&Options::sarif, FormatSarifReport},
                                           {&Options::junit, FormatJunitReport},
                                           {&Options::html, FormatHtmlReport}};

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code unrelated;
  return !a.empty() &&
         (a.lexically_normal() == b.lexically_normal() || fs::equivalent(a, b, unrelated));
}

std::vector<Suppression> LoadSuppressions(const Options& options) {
  std::vector<Suppression> entries;
  for (const std::string& file : options.suppressions) {
    for (Suppression& entry : ParseSuppressions(ReadWholeFile(file, kLargestList), file))
      entries.push_back(std::move(entry));
  }
  return entries;
}

Baseline LoadBaseline(const std::string& file) {
  return ParseBaseline(ReadWholeFile(file, kLargestList), file);
}

std::string ReadIfThere(const std::string& file) {
  std::error_code missing;
  return fs::is_regular_file(file, missing) ? ReadWholeFile(file, kLargestList) : "";
}

Triage SetAside(const Options& options, const TraceInfo& info, Result& result) {
  Triage triage;
  triage.Suppress(LoadSuppressions(options), info, result);
  const Baseline before = options.baseline.empty() ? Baseline() : LoadBaseline(options.baseline);
  // A run that has checked nothing must not empty a baseline.
  if (!options.write_baseline.empty() && (result.coverage.events > 0 || result.model))
    WriteWholeFile(options.write_baseline, FormatBaseline(TakeBaseline(info, result)));
  triage.Subtract(before, options.baseline, info, result);
  if (const std::string& file = options.write_suppressions; !file.empty())
    WriteWholeFile(file, ExtendSuppressions(ReadIfThere(file), file, info, result));
  return triage;
}

bool WantsColour(const std::ostream& out) {
  const auto setting = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return isatty(&out == &std::cerr ? STDERR_FILENO : STDOUT_FILENO) != 0 &&
         setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

}  // namespace

void PrepareReport(const Options& options) {
  static_cast<void>(Sources(options.source_root));
  LoadSuppressions(options);
  if (!options.baseline.empty()) LoadBaseline(options.baseline);
  // What these two replace or extend must be of their kind.
  ParseBaseline(ReadIfThere(options.write_baseline), options.write_baseline);
  ParseSuppressions(ReadIfThere(options.write_suppressions), options.write_suppressions);
  std::vector<std::string> taken = options.suppressions;
  taken.insert(taken.end(), {options.baseline, options.write_baseline, options.write_suppressions,
                             options.model_input});
  for (const auto& [member, format] : kReportFormats) {
    const std::string& path = options.*member;
    if (IsSameFile(path, options.input))
      throw InputError(path + ": the report would overwrite the trace");
    for (const std::string& other : taken) {
      if (IsSameFile(path, other)) throw InputError(path + ": another option names this file too");
    }
    taken.push_back(path);
  }
  for (const auto& [member, format] : kReportFormats) {
    if (!(options.*member).empty()) ClearForWriting(options.*member);
  }
}

ExitStatus Conclude(const Options& options, const TraceInfo& info, Result result,
                    bool save_witnesses, std::ostream& out) {
  if (Deadline::interrupted && std::ranges::any_of(result.gaps, &Gap::fatal)) {
    result.gaps.insert(result.gaps.begin(),
                       {.what = "the check was interrupted, which ends its time", .fatal = true});
  }
  Report report{.info = info, .result = result, .strict = options.strict};
  report.triage = SetAside(options, info, result);
  if (save_witnesses) {
    try {
      report.witness_files = SaveWitnesses(options.output, options.input, result);
    } catch (const InputError& error) {
      std::cerr << "rmacheck: the witnesses are not saved: " << Printable(error.what()) << '\n';
    }
  }
  return Announce(options, std::move(report), out);
}

ExitStatus Announce(const Options& options, Report report, std::ostream& out) {
  report.sources = Sources(options.source_root);
  Deadline::interrupted = false;  // the page's own checks are short, and must be whole
  // The files come first, since a reader such as `head` may end this process.
  std::exception_ptr failure;
  for (const auto& [member, format] : kReportFormats) {
    try {
      if (!(options.*member).empty()) WriteWholeFile(options.*member, format(report));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  WriteTextReport(report, WantsColour(out), out);
  out.flush();
  if (failure) std::rethrow_exception(failure);
  switch (report.verdict()) {
    case Verdict::kClean:
      return kExitClean;
    case Verdict::kFindings:
      return kExitFindings;
    case Verdict::kInconclusive:
      break;
  }
  return kExitInconclusive;
}

}  // namespace rmacheck
