#include "checker/causes/trace_causes.h"

#include <map>

#include "checker/causes/candidates.h"
#include "checker/causes/cause_search.h"
#include "checker/causes/line_counts.h"
#include "checker/causes/repaired_trace.h"
#include "checker/replay/scheduler.h"

namespace rmacheck::causes {
namespace {

// A recorded loop that polls ends where it did, even if a repair keeps the write that it waits for
// from being made. The real loop would spin for ever. In a replay its value is then unexplained.
class UnexplainedPolls final : sim::Observer, replay::Listener {
 public:
  static std::int64_t Count(const Trace& trace) {
    UnexplainedPolls polls(trace.info());
    replay::Replayer machine(trace.info(), {});
    replay::Scheduler(trace, machine, polls, polls).Run();
    return polls.count_;
  }

 private:
  explicit UnexplainedPolls(const TraceInfo& info)
      : latest_(info.actors()), polls_(info.sites.size()) {}

  bool Entering(const Event& event) override {
    if (event.op == Op::kWaitUntil || event.op == Op::kTestWord) polls_[event.site] = true;
    if (FamilyOf(event.op) == Family::kOneSided) {
      const Operation operation(event.site, event.peer, event.offset);
      const bool repeats = std::exchange(latest_[event.rank], operation) == operation;
      const bool looks = event.op == Op::kCompareAndSwap ||
                         event.reduction == static_cast<std::int64_t>(Reduction::kNoOp);
      if (event.Has(flag::kHasFetched) && (repeats || looks)) polls_[event.site] = true;
    }
    return true;
  }

  void Fetched(const sim::CallInstance& place, const sim::Reading& reading) override {
    if (polls_[place.site] && !reading.explained) ++count_;
  }

  using Operation = std::tuple<SiteId, std::int64_t, std::int64_t>;

  std::vector<Operation> latest_;  // by actor
  std::vector<bool> polls_;        // by site
  std::int64_t count_ = 0;
};

}  // namespace

void FindCausesInTrace(const Trace& trace, const CheckOptions& options, Result& result) {
  std::map<std::size_t, std::size_t> first_side;  // by finding
  std::vector<sim::CallInstance> places;
  for (std::size_t number = 0; number < result.findings.size(); ++number) {
    const sim::Finding& finding = result.findings[number].finding;
    if (!IsOfOrder(finding) || result.findings[number].is_slip) continue;
    first_side[number] = places.size();
    for (const sim::Location& side : finding.sides) places.push_back(side.place);
  }
  if (places.empty()) return;
  std::vector<Surroundings> sides;
  std::optional<LineCounts> counts;
  const auto candidates = [&](std::size_t number) -> std::vector<Repair> {
    const auto first = first_side.find(number);
    if (first == first_side.end()) return {};
    if (sides.empty()) sides = FindSurroundings(trace, places);
    if (!counts) counts.emplace(trace);
    std::vector<Repair> repairs =
        CandidatesFor(trace.info(), sides[first->second], sides[first->second + 1]);
    std::erase_if(repairs, [&](const Repair& repair) { return !counts->MayMatch(repair); });
    return repairs;
  };

  std::optional<std::int64_t> unexplained;
  const auto check = [&](const Repair& repair, double seconds) -> Recheck {
    const Deadline deadline(seconds);
    const RepairedTrace repaired(trace, repair, deadline);
    Account account{trace.info()};
    try {
      account.result = CheckCalls(
          repaired, {.timeout_seconds = seconds, .other_schedules = options.other_schedules});
      const std::int64_t work = WorkOf(account.result);
      if (repaired.is_doubtful()) return {work};
      if (MayBlock(repair) && account.result.findings.size() < result.findings.size()) {
        const std::int64_t after = UnexplainedPolls::Count(repaired);
        if (after > 0 && !unexplained)
          unexplained = UnexplainedPolls::Count(RepairedTrace(trace, {}, deadline));
        if (after > unexplained.value_or(0)) return {work};
      }
      return {work, std::move(account), !deadline.Passed()};
    } catch (const RepairedTrace::OutOfTime&) {
      return {WorkOf(result), Account{trace.info()}, false};
    }
  };
  FindCauses({trace.info(), candidates, check}, options.timeout_seconds, result);
}

}  // namespace rmacheck::causes
