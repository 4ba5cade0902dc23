#include "checker/systems/model/check_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "checker/systems/model/contrast.h"
#include "checker/systems/model/counterexample.h"
#include "checker/systems/model/search.h"
#include "traces/text/text.h"

namespace rmacheck::explore {
namespace {

// One fault can show at many lines, and each of these costs a few more runs.
constexpr std::size_t kMostFindings = 20;

Outcome Search(const Problem& problem, const model::Assumptions& assumptions) {
  if (problem.options.random_runs > 0) return SearchAtRandom(problem, assumptions);
  return problem.options.caching ? SearchStates(problem, assumptions)
                                 : SearchSchedules(problem, assumptions);
}

// "12, 20-24".
std::string DescribeLines(const std::set<std::pair<int, int>>& ranges) {
  std::vector<std::pair<int, int>> merged;
  for (const auto& [first, last] : ranges) {
    if (merged.empty() || first > merged.back().second + 1) merged.emplace_back(first, last);
    merged.back().second = std::max(merged.back().second, last);
  }
  std::string text = merged.size() == 1 && merged[0].first == merged[0].second ? "line " : "lines ";
  for (const auto& [first, last] : merged) {
    text += fmt::format("{}{}{}", text.ends_with(' ') ? "" : ", ", first,
                        first == last ? "" : fmt::format("-{}", last));
  }
  return text;
}

bool IsDeadlock(const Counterexample& example) {
  return example.key.kind == sim::Kind::kDeadlock && example.severity == sim::Severity::kError;
}

// A race is there in either order, and its report names both of its calls.
bool IsOfSchedule(const Counterexample& example) {
  using sim::Kind;
  const Kind kind = example.key.kind;
  return example.severity == sim::Severity::kError && !example.lasso && kind != Kind::kRmaRace &&
         kind != Kind::kBufferRace && kind != Kind::kFileRace;
}

class ModelChecker {
 public:
  ModelChecker(const model::Program& program, const Options& options)
      : program_(program),
        budget_(options),
        problem_{program, options, budget_, Lines(program.info)} {}

  Result Run() && {
    const Options& options = problem_.options;
    const bool keeps_states = options.caching && options.random_runs == 0;
    Outcome outcome = Search(
        problem_,
        model::Assumptions(program_, {options.partial_order, options.symmetry && keeps_states,
                                      !options.strict, keeps_states}));
    AddFindings(outcome);
    if (outcome.exhaustive && outcome.coverage.relied_on_buffering && options.partial_order &&
        !outcome.HasError()) {
      // The first search let calls return as soon as MPI allows. This one lets each of them wait.
      problem_.thorough = true;
      AddSearch(outcome, Search(problem_, outcome.assumptions));
    }
    if (outcome.exhaustive && !outcome.HasError() && keeps_states && NeedsCycles(outcome.coverage))
      AddSearch(outcome, SearchCycles(problem_, outcome.assumptions));
    const Coverage& coverage = outcome.coverage;
    result_.states = coverage.states;
    result_.coverage.events = coverage.calls;
    result_.model = {.name = program_.name,
                     .parameters = DescribeParameters(program_),
                     .executions = coverage.executions,
                     .moves = coverage.moves,
                     .exhaustive = outcome.exhaustive,
                     .fair = options.fair,
                     .symmetry = DescribeSymmetry(outcome.assumptions.symmetry)};
    if (outcome.exhaustive && !outcome.HasError()) {
      CheckReachability(coverage);
      ListUnreached(coverage);
    }
    AddGaps(outcome);
    std::ranges::stable_sort(result_.findings, {}, [](const ReportedFinding& reported) {
      return reported.finding.severity;
    });
    result_.seconds = budget_.Elapsed();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool HasError() const { return std::ranges::any_of(result_.findings, IsError); }

  void AddFindings(Outcome& outcome) {
    std::ranges::stable_sort(outcome.examples, {}, &Counterexample::severity);
    for (Counterexample& example : outcome.examples) {
      if (explained_.contains(example.key)) continue;
      // Ranks can get stuck at many lines for one reason.
      if (IsDeadlock(example) && std::exchange(has_deadlock_, true)) continue;
      if ((explained_.size() >= kMostFindings &&
           (HasError() || example.severity != sim::Severity::kError)) ||
          (HasError() && budget_.overdue())) {
        ++unexplained_;
        continue;
      }
      explained_.insert(example.key);
      if (!example.lasso) Shorten(problem_, outcome.assumptions, example);
      std::ranges::move(Explain(problem_, outcome.assumptions, example),
                        std::back_inserter(result_.findings));
      if (IsOfSchedule(example)) {
        for (std::string& sentence : WhatMattered(problem_, outcome.assumptions, example))
          result_.findings.back().finding.notes.push_back({std::move(sentence)});
      }
    }
  }

  // A model with a `finally` is meant to end, so one that never does has proved nothing.
  [[nodiscard]] bool RunsForEver(const Coverage& coverage) const {
    return program_.endless_loop && (!program_.has_finally || coverage.executions > 0);
  }
  [[nodiscard]] bool NeedsCycles(const Coverage& coverage) const {
    return RunsForEver(coverage) || (program_.can_cycle && problem_.AsksForFairness());
  }

  void AddSearch(Outcome& first, Outcome second) {
    AddFindings(second);
    second.coverage.executions = 0;
    first.coverage.Add(second.coverage);
    first.exhaustive = second.exhaustive;
    if (first.obstacle.empty()) first.obstacle = second.obstacle;
    std::ranges::move(second.examples, std::back_inserter(first.examples));
  }

  [[nodiscard]] int LineOf(SiteId site) const { return program_.info.sites[site].frames[0].line; }

  [[nodiscard]] std::string DescribeSymmetry(const model::Symmetry& symmetry) const {
    const std::vector<std::string> classes = symmetry.Describe();
    if (!classes.empty())
      return fmt::format("{} are interchangeable", fmt::join(classes, ", and "));
    if (symmetry.broken_at() == 0) return {};
    return fmt::format("no symmetry, as line {} tells ranks or threads apart",
                       LineOf(symmetry.broken_at()));
  }

  void CheckReachability(const Coverage& coverage) {
    std::set<std::size_t> settled;
    for (const model::ReachabilityCheck& check : program_.reachability_checks) {
      if (coverage.reached[check.mark] != 0) settled.insert(check.identity);
    }
    for (const model::ReachabilityCheck& check : program_.reachability_checks) {
      if (!settled.insert(check.identity).second) continue;
      const std::string message =
          check.text.empty() ? "no run reaches this line"
                             : fmt::format("no run reaches this line with `{}`", check.text);
      const Event fault{
          .op = Op::kFault,
          .site = check.site,
          .details = std::make_shared<const Details>(Details{.text = "assertion: " + message})};
      result_.findings.push_back(
          {.finding = {.kind = sim::Kind::kAssertion,
                       .certainty = sim::Certainty::kPredicted,
                       .message = message,
                       .advice = "the model does less than it is meant to; check its bounds, its "
                                 "conditions and its `assume`s",
                       .sides = {{{.site = check.site, .op = Op::kFault}, {}, "reachable"}}},
           .witness = FormatSchedule(program_.info, {&fault, 1},
                                     "No schedule shows this: it is about all of them.")});
    }
  }

  void ListUnreached(const Coverage& coverage) {
    std::set<std::size_t> reached;
    std::set<std::size_t> switched_on;
    for (const model::Statement& statement : program_.statements) {
      if (coverage.reached[statement.start] != 0) reached.insert(statement.identity);
      if (!statement.switched_off) switched_on.insert(statement.identity);
    }
    std::set<std::pair<int, int>> lines[2];
    for (const model::Statement& statement : program_.statements) {
      if (!reached.contains(statement.identity))
        lines[switched_on.contains(statement.identity) ? 0 : 1].emplace(statement.first_line,
                                                                        statement.last_line);
    }
    if (!lines[0].empty())
      result_.gaps.push_back({"statements that no run reaches: " + DescribeLines(lines[0])});
    if (!lines[1].empty())
      result_.gaps.push_back(
          {"statements that these parameters switch off: " + DescribeLines(lines[1])});
  }

  void AddGaps(const Outcome& outcome) {
    const Coverage& coverage = outcome.coverage;
    const auto obstacle = [&](std::string what) {
      result_.gaps.push_back({.what = std::move(what), .fatal = true});
    };
    if (budget_.spent() && !outcome.exhaustive) {
      obstacle(fmt::format("{} after {} states, {} moves and {} finished runs", budget_.reason(),
                           coverage.states, coverage.moves, coverage.executions));
    }
    if (!outcome.obstacle.empty()) obstacle(outcome.obstacle);
    if (unexplained_ > 0) result_.gaps.push_back({fmt::format("{} more findings", unexplained_)});
    if (outcome.HasError()) {
      if (!outcome.exhaustive)
        result_.gaps.push_back(
            {"the rest of the schedules: the search ends soon after its first error"});
    } else if (!problem_.options.caching && (program_.properties || program_.OrdersSomeWrites() ||
                                             program_.orders_bytes || NeedsCycles(coverage))) {
      obstacle(
          "invariants, liveness and ordered writes need the search with states; leave out "
          "--stateless");
    } else if (RunsForEver(coverage)) {
      if (coverage.executions == 0)
        result_.gaps.push_back({fmt::format(
            "what is checked at the end of a run, such as leaks: the loop on line {} has no end",
            LineOf(program_.endless_loop.value_or(0)))});
    } else if (outcome.exhaustive && coverage.executions == 0 && outcome.obstacle.empty()) {
      obstacle(program_.endless_loop
                   ? fmt::format(
                         "no run finishes, as the loop on line {} has no way out; give it a bound",
                         LineOf(*program_.endless_loop))
                   : "no run finishes: an `assume` or an empty `choose` rules out every one");
    }
    for (int variable = 0; variable < std::ssize(program_.variables); ++variable) {
      if (!outcome.assumptions.HasUncheckedMix(variable)) continue;
      result_.gaps.push_back(
          {fmt::format("whether different atomic operators meet on `{}`, which MPI does not "
                       "promise to keep atomic; --strict warns of it",
                       program_.variables[variable].name)});
    }
    for (const SiteId site : coverage.landed_at_once) {
      obstacle(
          fmt::format("the schedules in which another operation comes between the elements of "
                      "the long one on line {}, except at its middle; make it at most {} "
                      "elements long",
                      LineOf(site), model::kMostElementsApart));
    }
  }

  const model::Program& program_;
  Budget budget_;
  Problem problem_;
  std::set<FindingKey> explained_;
  std::size_t unexplained_ = 0;
  bool has_deadlock_ = false;
  Result result_;
};

}  // namespace

Result CheckModel(const model::Program& program, const Options& options) {
  return ModelChecker(program, options).Run();
}

}  // namespace rmacheck::explore
