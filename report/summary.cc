// The end of the report for people, and the start of a suite's.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/causes.h"
#include "report/formats.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostJobsInOverview = 15;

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
  std::string ranks = Count(report.info.ranks, report.result.coverage.pes > 0 ? "PE" : "rank");
  const std::vector<CheckedJob>& jobs = report.result.jobs;
  if (jobs.empty()) return ranks;
  int clean = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job)
    clean += report.result.VerdictOfJob(job, report.strict) == Verdict::kClean ? 1 : 0;
  return fmt::format("{} of up to {}, {} of them clean", Count(std::ssize(jobs), "job"), ranks,
                     clean);
}

std::string DescribeTargets(const Coverage& coverage) {
  std::string windows = Count(coverage.windows, "window");
  if (coverage.pes == 0) return windows;
  return "symmetric memory" + (coverage.windows > 0 ? " and " + windows : "");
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

// Loads and stores race too, and so do the buffers of messages.
bool HasNothingToRace(const Report& report) {
  const Coverage& coverage = report.result.coverage;
  return report.verdict() == Verdict::kClean && report.result.findings.empty() &&
         report.triage.suppressed.empty() && report.triage.known.empty() &&
         coverage.one_sided_operations + coverage.file_accesses == 0 &&
         (coverage.windows == 0 || coverage.accesses == 0);
}

// "2 rma-race, 1 leak".
std::string KindsOfJob(const Report& report, std::size_t job) {
  std::map<sim::Kind, int> counts;
  for (const ReportedFinding& reported : report.result.findings) {
    if ((report.strict || IsError(reported)) && std::ranges::count(reported.jobs, job) > 0)
      ++counts[reported.finding.kind];
  }
  std::string text;
  for (const auto& [kind, count] : counts)
    text += fmt::format("{}{} {}", text.empty() ? ": " : ", ", count, sim::Name(kind));
  return text;
}

}  // namespace

void WriteOverview(const Report& report, std::ostream& out) {
  const std::vector<CheckedJob>& jobs = report.result.jobs;
  std::multimap<Verdict, std::size_t> by_verdict;
  for (std::size_t job = 0; job < jobs.size(); ++job)
    by_verdict.emplace(report.result.VerdictOfJob(job, report.strict), job);
  const std::size_t clean = by_verdict.erase(Verdict::kClean);
  if (by_verdict.empty() && report.result.findings.empty()) return;
  WriteLine(out,
            fmt::format("{}: {} clean, {} with findings, {} inconclusive",
                        Count(std::ssize(jobs), "job"), clean, by_verdict.count(Verdict::kFindings),
                        by_verdict.count(Verdict::kInconclusive)));
  std::size_t shown = 0;
  for (const auto& [verdict, job] : by_verdict) {
    if (++shown > kMostJobsInOverview) break;
    WriteLine(out, fmt::format("  {:12}  {}{}", Name(verdict), jobs[job].title(),
                               KindsOfJob(report, job)));
  }
  if (by_verdict.size() > kMostJobsInOverview)
    WriteLine(out, fmt::format("  and {} more, which --json lists",
                               by_verdict.size() - kMostJobsInOverview));
  WriteLine(out, "");
}

void WriteSummary(const Report& report, std::ostream& out) {
  const Coverage& coverage = report.result.coverage;
  WriteLine(out, "rmacheck: " + Tally(report));
  for (const CauseOfFindings& each : ListCauses(report.result))
    WriteLine(out, "  cause: " + DescribeCause(report, each.cause));
  for (const std::string& obstacle : report.Obstacles())
    WriteLine(out, "  incomplete: " + obstacle);
  WriteTriage(report.triage, out);
  if (report.result.model) return WriteModelCoverage(report, out);
  if (coverage.programs) return WriteConformCoverage(report, out);
  if (report.result.exploration) WriteSearch(*report.result.exploration, report.result, out);
  if (coverage.events == 0) return;
  WriteLine(out,
            fmt::format("  checked: {} of {}; {} on {}; {} to {}", Count(coverage.events, "call"),
                        Extent(report), Count(coverage.one_sided_operations, "one-sided operation"),
                        DescribeTargets(coverage), Count(coverage.file_accesses, "access", "es"),
                        Count(coverage.files, "file")));
  if (report.info.instrumented)
    WriteLine(out, "  checked: " + Count(coverage.accesses, "range") + " of loads and stores");
  if (coverage.compared) {
    WriteLine(out, "  checked: the bytes of " + Count(*coverage.compared, "operation"));
  }
  if (coverage.library_events) {
    WriteLine(out, fmt::format("  checked: the library's heap, and {} inside its calls",
                               Count(*coverage.library_events, "event")));
  }
  if (HasNothingToRace(report)) {
    WriteLine(out,
              "  NOTHING TO RACE: this run made no one-sided operation and no MPI file access");
  }
  for (const std::string& limit : report.Limits()) WriteLine(out, "  not checked: " + limit);
  for (const std::string& hint : report.Hints()) WriteLine(out, "  hint: " + hint);
}

}  // namespace rmacheck
