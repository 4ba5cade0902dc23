#include "checker/library/deep/check_library.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "checker/library/data/corruption.h"
#include "checker/library/deep/leaks.h"
#include "checker/library/deep/overlapping_writes.h"
#include "traces/views.h"

namespace rmacheck {
namespace {

using library::OuterCall;

// A program that leaves this many objects behind makes the library's heap grow by itself.
constexpr std::int64_t kManyLeakedObjects = 8;

bool HasError(const Result& result, sim::Kind kind) {
  return std::ranges::any_of(result.findings, [&](const ReportedFinding& reported) {
    return IsError(reported) && reported.finding.kind == kind;
  });
}

// Finds the program's calls that the library's events lie in.
class Nesting {
 public:
  Nesting(const Trace& view, const std::vector<ReportedFinding>& findings) {
    std::map<Rank, std::set<std::int64_t>> wanted;
    for (const ReportedFinding& reported : findings) {
      for (const sim::Location& side : reported.finding.sides) {
        wanted[side.place.rank].insert(side.place.index);
      }
    }
    for (const auto& of_rank : wanted) {
      const Rank rank = of_rank.first;
      OuterCall outer{.name = "an MPI call",
                      .place = {.rank = rank, .op = Op::kEnter, .process = rank}};
      std::int64_t index = 0;
      ForEachEvent(view, rank, [&](const Event& event) {
        if (event.op == Op::kEnter) {
          outer.name = event.more().text;
          outer.place.site = event.site;
          outer.place.index = index;
        }
        if (of_rank.second.contains(index) && BelongsToLibrary(event))
          calls_[{rank, index}] = outer;
        ++index;
      });
    }
  }

  // Null for an event of the program's own.
  [[nodiscard]] const OuterCall* Of(const sim::CallInstance& place) const {
    const auto found = calls_.find({place.rank, place.index});
    return found != calls_.end() ? &found->second : nullptr;
  }

 private:
  std::map<std::pair<Rank, std::int64_t>, OuterCall> calls_;
};

// False if the library has no part in it.
bool Nest(const TraceInfo& info, const Nesting& nesting, sim::Finding& finding) {
  std::vector<sim::Location> outers;
  for (const sim::Location& side : finding.sides) {
    const OuterCall* outer = nesting.Of(side.place);
    if (outer == nullptr) continue;
    // A library without debug information is passed over where a report gives a place.
    const Site& site = info.sites[side.place.site];
    if (!site.frames.empty() && &UserFrame(site) != site.frames.data()) {
      finding.notes.push_back(
          {fmt::format("{}'s {} is made in {}", side.place.who(), side.name(),
                       library::DescribeStack(site, info.sites[outer->place.site]))});
    }
    if (!outers.empty() && outers.back().place.SameCall(outer->place)) continue;
    outers.push_back(outer->Context());
  }
  if (outers.empty()) return false;
  finding.message = fmt::format("inside {}, {}; {} is at fault", outers.back().statement,
                                finding.message, bytes::LibraryName(info));
  finding.advice = "report it to the library's makers, and try other hints meanwhile. For them: " +
                   finding.advice;
  finding.context.insert(finding.context.begin(), outers.begin(), outers.end());
  return true;
}

// Libraries know more of themselves than the standard promises, so only what went wrong counts.
bool Counts(const TraceInfo& info, const sim::Finding& finding) {
  if (finding.severity != sim::Severity::kError || finding.kind == sim::Kind::kLeak) return false;
  return finding.kind != sim::Kind::kDeadlock ||
         (finding.certainty == sim::Certainty::kObserved && !info.failure.empty());
}

void CheckInnerCalls(const Trace& trace, const library::Outline& outline,
                     const CheckOptions& options, Result& result) {
  const std::unique_ptr<Trace> view = View(trace, Layer::kLibrary);
  Result inner = CheckCalls(*view, options);
  result.states += inner.states;
  std::erase_if(inner.findings, [&](const ReportedFinding& reported) {
    return !Counts(trace.info(), reported.finding) || HasError(result, reported.finding.kind);
  });
  const bool file_race = HasError(result, sim::Kind::kFileRace);
  const Nesting nesting(*view, inner.findings);
  for (ReportedFinding& reported : inner.findings) {
    if (Nest(trace.info(), nesting, reported.finding))
      result.findings.push_back(std::move(reported));
  }
  if (!file_race) {
    std::ranges::move(library::FindOverlappingWrites(*view, outline),
                      std::back_inserter(result.findings));
  }
  const bool whole = std::ranges::none_of(result.gaps, &Gap::fatal);
  for (Gap& gap : inner.gaps) {
    if (!gap.fatal || !whole) continue;
    gap.what = "inside the library: " + gap.what;
    result.gaps.push_back(std::move(gap));
  }
}

}  // namespace

void CheckLibrary(const Trace& trace, const CheckOptions& options, Result& result) {
  const library::Outline outline = library::OutlineLibrary(trace);
  result.coverage.library_events = outline.events;
  const bool program_leaks =
      std::ranges::any_of(result.findings, [](const ReportedFinding& reported) {
        return reported.finding.kind == sim::Kind::kLeak && reported.count >= kManyLeakedObjects;
      });
  if (outline.events > 0) CheckInnerCalls(trace, outline, options, result);
  if (outline.has_nonblocking_access) {
    result.gaps.push_back(
        {.what = "the MPI calls by which the library carries out nonblocking file accesses"});
  }
  if (program_leaks) {
    result.gaps.push_back({.what = "the library's own leaks, which the program's would hide"});
  } else {
    std::ranges::move(library::FindLeaks(trace.info(), outline.retentions),
                      std::back_inserter(result.findings));
  }
}

}  // namespace rmacheck
