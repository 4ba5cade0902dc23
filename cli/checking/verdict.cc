#include "cli/checking/verdict.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>

#include "checker/deadline.h"
#include "cli/files/files.h"
#include "cli/files/witness_files.h"
#include "report/formats.h"
#include "report/surplus_paths.h"

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

struct ReportFormat {
  std::string ReportOptions::*path;
  std::string (*format)(const Report&);
};
constexpr ReportFormat kReportFormats[] = {{&ReportOptions::json, FormatJsonReport},
                                           {&ReportOptions::sarif, FormatSarifReport},
                                           {&ReportOptions::junit, FormatJunitReport},
                                           {&ReportOptions::html, FormatHtmlReport}};

// It looks again, since the program may have written a file of this name meanwhile.
void Replace(const fs::path& file, FileKind kind, std::string_view contents) {
  RequireReplaceable(file, kind);
  WriteWholeFile(file, contents);
}

std::vector<Suppression> LoadSuppressions(const ReportOptions& options) {
  std::vector<Suppression> entries;
  for (const std::string& file : options.suppressions) {
    for (Suppression& entry : ParseSuppressions(ReadWholeFile(file, kLargestList), file))
      entries.push_back(std::move(entry));
  }
  return entries;
}

std::string ReadIfThere(const std::string& file) {
  std::error_code missing;
  return fs::is_regular_file(file, missing) && !IsStream(file) ? ReadWholeFile(file, kLargestList)
                                                               : "";
}

// By the environment, which the workers of a search inherit.
void DeclareLibraryFolders(const std::vector<std::string>& folders) {
  if (folders.empty()) return;
  const char* const earlier = std::getenv(kLibraryFoldersVariable);
  std::string list = earlier != nullptr ? earlier : "";
  for (const std::string& folder : folders) {
    if (folder.find(':') != std::string::npos)
      throw InputError("--library-dir " + folder + ": write * in place of a colon");
    list += ':' + folder;
  }
  setenv(kLibraryFoldersVariable, list.c_str(), 1);
}

bool WantsColour(const std::ostream& out) {
  const auto setting = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return isatty(&out == &std::cerr ? STDERR_FILENO : STDOUT_FILENO) != 0 &&
         setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

// Throws InputError if one of them cannot be written, is an input or a file of the user's, or has
// the same path as another or as a witness.
void RequireSafeOutputs(const ReportOptions& options, const Inputs& inputs,
                        const std::vector<Output>& outputs) {
  std::set<fs::path> taken;
  for (const auto& [file, kind] : outputs) {
    RequireWritable(file);
    // To read a list of known findings and to write the same one is how it is brought up to date.
    ReportOptions kept = options;
    if (kind == FileKind::kBaseline) kept.baseline.clear();
    if (kind == FileKind::kSuppressions) kept.suppressions.clear();
    WithTriageLists(inputs, kept).RequireOutsideFile(file);
    RequireReplaceable(file, kind);
    if (IsStream(file)) continue;
    const fs::path resolved = Resolve(file);
    if (!taken.insert(resolved).second)
      throw InputError(file.string() + ": two outputs of this command would go to this file");
    if (resolved.parent_path() == Resolve(options.output) && IsNamedAsWitness(resolved))
      throw InputError(file.string() + ": this name is kept for a witness; choose another");
  }
}

}  // namespace

Inputs WithTriageLists(Inputs inputs, const ReportOptions& options) {
  for (const std::string& file : options.suppressions) inputs.other_files.push_back(file);
  inputs.other_files.push_back(options.baseline);
  return inputs;
}

Reporter::Reporter(const ReportOptions& options, const Inputs& inputs, std::vector<Output> other)
    : options_(options),
      inputs_(WithTriageLists(inputs, options)),
      sources_(options.source_root),
      suppressions_(LoadSuppressions(options)) {
  DeclareLibraryFolders(options.library_folders);
  if (!options.baseline.empty())
    baseline_ = ParseBaseline(ReadWholeFile(options.baseline, kLargestList), options.baseline);
  std::vector<Output> outputs = std::move(other);
  outputs.push_back({options.write_baseline, FileKind::kBaseline});
  outputs.push_back({options.write_suppressions, FileKind::kSuppressions});
  for (const auto& [member, format] : kReportFormats)
    outputs.push_back({options.*member, FileKind::kReport});
  std::erase_if(outputs, [](const Output& output) { return output.file.empty(); });
  RequireSafeOutputs(options, inputs, outputs);
  std::error_code ignored;
  for (const auto& [file, kind] : outputs) {
    if (kind == FileKind::kReport && !IsStream(file) && IsOwn(file, kind))
      fs::remove(Resolve(file), ignored);
  }
}

Triage Reporter::SetAside(const TraceInfo& info, Result& result) const {
  Triage triage;
  triage.Suppress(suppressions_, info, result);
  // A run that has checked nothing must not empty a baseline.
  if (!options_.write_baseline.empty() && (result.coverage.events > 0 || result.model))
    Replace(options_.write_baseline, FileKind::kBaseline,
            FormatBaseline(TakeBaseline(info, result)));
  triage.Subtract(baseline_, options_.baseline, info, result);
  if (const std::string& file = options_.write_suppressions; !file.empty())
    Replace(file, FileKind::kSuppressions,
            ExtendSuppressions(ReadIfThere(file), file, info, result));
  return triage;
}

bool Reporter::HasNewError(const Account& account) const {
  Result result{.findings = account.result.findings};
  Triage triage;
  triage.Suppress(suppressions_, account.info, result);
  triage.Subtract(baseline_, options_.baseline, account.info, result);
  return std::ranges::any_of(result.findings, IsError);
}

ExitStatus Reporter::Conclude(const TraceInfo& info, Result result, bool save_witnesses,
                              std::ostream& out) const {
  if (Deadline::interrupted && std::ranges::any_of(result.gaps, &Gap::fatal)) {
    result.gaps.insert(result.gaps.begin(),
                       {.what = "the check was interrupted, which ends its time", .fatal = true});
  }
  Report report{.info = info, .result = result, .strict = options_.strict};
  report.triage = SetAside(info, result);
  FoldSurplusPaths(info, result);
  if (save_witnesses) {
    try {
      const auto paths = NameWitnesses(options_.output, inputs_, result.findings.size());
      for (std::size_t number = 0; number < paths.size(); ++number)
        WriteWholeFile(paths[number], result.findings[number].witness, /*owner_only=*/true);
      report.witness_files = {paths.begin(), paths.end()};
    } catch (const InputError& error) {
      std::cerr << "rmacheck: the witnesses are not saved: " << Printable(error.what()) << '\n';
    }
  }
  return Announce(std::move(report), out);
}

ExitStatus Reporter::Announce(Report report, std::ostream& out) const {
  report.sources = sources_;
  Deadline::interrupted = false;  // the page's own checks are short, and must be whole
  // The files come first, since a reader such as `head` may end this process.
  std::exception_ptr failure;
  for (const auto& [member, format] : kReportFormats) {
    try {
      if (!(options_.*member).empty()) Replace(options_.*member, FileKind::kReport, format(report));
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
