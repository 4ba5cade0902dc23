#include "checker/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace rmacheck {
void AddUp(const Coverage& run, Coverage& total) {
  total.events += run.events;
  total.one_sided_operations += run.one_sided_operations;
  total.accesses += run.accesses;
  total.file_accesses += run.file_accesses;
  total.windows = std::max(total.windows, run.windows);
  total.files = std::max(total.files, run.files);
  total.pes = std::max(total.pes, run.pes);
  if (run.compared) total.compared = total.compared.value_or(0) + *run.compared;
  if (run.library_events)
    total.library_events = total.library_events.value_or(0) + *run.library_events;
}

SiteId Intern(Site site, std::vector<Site>& sites) {
  const auto found = std::ranges::find(sites, site);
  if (found != sites.end()) return static_cast<SiteId>(found - sites.begin());
  sites.push_back(std::move(site));
  return static_cast<SiteId>(sites.size() - 1);
}

std::string KeyOf(const TraceInfo& info, const sim::Finding& finding) {
  std::set<std::string> paths;
  for (const sim::Location& side : finding.sides) {
    std::string path;
    for (const Frame& frame : CallPath(info.sites[side.place.site])) path += Describe(frame) + '<';
    paths.insert(std::move(path));
  }
  return fmt::format("{} {}", sim::Name(finding.kind), fmt::join(paths, " "));
}

bool Merge(Account run, Account& total) {
  const std::vector<Site> sites = std::exchange(run.info.sites, total.info.sites);
  if (run.info.ranks > 0) total.info = std::move(run.info);
  const auto move = [&](sim::CallInstance& place) {
    place.site = Intern(sites[place.site], total.info.sites);
  };
  AddUp(run.result.coverage, total.result.coverage);
  total.result.states += run.result.states;
  if (total.result.next_step.empty()) total.result.next_step = run.result.next_step;

  bool news = false;
  std::vector<ReportedFinding>& findings = total.result.findings;
  std::map<std::string, std::ptrdiff_t> positions;  // by key
  for (std::ptrdiff_t position = 0; position < std::ssize(findings); ++position)
    positions.try_emplace(KeyOf(total.info, findings[position].finding), position);
  for (ReportedFinding& reported : run.result.findings) {
    sim::Finding& finding = reported.finding;
    for (sim::Location& location : finding.sides) move(location.place);
    for (sim::Location& location : finding.context) move(location.place);
    for (std::optional<sim::CallInstance>& place : reported.note_places) {
      if (place) move(*place);
    }
    const auto known =
        findings.begin() +
        positions.try_emplace(KeyOf(total.info, finding), std::ssize(findings)).first->second;
    const auto weight = [](const ReportedFinding& each) {
      return std::pair(IsError(each), each.finding.certainty == sim::Certainty::kConfirmed);
    };
    if (known != findings.end() && !reported.jobs.empty()) {
      if (known->jobs.back() != reported.jobs.back()) known->jobs.push_back(reported.jobs.back());
      known->count += reported.count;
      std::tie(reported.jobs, reported.count) = std::tie(known->jobs, known->count);
    }
    if (known != findings.end() && !known->cause) known->cause = reported.cause;
    if (known != findings.end() && weight(*known) >= weight(reported)) continue;
    (known != findings.end() ? *known : findings.emplace_back()) = std::move(reported);
    news = true;
  }
  std::stable_partition(findings.begin(), findings.end(), IsError);
  for (Gap& gap : run.result.gaps) {
    if (gap.place) move(*gap.place);
    const auto same = [&](const Gap& other) {
      return other.what == gap.what && other.place.has_value() == gap.place.has_value() &&
             (!gap.place || UserFrame(total.info.sites[other.place->site]) ==
                                UserFrame(total.info.sites[gap.place->site]));
    };
    if (const auto known = std::ranges::find_if(total.result.gaps, same);
        known != total.result.gaps.end()) {
      known->jobs.insert(known->jobs.end(), gap.jobs.begin(), gap.jobs.end());
      continue;
    }
    total.result.gaps.push_back(std::move(gap));
    news = true;
  }
  return news;
}

void AddJob(CheckedJob job, Account account, Account& suite) {
  job.ranks = account.info.ranks;
  job.complete = std::ranges::none_of(account.result.gaps, &Gap::fatal);
  for (ReportedFinding& reported : account.result.findings)
    reported.jobs = {suite.result.jobs.size()};
  for (Gap& gap : account.result.gaps) {
    if (gap.fatal) gap.jobs = {suite.result.jobs.size()};
  }
  // Schedules share their windows and files, but jobs do not.
  Coverage& coverage = account.result.coverage;
  coverage.windows += suite.result.coverage.windows;
  coverage.files += suite.result.coverage.files;
  // The report's limits must hold for every job.
  TraceInfo& info = account.info;
  info.instrumented &= suite.result.jobs.empty() || suite.info.instrumented;
  if (info.threads.size() < suite.info.threads.size()) info.threads = suite.info.threads;
  info.ranks = std::max(info.ranks, suite.info.ranks);
  suite.result.jobs.push_back(std::move(job));
  Merge(std::move(account), suite);
}

}  // namespace rmacheck
