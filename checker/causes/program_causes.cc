#include "checker/causes/program_causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checker/causes/candidates.h"
#include "checker/causes/cause_search.h"
#include "checker/merge.h"
#include "traces/views.h"

namespace rmacheck::causes {
namespace {

// A launch takes as long as the check of very many calls.
constexpr std::int64_t kWorkOfSearch = 100'000;

// Empty if the recorder cannot make it: it knows only the window of the call itself.
std::string ForRecorder(const TraceInfo& info, const Repair& repair) {
  constexpr const char* kPositions[] = {"instead", "before", "after"};
  std::string text;
  for (const Edit& edit : repair) {
    const Op call = edit.calls.front();
    const bool has_operand = edit.position == Edit::Position::kInstead || edit.on_own_object ||
                             edit.origin.frames.empty();
    if (!edit.of || edit.calls.size() > 1 || !has_operand || edit.toggled_flags == flag::kNoCheck ||
        FamilyOf(*edit.of) == Family::kMemory ||
        (FamilyOf(call) != Family::kEpoch && call != Op::kBarrier))
      return {};
    std::set<Frame> frames;
    for (const Site& site : info.sites) {
      if (const Frame frame = CallFrame(site); IsSameLine(frame, edit.line)) frames.insert(frame);
    }
    for (const Frame& frame : frames) {
      text += fmt::format("{} {} {} {} {}\n", kPositions[static_cast<int>(edit.position)],
                          ProgramName(*edit.of, Form::kPlain), ProgramName(call, Form::kPlain),
                          frame.offset, frame.module);
    }
  }
  return text;
}

bool IsSameChange(const Cause& a, const Cause& b) {
  return a.change == b.change && a.line == b.line;
}

}  // namespace

void FindCausesInProgram(const Trace& run, const SearchAgain& search, double most_seconds,
                         Account& account) {
  const std::unique_ptr<Trace> calls = View(run, Layer::kCalls);
  std::vector<ReportedFinding>& findings = account.result.findings;
  std::vector<std::optional<Cause>> of_run;
  of_run.reserve(findings.size());
  for (ReportedFinding& reported : findings) of_run.push_back(std::exchange(reported.cause, {}));

  const auto candidates = [&](std::size_t number) {
    const ReportedFinding& reported = findings[number];
    if (!IsError(reported) || (IsOfOrder(reported.finding) && !of_run[number]))
      return std::vector<Repair>();
    std::vector<Repair> repairs = CandidatesForRerun(*calls, account.info, reported.finding);
    std::erase_if(repairs, [&](const Repair& repair) {
      return (of_run[number] && !IsSameChange(ToCause(repair, true), *of_run[number])) ||
             ForRecorder(run.info(), repair).empty();
    });
    return repairs;
  };
  const auto check = [&](const Repair& repair, double seconds) -> Recheck {
    Account again = search(ForRecorder(run.info(), repair), seconds);
    if (!again.HasError()) {
      const bool finished = again.result.verdict(false) == Verdict::kClean;
      return {kWorkOfSearch, std::move(again), finished};
    }
    for (std::size_t number = 0; number < findings.size(); ++number) {
      const auto refutes = [&](const ReportedFinding& other) {
        return other.finding.kind == sim::Kind::kDeadlock ||
               KeyOf(again.info, other.finding) == KeyOf(account.info, findings[number].finding);
      };
      if (of_run[number] && IsSameChange(ToCause(repair, true), *of_run[number]) &&
          std::ranges::any_of(again.result.findings, refutes))
        of_run[number].reset();
    }
    return {kWorkOfSearch};
  };
  FindCauses({account.info, candidates, check, true}, most_seconds, account.result);
  for (std::size_t number = 0; number < findings.size(); ++number) {
    std::optional<Cause>& cause = findings[number].cause;
    if (of_run[number] && !(cause && cause->verified)) cause = of_run[number];
  }
}

}  // namespace rmacheck::causes
