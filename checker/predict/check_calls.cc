#include "checker/predict/check_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

namespace rmacheck {
namespace {

constexpr int kMostPasses = 5;
constexpr std::int64_t kWork = 4'000'000;
// Every lock that is made of atomics calls for this search, and a correct one never ends it.
constexpr std::int64_t kWorkForOtherWriters = 200'000;
constexpr std::int64_t kMostCallsForOtherWriters = 2'000;

// A fault that more order might take away.
bool IsErrorOfOrder(const sim::Finding& finding) {
  return finding.severity == sim::Severity::kError &&
         (finding.sides.size() > 1 || finding.kind == sim::Kind::kDeadlock);
}

bool HasSuspects(const RaceScan& scan) {
  return !scan.races.empty() || !scan.deadlocks.kept.empty() ||
         std::ranges::any_of(scan.findings.all(), [](const auto& entry) {
           return IsErrorOfOrder(entry.second.finding);
         });
}

// What a scan has learned holds from the start of the run. Nothing if that is no news.
std::optional<replay::Premises> Revise(const RaceScan& scan) {
  const replay::Premises& old = scan.premises;
  if (scan.evidence == old.evidence && scan.late_unlocks.empty()) return std::nullopt;
  auto late_unlocks = std::make_shared<CallSet>(scan.late_unlocks);
  if (old.late_unlocks) late_unlocks->insert(old.late_unlocks->begin(), old.late_unlocks->end());
  return replay::Premises{.evidence = scan.evidence, .late_unlocks = std::move(late_unlocks)};
}

std::string Explain(replay::Reliance reliance) {
  constexpr std::pair<replay::Doubt, const char*> kCauses[] = {
      {replay::Doubt::kUnrecordedAccess,
       "a load or store that was not recorded (build with rmacheck cc to settle that)"},
      {replay::Doubt::kUnseenLoop,
       "a load that polls, but was not seen to go round its loop (use atomics, or declare the word "
       "with rmacheck_intend_races)"},
      {replay::Doubt::kUnseenFileLoop,
       "a test for a file that waits for it, but was not seen to go round its loop (rmacheck "
       "explore tries both)"},
      {replay::Doubt::kUnknownValue,
       "an update that a fetch may or may not have seen (rmacheck explore tries both)"},
      {replay::Doubt::kLimit,
       "an order among too many pending or strided operations to follow (try a smaller run)"},
      {replay::Doubt::kUnseenThreadOrder,
       "an order between a rank's threads, by atomics or OpenMP, that was not recorded (build with "
       "rmacheck cc to settle that)"}};
  std::string causes;
  for (const auto& [doubt, cause] : kCauses) {
    if (reliance.Has(doubt)) causes += (causes.empty() ? "" : ", or ") + std::string(cause);
  }
  return causes;
}

class CallChecker {
 public:
  CallChecker(const Trace& trace, const CheckOptions& options)
      : trace_(trace),
        options_(options),
        deadline_(options.timeout_seconds),
        lines_(options.rerun != nullptr ? options.rerun->lines : own_lines_.emplace(trace.info())) {
  }

  Result Run() && {
    RaceScan scan = options_.rerun != nullptr
                        ? ScanTrace(trace_, lines_, deadline_, {})
                        : ScanInShards(trace_, lines_, deadline_, options_.helpers);
    for (int pass = 1; pass < kMostPasses && HasSuspects(scan); ++pass) {
      const std::optional<replay::Premises> revised = Revise(scan);
      if (!revised) break;
      RaceScan again = ScanUnder(*revised);
      if (!again.finished) break;
      scan = std::move(again);
    }
    replay::Premises premises = scan.premises;
    const replay::Reliance reliance = scan.reliance;
    Result proved = Check(std::move(scan));
    const auto is_of_order = [](const ReportedFinding& each) {
      return IsErrorOfOrder(each.finding);
    };
    if (reliance.doubts == 0 || std::ranges::none_of(proved.findings, is_of_order)) return proved;
    premises.assumes = true;
    Result assumed = Check(ScanUnder(premises));
    AddDoubts(proved, reliance, assumed);
    return assumed;
  }

 private:
  [[nodiscard]] RaceScan ScanUnder(const replay::Premises& premises) const {
    // What was found before the time ran out still has to be judged.
    const auto goes_on = [&](ScanProgress so_far) { return so_far.calls <= checked_calls_; };
    if (checked_calls_ == 0) return ScanTrace(trace_, lines_, deadline_, {.premises = premises});
    return ScanTrace(trace_, lines_, {}, {.goes_on = goes_on, .premises = premises});
  }

  Result Check(RaceScan scan) {
    const replay::Premises premises = scan.premises;
    const bool has_other_writers = options_.other_schedules && options_.rerun == nullptr &&
                                   scan.finished && scan.reliance.on_values;
    checked_calls_ = scan.coverage.events;
    Result result = CheckSchedules(
        {trace_, lines_, deadline_, options_.other_schedules ? kWork : 0, options_.rerun},
        std::move(scan));
    if (has_other_writers && !TryOtherWriters(premises, result))
      result.gaps.push_back({.what = kOtherWriters});
    return result;
  }

  // A4. False if such schedules are left.
  bool TryOtherWriters(replay::Premises premises, Result& result) const {
    if (result.coverage.events > kMostCallsForOtherWriters) return false;
    premises.fetches_bind = false;
    RaceScan scan = ScanUnder(premises);
    scan.findings = {};
    for (const ReportedFinding& known : result.findings) {
      if (IsError(known)) scan.races.erase(lines_.KeyOf(known.finding));
      if (known.finding.kind == sim::Kind::kDeadlock) scan.deadlocks = {};
    }
    std::erase_if(scan.races, [](const auto& entry) {
      return entry.second.kept.front().finding.severity != sim::Severity::kError;
    });
    scan.gaps.clear();
    const auto work = kWorkForOtherWriters / std::max<std::int64_t>(1, std::ssize(scan.races));
    Result more = CheckSchedules({trace_, lines_, deadline_, work}, std::move(scan));
    result.states += more.states;
    for (ReportedFinding& reported : more.findings) {
      std::erase_if(result.findings, [&](const ReportedFinding& warning) {
        return lines_.KeyOf(warning.finding) == lines_.KeyOf(reported.finding);
      });
      result.findings.push_back(std::move(reported));
    }
    return std::ranges::none_of(more.gaps, [](const Gap& gap) { return gap.place.has_value(); });
  }

  // An error that assumed order takes away is neither shown nor ruled out.
  void AddDoubts(const Result& proved, replay::Reliance reliance, Result& assumed) const {
    std::set<FindingKey> certain;
    for (const ReportedFinding& reported : assumed.findings) {
      if (IsError(reported)) certain.insert(lines_.KeyOf(reported.finding));
    }
    for (const ReportedFinding& reported : proved.findings) {
      const sim::Finding& finding = reported.finding;
      if (!IsError(reported) || certain.contains(lines_.KeyOf(finding))) continue;
      const sim::Location& other = finding.sides.back();
      assumed.gaps.push_back(
          {.what =
               fmt::format("a possible {} between this {} and {}'s {} at {}: all that could "
                           "rule it out is {}",
                           sim::Name(finding.kind), finding.sides.front().name(), other.place.who(),
                           other.name(), Describe(UserFrame(trace_.info().sites[other.place.site])),
                           Explain(reliance)),
           .place = finding.sides.front().place,
           .fatal = true,
           .is_explorable =
               reliance.doubts == 1U << static_cast<unsigned>(replay::Doubt::kUnseenFileLoop)});
    }
    for (const Gap& gap : proved.gaps) {
      const auto is_same = [&](const Gap& other) { return other.what == gap.what; };
      if (gap.fatal && std::ranges::none_of(assumed.gaps, is_same)) assumed.gaps.push_back(gap);
    }
    assumed.states += proved.states;
  }

  const Trace& trace_;
  const CheckOptions& options_;
  Deadline deadline_;
  std::optional<Lines> own_lines_;
  const Lines& lines_;
  std::int64_t checked_calls_ = 0;  // by the first check
};

}  // namespace

Result CheckCalls(const Trace& trace, const CheckOptions& options) {
  return CallChecker(trace, options).Run();
}

}  // namespace rmacheck
