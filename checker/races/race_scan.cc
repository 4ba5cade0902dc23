#include "checker/races/race_scan.h"

#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "checker/races/late_matches.h"
#include "checker/races/lock_order.h"
#include "checker/races/other_senders.h"
#include "checker/races/race_wording.h"
#include "checker/races/rendezvous.h"
#include "checker/replay/scheduler.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostCandidates = 64;  // for each finding that they might become
constexpr int kMostPasses = 8;
constexpr std::int64_t kCallsBetweenPauses = 1 << 14;

void Keep(Candidates& candidates, const std::function<Candidate()>& make) {
  ++candidates.count;
  if (candidates.kept.size() < kMostCandidates) candidates.kept.push_back(make());
}

sim::CallInstance EarlierOf(const Race& race) {
  return std::ranges::min(race.earlier.access.place, race.later.place, {},
                          &sim::CallInstance::serial);
}

class Pass final : sim::Observer, replay::Listener {
 public:
  Pass(const Trace& trace, const Lines& lines, const Deadline& deadline, const ScanScope& scope,
       CallSet open_receives)
      : trace_(trace),
        lines_(lines),
        deadline_(deadline),
        scope_(scope),
        scan_{.open_receives = std::move(open_receives), .premises = scope.premises},
        machine_(trace.info(), scope.premises),
        detector_(machine_.state(), scope.shard, scope.calls_before_thinning,
                  [this](const Race& race) { Consider(race); }),
        wildcards_(trace.info().actors(), scan_.open_receives),
        rendezvous_(trace.info().actors()) {
    if (!scan_.open_receives.empty())
      late_matches_.emplace(trace.info().actors(), scan_.open_receives);
  }

  // Adds to `open_receives` those that it finds.
  RaceScan Run(CallSet& open_receives) && {
    scan_.finished = replay::Scheduler(trace_, machine_, *this, *this).Run();
    scan_.coverage.events = calls();
    scan_.coverage.one_sided_operations += calls_in_series_;
    detector_.Finish();
    JudgeDoubtfulRaces();
    scan_.evidence = machine_.evidence().premises.evidence;
    scan_.reliance = machine_.evidence().reliance;
    const std::vector<OpenReceive> open = wildcards_.Open();
    const bool never_stall = late_matches_ && std::ranges::none_of(open, &OpenReceive::outside) &&
                             late_matches_->GetsThrough();
    for (const OpenReceive& receive : open) {
      open_receives.emplace(receive.place.rank, receive.place.index);
      if (receive.interrupted && !never_stall) SuspectDeadlock(receive.place, receive.place);
    }
    for (const Stall& stall : rendezvous_.Finish()) SuspectDeadlock(stall.first, stall.last);
    if (std::optional<Gap> gap = other_senders_.gap()) scan_.gaps.push_back(std::move(*gap));
    const std::set<sim::LockName> risky = lock_order_.Risky();
    for (const sim::LockName lock : risky) {
      for (const auto& [key, candidates] : held_locks_[lock]) {
        for (const Candidate& candidate : candidates.kept)
          Keep(scan_.deadlocks, [&] { return candidate; });
        scan_.deadlocks.count += candidates.count - std::ssize(candidates.kept);
      }
    }
    return std::move(scan_);
  }

 private:
  [[nodiscard]] std::int64_t calls() const { return machine_.state().calls; }

  void SuspectDeadlock(const sim::CallInstance& first, const sim::CallInstance& last) {
    Keep(scan_.deadlocks, [&] { return Candidate{.first = first, .found_at = last.serial + 1}; });
  }

  void Consider(const Race& race) {
    scan_.racy.stripes.insert(Stripe::At(race.later.space, race.conflict.overlap.begin));
    scan_.racy.latest_call = calls();
    const auto [known, is_new] = keys_.try_emplace(
        {race.conflict.kind, race.earlier.access.place.site, race.later.place.site});
    if (is_new)
      known->second = lines_.KeyOf(race.conflict.kind, race.earlier.access.place, race.later.place);
    const FindingKey& key = known->second;
    if (race.conflict.kind == sim::Kind::kDeadlock) {
      const bool later_holds = race.later.kind.role == sim::Role::kHoldAndWait;
      const sim::AccessKind& hold = later_holds ? race.later.kind : race.earlier.access.kind;
      Candidates& candidates = held_locks_[{hold.object, hold.target}][key];
      // The same calls again are no likelier to deadlock, and other calls need the room.
      if (++candidates.count <= 4) candidates.kept.push_back({EarlierOf(race), calls(), race, {}});
    } else if (race.conflict.is_doubtful) {
      if (!doubtful_.Repeat(key, race.conflict.severity))
        doubtful_.Add(key, DescribeRace(machine_.state(), race), calls());
    } else if (!race.observed) {
      Keep(scan_.races[key], [&] {
        return Candidate{EarlierOf(race), calls(), race, DescribeRace(machine_.state(), race)};
      });
    } else if (!IsLatestPair(race) && !scan_.findings.Repeat(key, race.conflict.severity)) {
      scan_.findings.Add(key, DescribeRace(machine_.state(), race), calls());
    }
  }

  // A test for a file, or a runtime's read-ahead, may find what the program goes on to ignore. If
  // the run has gone wrong, a test that raced is the likely cause.
  void JudgeDoubtfulRaces() {
    const std::string& failure = trace_.info().failure;
    const bool went_wrong = (!failure.empty() && !replay::WasStopped(failure)) ||
                            std::ranges::any_of(scan_.findings.all(), [](const auto& entry) {
                              return entry.first.kind == sim::Kind::kDeadlock;
                            });
    for (const auto& [key, folded] : doubtful_.all()) {
      const std::vector<sim::Location>& sides = folded.finding.sides;
      const bool tests = sides[0].place.op == Op::kStat || sides[1].place.op == Op::kStat;
      if (folded.finding.severity != sim::Severity::kError ||
          scan_.findings.Covers(key, sim::Severity::kError))
        continue;
      if (tests && went_wrong) {
        scan_.findings.Add(key, folded.finding, folded.found_at);
        continue;
      }
      const bool first_looks = sides[0].place.op == (tests ? Op::kStat : Op::kRead);
      const sim::CallInstance& other = sides[first_looks ? 1 : 0].place;
      scan_.gaps.push_back(
          {.what = fmt::format("a possible file-race with {}'s {} at {}: {}", other.who(),
                               other.name(), Describe(UserFrame(trace_.info().sites[other.site])),
                               tests ? "this test for the file may come before or after it; "
                                       "rmacheck explore tries both"
                                     : "the language's runtime reads those bytes ahead here, and "
                                       "whether the program uses them is not recorded"),
           .place = sides[first_looks ? 0 : 1].place,
           .fatal = true,
           .is_explorable = tests});
    }
  }

  // Two calls that overlap in several blocks count once.
  bool IsLatestPair(const Race& race) {
    const std::tuple pair(race.earlier.access.place.serial, race.later.place.serial,
                          race.conflict.kind);
    return std::exchange(latest_pair_, pair) == pair;
  }

  bool Entering(const Event& event) override {
    other_senders_.Entering(event, trace_.info());
    Coverage& coverage = scan_.coverage;
    const Family family = FamilyOf(event.op);
    coverage.one_sided_operations += family == Family::kOneSided ? 1 : 0;
    coverage.file_accesses += (family == Family::kFileAccess && event.form != Form::kSplitEnd) ||
                                      event.op == Op::kWrite ||
                                      (event.op == Op::kRead && event.size > 0)
                                  ? 1
                                  : 0;
    coverage.accesses += event.op == Op::kLoad || event.op == Op::kStore ? 1 : 0;
    if (event.op == Op::kOpen && !event.Has(flag::kMissing) &&
        plain_files_.insert(event.more().text).second)
      ++coverage.files;
    detector_.Tidy();
    if (calls() < next_pause_) return true;
    next_pause_ = calls() + kCallsBetweenPauses;
    return !deadline_.Passed() &&
           (!scope_.goes_on || scope_.goes_on({calls(), coverage.accesses + calls_in_series_,
                                               detector_.kept(), scan_.HasRaces()}));
  }

  std::size_t Repeating(const replay::Series& series) override {
    const std::size_t taken = detector_.BeganWithoutRace(series);
    calls_in_series_ += static_cast<std::int64_t>(taken);
    return taken;
  }

  void Left(const Event& event) override {
    scan_.coverage.pes += event.op == Op::kInit && IsShmem(event.form) ? 1 : 0;
    if (event.created == kNullHandle) return;
    const auto& live = machine_.state().ProcessOf(event.rank).handles.live;
    const auto object = live.find(event.created);
    if (object == live.end() || object->second.membership.member != 0) return;
    scan_.coverage.windows += object->second.kind == sim::HandleKind::kWindow ? 1 : 0;
    scan_.coverage.files += object->second.kind == sim::HandleKind::kFile ? 1 : 0;
  }

  void Began(const sim::Access& access, const sim::StartClocks& past,
             const sim::Holds& holds) override {
    detector_.Began(access, past, holds);
  }
  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& holds) override {
    detector_.Completed(completion, when, holds);
  }
  void Renewed(sim::Space space, ByteRange range) override { detector_.Renewed(space, range); }
  void Saw(const sim::Access& fetch, const sim::Clock& updates) override {
    detector_.Saw(fetch, updates);
  }
  void UnlockedTooSoon(sim::Stamp unlock) override {
    scan_.late_unlocks.emplace(unlock.rank, sim::IndexOfTick(unlock.tick));
  }
  void Polled(const sim::Access& load, bool waited) override { detector_.Polled(load, waited); }
  void Reused(const sim::CallInstance& freed, const sim::Location& allocation) override {
    scan_.findings.Continue(freed, allocation, calls());
  }
  void Found(const sim::Finding& finding) override {
    const FindingKey key = lines_.KeyOf(finding);
    scan_.findings.Add(key, finding, calls());
  }
  void Unchecked(const sim::CallInstance& place, const std::string& what, bool fatal) override {
    CountGap(place, what).fatal |= fatal;
  }
  void Unfinished(const sim::CallInstance& place, const std::string& what) override {
    Gap& gap = CountGap(place, what);
    gap.fatal = gap.of_early_end = true;
  }
  Gap& CountGap(const sim::CallInstance& place, const std::string& what) {
    const auto [entry, fresh] = gap_positions_.try_emplace({place.site, what}, scan_.gaps.size());
    if (fresh) scan_.gaps.push_back({.what = what, .place = place, .count = 0});
    ++scan_.gaps[entry->second].count;
    return scan_.gaps[entry->second];
  }
  void Arrived(const sim::CallInstance& place, sim::SyncPoint meeting) override {
    rendezvous_.Arrived(place, meeting);
    if (late_matches_) late_matches_->Arrived(place, meeting);
  }
  void Awaited(const sim::CallInstance& place, sim::SyncPoint meeting) override {
    rendezvous_.Awaited(place, meeting);
    if (late_matches_) late_matches_->Awaited(place, meeting);
    wildcards_.Awaited(place.rank);
  }
  void HeldWhileWaiting(sim::LockName held, std::optional<sim::LockName> wanted) override {
    lock_order_.Add(held, wanted);
  }
  void Sent(const sim::Send& send) override {
    if (late_matches_) late_matches_->Sent(send);
  }
  sim::Clock Posted(const sim::Receive& receive, const sim::Clock& clock) override {
    if (late_matches_) late_matches_->Posted(receive);
    return wildcards_.Posted(receive, clock);
  }
  void Matched(const sim::Send& send, const sim::Receive& receive) override {
    wildcards_.Matched(send, receive);
    other_senders_.Matched(send, receive);
  }
  sim::Clock AmbiguousReceiveCompleted(const sim::Receive& receive, sim::Tick when) override {
    return wildcards_.Completed(receive, when);
  }

  const Trace& trace_;
  const Lines& lines_;
  const Deadline& deadline_;
  const ScanScope& scope_;
  std::int64_t next_pause_ = kCallsBetweenPauses;
  RaceScan scan_;
  replay::Replayer machine_;
  RaceDetector detector_;
  Wildcards wildcards_;
  OtherSenders other_senders_;
  Rendezvous rendezvous_;
  std::optional<LateMatches> late_matches_;
  LockOrder lock_order_;
  FindingSet doubtful_;
  std::set<std::string> plain_files_;
  std::int64_t calls_in_series_ = 0;
  std::map<sim::LockName, std::map<FindingKey, Candidates>> held_locks_;
  std::map<std::tuple<sim::Kind, SiteId, SiteId>, FindingKey> keys_;
  std::map<std::pair<SiteId, std::string>, std::size_t> gap_positions_;
  std::tuple<std::int64_t, std::int64_t, sim::Kind> latest_pair_{-1, -1, sim::Kind::kLeak};
};

}  // namespace

bool RaceScan::HasRaces() const {
  return !races.empty() || std::ranges::any_of(findings.all(), [](const auto& entry) {
    const sim::Finding& finding = entry.second.finding;
    return finding.sides.size() > 1 || finding.severity == sim::Severity::kError;
  });
}

RaceScan ScanTrace(const Trace& trace, const Lines& lines, const Deadline& deadline,
                   const ScanScope& scope) {
  CallSet open_receives;
  for (int pass = 1;; ++pass) {
    RaceScan scan = Pass(trace, lines, deadline, scope, open_receives).Run(open_receives);
    if (!scan.finished || open_receives.size() == scan.open_receives.size()) return scan;
    if (pass == kMostPasses) {
      scan.gaps.push_back(
          {.what = "other matches of wildcard receives that depend on each other in long chains",
           .fatal = true});
      return scan;
    }
  }
}

}  // namespace rmacheck
