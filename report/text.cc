#include "report/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <span>
#include <sstream>

#include "traces/shell_words.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostJobs = 5;
constexpr std::size_t kMostLibraryFrames = 5;
constexpr std::size_t kMostCallersOfAllocation = 3;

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
void WriteCallers(const Report& report, const Site& site, std::ostream& out,
                  std::size_t most = SIZE_MAX) {
  const std::vector<Frame> path = CallPath(site);
  for (const Frame& caller : std::span(path).subspan(1, std::min(most, path.size() - 1)))
    WriteLine(out, fmt::format("        called from {}", report.sources.Where(caller)));
}

void WriteSource(const Report& report, const Frame& frame, std::ostream& out) {
  for (SourceLine& line : report.sources.Excerpt(frame, 0)) {
    std::ranges::replace(line.text, '\t', ' ');
    line.text.erase(0, line.text.find_first_not_of(' '));
    WriteLine(out, "        | " + line.text);
  }
}

void WriteLocations(const Report& report, const sim::Finding& finding, std::ostream& out) {
  std::size_t width = 0;
  for (const auto* locations : {&finding.sides, &finding.context}) {
    for (const sim::Location& location : *locations)
      width = std::max(width, report.Where(location.place).size());
  }
  const auto write = [&](const char* mark, const sim::Location& location) {
    const sim::CallInstance& place = location.place;
    WriteLine(out, fmt::format("  {} {:{}}  {}  {} {}", mark, report.Where(place), width,
                               place.who(), location.name(), location.detail));
  };
  for (const sim::Location& side : finding.sides) {
    write("-->", side);
    WriteSource(report, report.FrameOf(side.place), out);
    WriteLibraryFrames(report.info.sites[side.place.site], out);
    WriteCallers(report, report.info.sites[side.place.site], out);
  }
  for (const sim::Location& location : finding.context) {
    write(" | ", location);
    // The line itself is often a wrapper's, which all allocations share.
    if (AllocatesBlock(location.place.op) || location.place.op == Op::kPoolAlloc)
      WriteCallers(report, report.info.sites[location.place.site], out, kMostCallersOfAllocation);
  }
}

void WriteJobsOf(const Report& report, const ReportedFinding& reported, std::ostream& out) {
  const std::size_t shown = std::min(reported.jobs.size(), kMostJobs);
  for (std::size_t number = 0; number < shown; ++number)
    WriteLine(out, "   =  in " + report.result.jobs[reported.jobs[number]].title());
  if (const auto more = static_cast<std::int64_t>(reported.jobs.size() - shown))
    WriteLine(out, "   =  and in " + Count(more, "more job"));
}

// It colours the start of the first line, up to `end`.
void WriteColoured(const std::string& text, const char* colour, char end, std::ostream& out) {
  const std::size_t length = text.find(end);
  out << "\033[1;" << colour << 'm' << text.substr(0, length) << "\033[0m" << text.substr(length);
}

}  // namespace

void WriteLine(std::ostream& out, std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  out << Printable(std::move(line)) << '\n';
}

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
    evidence +=
        "; step through it with: rmacheck replay " + QuotedForShell({report.witness_files[number]});
  }
  return evidence;
}

void WriteCause(const Report& report, const CauseOfFindings& each, std::ostream& out) {
  WriteLine(out, "cause: " + each.cause.change);
  WriteLine(out, "  --> " + report.sources.Where(each.cause.line));
  WriteSource(report, each.cause.line, out);
  WriteLine(out, "   =  " + DescribeProof(report, each));
  out << '\n';
}

void WriteFinding(const Report& report, std::size_t number, std::ostream& out) {
  const ReportedFinding& reported = report.result.findings[number];
  const sim::Finding& finding = reported.finding;
  WriteLine(out, fmt::format("{}[{}]: {}", sim::Name(finding.severity), sim::Name(finding.kind),
                             finding.message));
  WriteLocations(report, finding, out);
  for (const std::string& note : report.Notes(reported)) WriteLine(out, "   =  " + note);
  WriteJobsOf(report, reported, out);
  if (reported.cause &&
      ListCauses(report.result).front().findings.size() < report.result.findings.size())
    WriteLine(out, "   =  cause: " + DescribeCause(report, *reported.cause));
  WriteLine(out, "   =  help: " + finding.advice);
  WriteLine(out, "   =  " + DescribeEvidence(report, number));
  out << '\n';
}

void WriteTextReport(const Report& report, bool colour, std::ostream& out) {
  constexpr const char* kRed = "31";
  constexpr const char* kGreen = "32";
  constexpr const char* kYellow = "33";
  constexpr const char* kCyan = "36";
  if (!report.result.jobs.empty()) WriteOverview(report, out);
  for (const CauseOfFindings& each : ListCauses(report.result)) {
    std::ostringstream text;
    WriteCause(report, each, colour ? text : out);
    if (colour) WriteColoured(text.str(), kCyan, ':', out);
  }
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
