#include "checker/systems/program/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "checker/merge.h"
#include "checker/search/contrast.h"
#include "checker/systems/program/drivers/decisions.h"
#include "checker/witness/witness.h"
#include "sim/rma/pending.h"

namespace rmacheck::steering {
namespace {

constexpr std::size_t kMostSides = 8;

bool IsDeadlock(const ReportedFinding& reported) {
  return reported.finding.kind == sim::Kind::kDeadlock;
}

class Judgement {
 public:
  Judgement(const RunEnding& run, const Resolver& resolve, Account& account)
      : run_(run), resolve_(resolve), account_(account), findings_(account.result.findings) {}

  void Run() {
    std::erase_if(account_.result.gaps, std::mem_fn(&Gap::is_explorable));
    // A finding tells how such a run ended, and where each other rank stood is of no interest.
    if (run_.failure || run_.outcome.end == RunOutcome::End::kDeadlock)
      std::erase_if(account_.result.gaps, [](const Gap& gap) { return gap.fatal; });
    // The ranks were stopped where the steering held them, which is no hang of theirs.
    if (run_.outcome.end == RunOutcome::End::kDisconnected ||
        run_.outcome.end == RunOutcome::End::kSpinning)
      std::erase_if(findings_, IsDeadlock);
    for (const Remark& remark : run_.outcome.remarks) AddGap(remark);
    if (run_.failure && run_.failure->gave_up) {
      NoteLoss(run_.failure->last_call, run_.failure->what);
    } else if (run_.failed || run_.failure) {
      NoteFailure();
    } else {
      NoteHalt();
    }
    for (ReportedFinding& reported : findings_) {
      if (reported.finding.certainty != sim::Certainty::kObserved) continue;
      reported.finding.certainty = sim::Certainty::kConfirmed;
      AddDecisions(reported);
    }
  }

 private:
  SiteId SiteOf(const std::vector<RawFrame>& frames, std::vector<Site>& sites) const {
    return Intern(ResolveSite(frames, resolve_), sites);
  }

  sim::CallInstance PlaceOf(const RankCall& call_site) {
    return {.rank = call_site.rank,
            .site = SiteOf(call_site.frames, account_.info.sites),
            .op = call_site.op,
            .form = call_site.form,
            .process = call_site.rank};
  }

  void AddGap(const Remark& remark) {
    account_.result.gaps.push_back({.what = remark.what, .fatal = remark.fatal});
    if (remark.call_site) account_.result.gaps.back().place = PlaceOf(*remark.call_site);
  }

  void Add(const sim::Finding& finding) {
    findings_.insert(findings_.begin(),
                     {.finding = finding, .witness = StateFinding(account_.info, finding)});
  }

  void NoteLoss(const RankCall& call_site, const std::string& reason) {
    std::erase_if(findings_, IsDeadlock);
    AddGap({"other schedules, as the program cannot be steered: " + reason, call_site, true});
  }

  sim::Location PlaceOfEnding() {
    if (!run_.failure) return {{.op = Op::kFault}, "at some rank", "the job fails"};
    const RankCall& last_call = run_.failure->last_call;
    const sim::CallInstance end = PlaceOf({last_call.rank, Op::kFault, {}, run_.failure->frames});
    // No frame of the program is left once it has returned from main.
    const Frame& frame = UserFrame(account_.info.sites[end.site]);
    if (frame.module.empty() || BaseName(frame.module).starts_with("libc.") ||
        frame.function == "_start")
      return {PlaceOf(last_call), "is its last call"};
    return {end, "", "ends here"};
  }

  void NoteFailure() {
    const std::string what = run_.DescribeEnding(account_.info);
    const auto cause = std::ranges::find_if(findings_, [](const ReportedFinding& reported) {
      return IsError(reported) && reported.finding.certainty == sim::Certainty::kObserved;
    });
    if (cause != findings_.end() && cause->finding.kind == sim::Kind::kAssertion) return;
    if (cause != findings_.end() && !(run_.is_set_aside && run_.is_set_aside(account_))) {
      cause->finding.notes.push_back({"in this schedule, " + what});
      return;
    }
    Add({.kind = sim::Kind::kAssertion,
         .message = what,
         .advice = "rmacheck run --schedule WITNESS -- ... makes it happen again, also under a "
                   "debugger",
         .sides = {PlaceOfEnding()}});
  }

  void NoteHalt() {
    const RunOutcome& outcome = run_.outcome;
    if (outcome.end == RunOutcome::End::kMisuse && !account_.HasError())
      return NoteLoss(outcome.call_sites.front(), "it makes a call that is not valid");
    if (outcome.end == RunOutcome::End::kSpinning) {
      for (const RankCall& update : outcome.unflushed) {
        AddGap({fmt::format("whether a loop waits for an {} that {}",
                            ProgramName(update.op, update.form), sim::kNeverFlushed),
                update, true});
      }
      return AddGap(
          {"whether a loop ever ends: nothing that it looks at can change, but it counts "
           "its rounds and may yet give up",
           outcome.call_sites.front(), true});
    }
    if (outcome.end != RunOutcome::End::kDeadlock) return;
    if (run_.threaded)
      return NoteLoss(outcome.call_sites.front(),
                      "every rank waits, perhaps for another of its threads");
    if (std::ranges::any_of(findings_, [](const ReportedFinding& reported) {
          return IsDeadlock(reported) && IsError(reported) &&
                 reported.finding.certainty == sim::Certainty::kObserved;
        }))
      return;
    std::erase_if(findings_, IsDeadlock);
    Add(Hang());
  }

  sim::Finding Hang() {
    const RunOutcome& outcome = run_.outcome;
    sim::Finding finding{.kind = sim::Kind::kDeadlock,
                         .message = outcome.spinners > 0
                                        ? "a loop waits for something that no rank will ever do"
                                        : "every rank waits for another",
                         .advice =
                             "find the rank that should have gone on, and what it missed in "
                             "this schedule"};
    for (std::size_t number = 0; number < std::min(outcome.call_sites.size(), kMostSides);
         ++number) {
      const bool spins = number < outcome.spinners;
      (spins || outcome.spinners == 0 ? finding.sides : finding.context)
          .push_back(
              {PlaceOf(outcome.call_sites[number]), spins ? "is repeated in vain" : "waits"});
    }
    if (outcome.spinners == 0) return finding;
    for (const RankCall& update :
         std::span(outcome.last_updates).last(std::min(outcome.last_updates.size(), kMostSides)))
      finding.context.push_back({PlaceOf(update), "changed what a loop looks at"});
    for (const RankCall& update :
         std::span(outcome.unflushed).first(std::min(outcome.unflushed.size(), kMostSides))) {
      finding.sides.push_back({PlaceOf(update), std::string(sim::kNeverFlushed)});
      finding.message = "a loop waits while an operation that is not flushed stays at its origin";
      finding.advice = sim::kFlushBeforeWaiting;
    }
    return finding;
  }

  // Against the passing run that differs least.
  void NoteContrasts(const std::vector<Decision>& decisions, const std::vector<Site>& sites,
                     sim::Finding& finding) const {
    const auto turn_of = [](const Move& move, const std::vector<sim::Footprint>& footprints) {
      const std::int64_t target = move.kind == Move::Kind::kGrant ? move.option : 0;
      return search::Turn{
          move, {static_cast<int>(move.kind), move.actor, move.which, target}, footprints};
    };
    std::vector<search::Turn> failing;
    failing.reserve(decisions.size());
    for (const Decision& each : decisions) failing.push_back(turn_of(each.move, each.footprints));
    std::vector<search::Contrast> fewest;
    for (const std::vector<Move>& moves : *run_.passing) {
      std::vector<search::Turn> passing;
      passing.reserve(moves.size());
      for (const Move& move : moves) passing.push_back(turn_of(move, {}));
      std::vector<search::Contrast> contrasts = search::Contrasts(failing, passing);
      if (!contrasts.empty() && (fewest.empty() || contrasts.size() < fewest.size()))
        fewest = std::move(contrasts);
    }
    const auto name = [&](std::size_t position) {
      const Decision& each = decisions[position];
      return fmt::format("rank {}'s {} at {}", each.move.actor,
                         ProgramName(each.call.op, each.call.form),
                         DescribeBriefly(UserFrame(sites[each.site])));
    };
    for (std::string& sentence : search::DescribeContrasts(failing, fewest, name))
      finding.notes.push_back({std::move(sentence)});
  }

  void AddDecisions(ReportedFinding& reported) const {
    std::vector<Site> sites;
    std::map<std::pair<Rank, SiteId>, SiteId> numbers;
    std::vector<Decision> decisions = run_.outcome.decisions;
    for (auto& [move, site, call, footprints] : decisions) {
      const auto [number, is_new] = numbers.try_emplace({move.actor, site});
      if (is_new)
        number->second =
            SiteOf(run_.channel->Locate({.rank = move.actor, .site = site}).frames, sites);
      site = number->second;
      if (move.kind == Move::Kind::kChoose) {
        reported.finding.notes.push_back(
            {fmt::format("in this run, rank {}'s call at {} is made to fail", move.actor,
                         Describe(UserFrame(sites[site])))});
      }
    }
    if (IsError(reported) && run_.passing != nullptr)
      NoteContrasts(decisions, sites, reported.finding);
    reported.witness =
        WithDecisions(reported.witness, Headline(reported.finding), decisions, sites);
  }

  const RunEnding& run_;
  const Resolver& resolve_;
  Account& account_;
  std::vector<ReportedFinding>& findings_;
};

}  // namespace

Site ResolveSite(const std::vector<RawFrame>& frames, const Resolver& resolve) {
  Site site;
  for (const RawFrame& frame : frames)
    std::ranges::move(resolve(frame), std::back_inserter(site.frames));
  return site;
}

std::string RunEnding::DescribeEnding(const TraceInfo& info) const {
  if (failure && !failure->gave_up)
    return fmt::format("rank {} {}", failure->last_call.rank, failure->what);
  return failed ? info.failure : "";
}

void Judge(const RunEnding& run, const Resolver& resolve, Account& account) {
  Judgement(run, resolve, account).Run();
}

}  // namespace rmacheck::steering
