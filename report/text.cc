#include "report/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <span>
#include <sstream>

namespace rmacheck {
namespace {

constexpr std::size_t kMostJobs = 5;
constexpr std::size_t kMostLibraryFrames = 5;

void WriteLine(std::ostream& out, std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  out << Printable(std::move(line)) << '\n';
}

std::string NameInLibrary(const Frame& frame) {
  std::string place =
      frame.file.empty() ? "" : fmt::format("{}:{}", BaseName(frame.file), frame.line);
  if (frame.function.empty() && !place.empty()) return place;
  if (LibraryOf(frame) == Library::kMpi4py) return "mpi4py";
  const std::string_view module = BaseName(frame.module);
  if (frame.function.empty()) return std::string(module.substr(0, module.find('.')));
  // A C++ function's parameters can fill many lines.
  const std::string name = frame.function.substr(0, frame.function.find_first_of("(<", 1));
  return place.empty() ? name : fmt::format("{} ({})", name, place);
}

// What the user's line calls, and how that gets to MPI.
void WriteLibraryFrames(const Site& site, std::ostream& out) {
  std::vector<std::string> names;
  for (const Frame& frame : LibraryFrames(site)) {
    std::string name = NameInLibrary(frame);
    // Frames without a name tell nothing once the library is known.
    const bool tells = names.empty() || !frame.function.empty() || !frame.file.empty();
    if (tells && (names.empty() || names.back() != name)) names.push_back(std::move(name));
  }
  if (names.empty()) return;
  if (names.size() > kMostLibraryFrames) {
    names.erase(names.begin() + 2, names.end() - 2);
    names.insert(names.begin() + 2, "...");
  }
  WriteLine(out, fmt::format("        through {}", fmt::join(names, " > ")));
}

// They tell apart the findings that go through one helper function.
void WriteCallers(const Site& site, std::ostream& out) {
  const std::vector<Frame> path = CallPath(site);
  for (const Frame& caller : std::span(path).subspan(1))
    WriteLine(out, fmt::format("        called from {}", Where(caller)));
}

void WriteLocations(const Report& report, const sim::Finding& finding, std::ostream& out) {
  std::size_t width = 0;
  for (const auto* locations : {&finding.sides, &finding.context}) {
    for (const sim::Location& location : *locations)
      width = std::max(width, Where(report.FrameOf(location.place)).size());
  }
  const auto write = [&](const char* mark, const sim::Location& location) {
    const sim::CallInstance& place = location.place;
    WriteLine(out, fmt::format("  {} {:{}}  {}  {} {}", mark, Where(report.FrameOf(place)), width,
                               place.who(), location.name(), location.detail));
  };
  for (const sim::Location& side : finding.sides) {
    write("-->", side);
    for (SourceLine& line : report.sources.Excerpt(report.FrameOf(side.place), 0)) {
      std::ranges::replace(line.text, '\t', ' ');
      line.text.erase(0, line.text.find_first_not_of(' '));
      WriteLine(out, "        | " + line.text);
    }
    WriteLibraryFrames(report.info.sites[side.place.site], out);
    WriteCallers(report.info.sites[side.place.site], out);
  }
  for (const sim::Location& location : finding.context) write(" | ", location);
}

void WriteJobsOf(const Report& report, const ReportedFinding& reported, std::ostream& out) {
  const std::size_t shown = std::min(reported.jobs.size(), kMostJobs);
  for (std::size_t number = 0; number < shown; ++number)
    WriteLine(out, "   =  in " + report.result.jobs[reported.jobs[number]].title());
  if (const auto more = static_cast<std::int64_t>(reported.jobs.size() - shown))
    WriteLine(out, "   =  and in " + Count(more, "more job"));
}

std::string Tally(const Report& report) {
  const auto& findings = report.result.findings;
  const auto errors = std::ranges::count_if(findings, IsError);
  const auto warnings = std::ssize(findings) - errors;
  std::string tally = errors > 0 ? Count(errors, "error") : std::string(Name(report.verdict()));
  if (warnings == 0) return tally;
  if (errors == 0 && report.strict)
    return Count(warnings, "warning") + ", and --strict counts warnings";
  return tally + (errors > 0 ? " and " : ", with ") + Count(warnings, "warning");
}

void WriteModelCoverage(const Report& report, std::ostream& out) {
  const ModelCoverage& model = *report.result.model;
  for (const auto& [parameters, verdict] : model.sweep)
    WriteLine(out, fmt::format("  swept: {}: {}", parameters, verdict));
  if (!model.sweep.empty() && report.verdict() == Verdict::kFindings)
    WriteLine(out, "  smallest failure: " + model.parameters);
  WriteLine(out, fmt::format("  checked: {} {}{}{}, on {}",
                             model.exhaustive ? "every schedule and choice of" : "part of",
                             model.name, model.parameters.empty() ? "" : " with ", model.parameters,
                             Count(report.info.ranks, "rank")));
  const std::string states =
      report.result.states > 0 ? Count(report.result.states, "state") + ", " : "";
  WriteLine(out,
            fmt::format("  stats: {}{}, {}, {:.2f} s{}{}", states, Count(model.moves, "move"),
                        Count(model.executions, states.empty() ? "finished run" : "final state"),
                        report.result.seconds, model.symmetry.empty() ? "" : "; ", model.symmetry));
  for (const std::string& limit : report.Limits()) WriteLine(out, "  not checked: " + limit);
}

void WriteConformCoverage(const Report& report, std::ostream& out) {
  const Coverage& coverage = report.result.coverage;
  WriteLine(out, fmt::format("  checked: {} on {} of {}: {}, and the bytes of {}",
                             Count(coverage.programs.value_or(0), "program"),
                             Count(report.info.ranks, "rank"),
                             report.info.library.substr(0, report.info.library.find(',')),
                             Count(coverage.events, "call"),
                             Count(coverage.compared.value_or(0), "operation")));
  for (const std::string& limit : report.Limits()) WriteLine(out, "  not checked: " + limit);
}

void WriteSearch(const Exploration& search, const Result& result, std::ostream& out) {
  const std::string extent = search.finished     ? ", and the search finished"
                             : search.deviations ? ", among them all with at most " +
                                                       Count(*search.deviations, "deviation")
                                                 : "";
  const std::string random =
      search.random > 0 ? fmt::format(", {} of them random,", search.random) : "";
  WriteLine(out,
            fmt::format("  explored: {}{}; {}{} in {:.1f} s", Count(search.schedules, "schedule"),
                        extent, Count(search.launches, "launch", "es"), random, result.seconds));
}

std::string Extent(const Report& report) {
  std::string ranks = Count(report.info.ranks, "rank");
  const std::vector<CheckedJob>& jobs = report.result.jobs;
  if (jobs.empty()) return ranks;
  int clean = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job)
    clean += report.result.VerdictOfJob(job, report.strict) == Verdict::kClean ? 1 : 0;
  return fmt::format("{} of up to {}, {} of them clean", Count(std::ssize(jobs), "job"), ranks,
                     clean);
}

void WriteTriage(const Triage& triage, std::ostream& out) {
  if (!triage.suppressed.empty())
    WriteLine(out, "  suppressed: " + Count(std::ssize(triage.suppressed), "finding"));
  for (const std::string& place : triage.unused) WriteLine(out, "  unused suppression: " + place);
  if (!triage.known.empty())
    WriteLine(out, "  in the baseline: " + Count(std::ssize(triage.known), "finding"));
  if (triage.gone > 0)
    WriteLine(out, "  in the baseline, but not in this run: " + Count(triage.gone, "finding"));
}

// It colours the start of the first line, up to `end`.
void WriteColoured(const std::string& text, const char* colour, char end, std::ostream& out) {
  const std::size_t length = text.find(end);
  out << "\033[1;" << colour << 'm' << text.substr(0, length) << "\033[0m" << text.substr(length);
}

}  // namespace

std::string DescribeEvidence(const Report& report, std::size_t number) {
  const ReportedFinding& reported = report.result.findings[number];
  const sim::Finding& finding = reported.finding;
  std::string evidence = report.result.model ? "a run of the model shows it"
                         : finding.certainty == sim::Certainty::kPredicted
                             ? "predicted from another schedule of this run"
                         : finding.certainty == sim::Certainty::kConfirmed
                             ? "confirmed on the real program, and run --schedule repeats it"
                         : reported.count == 1 ? "seen once"
                                               : fmt::format("seen {} times", reported.count);
  if (number < report.witness_files.size() && !report.witness_files[number].empty()) {
    evidence += "; step through it with: rmacheck replay " + report.witness_files[number];
  }
  return evidence;
}

void WriteFinding(const Report& report, std::size_t number, std::ostream& out) {
  const ReportedFinding& reported = report.result.findings[number];
  const sim::Finding& finding = reported.finding;
  WriteLine(out, fmt::format("{}[{}]: {}", sim::Name(finding.severity), sim::Name(finding.kind),
                             finding.message));
  WriteLocations(report, finding, out);
  for (const std::string& note : report.Notes(reported)) WriteLine(out, "   =  " + note);
  WriteJobsOf(report, reported, out);
  WriteLine(out, "   =  help: " + finding.advice);
  WriteLine(out, "   =  " + DescribeEvidence(report, number));
  out << '\n';
}

void WriteSummary(const Report& report, std::ostream& out) {
  const Coverage& coverage = report.result.coverage;
  WriteLine(out, "rmacheck: " + Tally(report));
  for (const std::string& obstacle : report.Obstacles())
    WriteLine(out, "  incomplete: " + obstacle);
  WriteTriage(report.triage, out);
  if (report.result.model) return WriteModelCoverage(report, out);
  if (coverage.programs) return WriteConformCoverage(report, out);
  if (report.result.exploration) WriteSearch(*report.result.exploration, report.result, out);
  if (coverage.events == 0) return;
  WriteLine(out, fmt::format(
                     "  checked: {} of {}; {} on {}; {} to {}", Count(coverage.events, "call"),
                     Extent(report), Count(coverage.one_sided_operations, "one-sided operation"),
                     Count(coverage.windows, "window"),
                     Count(coverage.file_accesses, "access", "es"), Count(coverage.files, "file")));
  if (report.info.instrumented)
    WriteLine(out, "  checked: " + Count(coverage.accesses, "range") + " of loads and stores");
  if (coverage.compared) {
    WriteLine(out, "  checked: the bytes of " + Count(*coverage.compared, "operation"));
  }
  if (coverage.library_events) {
    WriteLine(out, fmt::format("  checked: the library's heap, and {} inside its calls",
                               Count(*coverage.library_events, "event")));
  }
  if (report.verdict() == Verdict::kClean &&
      coverage.one_sided_operations + coverage.file_accesses == 0) {
    WriteLine(out,
              "  NOTHING TO RACE: this run made no one-sided operation and no MPI file access");
  }
  for (const std::string& limit : report.Limits()) WriteLine(out, "  not checked: " + limit);
  if (report.LacksLines())
    WriteLine(out, "  hint: build the program with -g to see files and lines");
}

void WriteTextReport(const Report& report, bool colour, std::ostream& out) {
  constexpr const char* kRed = "31";
  constexpr const char* kGreen = "32";
  constexpr const char* kYellow = "33";
  for (std::size_t number = 0; number < report.result.findings.size(); ++number) {
    std::ostringstream text;
    WriteFinding(report, number, colour ? text : out);
    if (colour)
      WriteColoured(text.str(), IsError(report.result.findings[number]) ? kRed : kYellow, ':', out);
  }
  if (!colour) return WriteSummary(report, out);
  std::ostringstream text;
  WriteSummary(report, text);
  const Verdict verdict = report.verdict();
  WriteColoured(text.str(),
                verdict == Verdict::kClean      ? kGreen
                : verdict == Verdict::kFindings ? kRed
                                                : kYellow,
                '\n', out);
}

}  // namespace rmacheck
