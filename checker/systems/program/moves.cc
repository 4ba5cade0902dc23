// What can happen next in a steered run, and making it happen.
#include <fmt/core.h>

#include <algorithm>

#include "checker/systems/program/polls.h"
#include "checker/systems/program/steered_run.h"
#include "sim/rma/grants.h"

namespace rmacheck::steering {
namespace {

using sim::Footprint;

// A move that lands more operations touches all between those at one target.
constexpr std::size_t kMostFootprints = 32;
// A loop that works between its tests could find nothing for ever.
constexpr int kMostDeclines = 4;

Event CallAt(Rank rank, Op op, SiteId site) { return {.op = op, .rank = rank, .site = site}; }

Footprint Read(const MemoryRange& memory) { return {memory.rank, 0, memory.bytes, false}; }

sim::Footprints FootprintsOf(const std::vector<const Transfer*>& transfers) {
  sim::Footprints footprints;
  for (const Transfer* transfer : transfers) {
    const Footprint& next = transfer->footprint;
    const auto like = std::ranges::find_if(footprints, [&](const Footprint& other) {
      return other.arena == next.arena && other.writes == next.writes &&
             other.commutes == next.commutes;
    });
    if (transfers.size() <= kMostFootprints || like == footprints.end()) {
      footprints.push_back(next);
    } else {
      like->bytes = {std::min(like->bytes.begin, next.bytes.begin),
                     std::max(like->bytes.end, next.bytes.end)};
    }
  }
  return footprints;
}

Granularity GranularityOf(const std::vector<const Transfer*>& transfers) {
  Granularity granularity;
  int atomics = 0;
  for (const Transfer* transfer : transfers) {
    if (!transfer->atomic()) continue;
    granularity.element = ++atomics == 1
                              ? transfer->granularity.element
                              : std::min(granularity.element, transfer->granularity.element);
    granularity.divisible |= transfer->granularity.divisible || atomics > 1;
  }
  return granularity;
}

// Those that are enabled, or else those that are not.
std::vector<const Transfer*> OnlyEnabled(std::vector<const Transfer*> transfers, bool enabled) {
  std::erase_if(transfers, [&](const Transfer* each) { return each->enabled != enabled; });
  return transfers;
}

std::vector<const Transfer*> WithoutAtomics(std::vector<const Transfer*> transfers) {
  std::erase_if(transfers, [](const Transfer* transfer) { return transfer->atomic(); });
  return transfers;
}

}  // namespace

void Silence(sim::Footprints& footprints) {
  // Whether one of several updates that commute changes anything depends on their order.
  for (Footprint& footprint : footprints) footprint.writes &= footprint.commutes != 0;
}

std::vector<sim::Choice> SteeredRun::Grants(Rank rank) const {
  std::vector<sim::Choice> grants;
  shadow_.machine().ListGrants(rank, grants);
  return grants;
}

std::vector<sim::Choice> SteeredRun::Matches(Rank rank) const {
  std::vector<sim::Choice> matches;
  shadow_.machine().ListMatches(rank, matches);
  return matches;
}

SteeredRun::Lock SteeredRun::LockOf(const sim::Choice& grant) const {
  const auto target =
      NamesTarget(grant.call.op) ? static_cast<sim::Member>(grant.move.option) : sim::kAllMembers;
  return ranks_[grant.move.actor].locks.at({static_cast<sim::ContextId>(grant.move.which), target});
}

// In the program's own numbers of calls and ranks, which witnesses hold.
Move SteeredRun::MoveOf(const sim::Choice& choice) const {
  Move move = choice.move;
  if (move.kind == Move::Kind::kGrant) {
    move.which = LockOf(choice).call;
  } else {
    move.which = ranks_[move.actor].receives.at(choice.call.index).call;
    move.option -= state().messages.live.at(choice.pairing.receive).receive->first_peer;
  }
  return move;
}

void SteeredRun::CountRounds(Option& option, std::int64_t call) {
  const Actor& actor = ranks_[option.move.actor];
  const std::int64_t start = memory_.of(option.move.actor).RoundBefore(call).value_or(call);
  // It must not be held back inside a lock that it takes in each round.
  const auto is_in_round = [&](const auto& lock) {
    return start < lock.second.call && lock.second.call < call;
  };
  if (std::ranges::none_of(actor.locks, is_in_round))
    memory_.CountRounds(option, call, actor.message);
}

void SteeredRun::ListGrants(Rank rank, std::vector<Option>& options) {
  const Actor& actor = ranks_[rank];
  for (const sim::Choice& grant : Grants(rank)) {
    const Lock lock = LockOf(grant);
    const bool waits_in_call = actor.unbuffered && actor.call == lock.call;
    if (!grant.possible || (!grant.needed && !waits_in_call)) continue;
    options.push_back({MoveOf(grant), {grant.footprint}, CallAt(rank, grant.call.op, lock.site)});
    CountRounds(options.back(), lock.call);
  }
}

void SteeredRun::ListMatches(Rank rank, std::vector<Option>& options) {
  for (const sim::Choice& match : Matches(rank)) {
    const SiteId site = ranks_[rank].receives.at(match.call.index).site;
    options.push_back({.move = MoveOf(match), .call = CallAt(rank, match.call.op, site)});
  }
}

void SteeredRun::ListPolls(Rank rank, std::vector<Option>& options) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  const Poll poll(shadow_, actor.message);
  const std::vector<std::int64_t> findings = poll.Findings(actor.unbuffered);
  Option option{
      .move = {.kind = Move::Kind::kPoll, .actor = rank, .which = actor.call, .option = kNothing},
      .call = CallAt(rank, call.op, call.site)};
  option.call.form = call.form;
  option.cancels = poll.Cancels();
  if (findings.empty() ? poll.Tests() || poll.Cancels() : poll.MayOverlook()) {
    const std::uint64_t signature = memory_.of(rank).at(actor.call).signature;
    const bool repeats = memory_.of(rank).RoundBefore(actor.call).has_value();
    const Declines& declines = actor.declines[signature];
    actor.could_cancel = true;
    if (findings.empty() || repeats || declines.in_all < kMostDeclines) {
      options.push_back(option);
      CountRounds(options.back(), actor.call);
    } else if (declines.in_a_row >= kMostDeclines) {
      remarks_.Add(call,
                   fmt::format("the schedules in which a test overlooks what is there more than {} "
                               "times in a row, although the program does other work each time",
                               kMostDeclines),
                   true);
    } else {
      remarks_.Add(
          call,
          fmt::format("a test that overlooks what is there more than {} times", kMostDeclines),
          false);
    }
  }
  if (poll.OmitsSubsets(actor.unbuffered)) {
    remarks_.Add(
        call,
        fmt::format("the schedules in which a wait or test returns some but not all of more "
                    "than {} complete requests",
                    Poll::kMostInSubsets),
        true);
  }
  for (const std::int64_t finding : findings) {
    option.move.option = finding;
    options.push_back(option);
  }
}

Option SteeredRun::StepOnName(Rank rank) const {
  const Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  Option option{.move = {.actor = rank, .which = actor.call, .option = actor.name_steps + 1},
                .call = CallAt(rank, call.op, call.site)};
  option.call.flags = call.flags & flag::kPolling;
  for (const std::string& path : {call.more().text, call.more().argument}) {
    if (path.empty()) continue;
    // Below the numbers of open files. Only tests and exclusive opens tell the order of changes.
    option.footprints.push_back(
        {.arena = sim::kFileArena,
         .slot = -1 - static_cast<std::int64_t>(std::hash<std::string>()(path) >> 1),
         .writes = call.op != Op::kStat,
         .commutes = call.op != Op::kStat && !call.Has(flag::kExclusive) ? 1 : 0});
  }
  return option;
}

void SteeredRun::ListStep(Rank rank, std::vector<Option>& options) {
  const Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  Option option{.move = {.actor = rank, .which = actor.call},
                .call = CallAt(rank, call.op, call.site)};
  const std::vector<const Transfer*> due = WithoutAtomics(transfers_.Due(rank));
  if (!due.empty()) {
    option.footprints = FootprintsOf(due);
    option.call = CallAt(rank, due.front()->op, due.front()->site);
    CountRounds(option, due.front()->call);
  } else if (call.op == Op::kWinComplete) {
    option.footprints = FootprintsOf(transfers_.Closed(rank));
    option.granularity = GranularityOf(transfers_.Closed(rank));
  } else if (FamilyOf(call.op) == Family::kFileAccess) {
    const bool moves_pointer = IsSharedAccess(call.op);
    const bool writes = WritesFile(call.op);
    option.footprints = {{.arena = sim::kFileArena,
                          .slot = ContextOf(call),
                          .writes = moves_pointer || writes,
                          .commutes = writes && !moves_pointer ? 1 : 0}};
  } else {
    for (const MemoryRange& memory : shadow_.InReachOf(rank, ContextOf(call)))
      option.footprints.push_back(Read(memory));
    CountRounds(option, actor.call);
  }
  options.push_back(std::move(option));
}

std::vector<Option> SteeredRun::ListOptions() {
  std::vector<Option> options;
  std::vector<Option> in_vain;  // tests for a file that repeat, with no change since
  options.reserve(channel_.ranks());
  for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
    const Actor& actor = ranks_[rank];
    if (actor.status == Status::kFinished) continue;
    ListGrants(rank, options);
    for (const Transfer* atomic : transfers_.Landable(rank)) {
      options.push_back({.move = {.kind = Move::Kind::kLand,
                                  .optional = !atomic->enabled,
                                  .actor = rank,
                                  .which = atomic->call},
                         .footprints = {atomic->footprint},
                         .call = atomic->event(),
                         .granularity = atomic->granularity});
      CountRounds(options.back(), atomic->call);
    }
    ListMatches(rank, options);
    if (actor.status == Status::kUndecided) ListPolls(rank, options);
    if (actor.status != Status::kEntered || !actor.needs_step) continue;
    const Event& call = actor.message.event;
    if (!UsesFileName(call)) {
      ListStep(rank, options);
    } else {
      const bool is_in_vain = call.Has(flag::kPolling) && actor.seen_name_changes == name_changes_;
      (is_in_vain ? in_vain : options).push_back(StepOnName(rank));
    }
  }
  // The file may yet come from outside the job.
  if (options.empty()) return in_vain;
  return options;
}

std::vector<Option> SteeredRun::ListLeftovers() const {
  std::vector<Option> options;
  for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
    for (const bool enabled : {true, false}) {
      const std::vector<const Transfer*> idle =
          OnlyEnabled(transfers_.Idle(rank, ranks_[rank].prepared), enabled);
      if (idle.empty()) continue;
      options.push_back({.move = {.kind = Move::Kind::kReturn,
                                  .optional = !enabled,
                                  .actor = rank,
                                  .which = idle[0]->call},
                         .footprints = FootprintsOf(idle),
                         .call = CallAt(rank, idle[0]->op, idle[0]->site)});
    }
  }
  return options;
}

std::vector<Event> SteeredRun::UnflushedUpdates() const {
  std::vector<Event> calls;
  for (Rank rank = 0; rank < channel_.ranks(); ++rank) {
    std::set<SiteId> sites;
    for (const Transfer* update : transfers_.Unflushed(rank)) {
      if (!sites.insert(update->site).second) continue;
      calls.push_back(CallAt(rank, update->op, update->site));
      calls.back().form = update->access.place.form;
    }
  }
  return calls;
}

void SteeredRun::Grant(const Move& move) {
  for (const sim::Choice& grant : Grants(move.actor)) {
    if (MoveOf(grant) != move) continue;
    order_.Follow(LockOf(grant).asked);
    memory_.NoteMoved(move.actor, move.which);
    const auto window = static_cast<sim::ContextId>(grant.move.which);
    const sim::Member origin = state().context(window).group->MemberOf(move.actor);
    if (sim::IsDirect(state().windows.at(window), origin, static_cast<sim::Member>(move.option)))
      Look(move.actor, move.which, shadow_.InReachOf(move.actor, window));
    shadow_.machine().Make(grant, *this);
  }
}

void SteeredRun::Match(const Move& move) {
  OpenQuery query;
  std::optional<sim::Choice> chosen;
  for (const sim::Choice& match : Matches(move.actor)) {
    if (MoveOf(match).which != move.which) continue;
    query.pattern = state().messages.live.at(match.pairing.receive).receive->pattern;
    query.known.insert(match.move.option);
    if (MoveOf(match) == move) chosen = match;
  }
  order_.Ask(std::move(query));
  if (!chosen) return;
  order_.Follow(shadow_.machine().CauseOf(*chosen));
  order_.Matching(move.actor, ranks_[move.actor].receives.at(chosen->call.index).request);
  shadow_.machine().Make(*chosen, *this);
}

bool SteeredRun::LandAll(const std::vector<const Transfer*>& transfers) {
  memory_.NoteMoved(transfers.front()->origin(), transfers.front()->call);
  bool changed = false;
  for (const Transfer* transfer : transfers) {
    Actor& actor = ranks_[transfer->origin()];
    if (actor.prepared && transfer->atomic() && transfer->passive &&
        sim::Completes(shadow_.state(), shadow_.Current(transfer->origin()), transfer->access))
      --actor.awaited_atomics;
    order_.Landing(*transfer);
    changed |= Land(transfer->origin(), transfer->call);
  }
  return changed;
}

bool SteeredRun::LandAtomic(const Move& move) {
  const Transfer& atomic = transfers_.at(move.actor, move.which);
  order_.Follow(atomic.past);
  return LandAll({&atomic});
}

void SteeredRun::Answer(const Move& move) {
  Actor& actor = ranks_[move.actor];
  const auto message = std::make_shared<const Message>(actor.message);
  const Poll poll(shadow_, *message);
  const std::vector<std::int64_t> findings = poll.Findings();
  OpenQuery query{.pattern = poll.Pattern(), .poll = message};
  for (const std::int64_t finding : findings)
    query.known.insert(finding + (query.pattern ? poll.FirstPeer() : 0));
  order_.Ask(std::move(query));
  if (poll.Cancels() && move.option != kNothing && !actor.could_cancel &&
      !poll.IsKnownToBeComplete(message->event.object)) {
    remarks_.Add(message->event,
                 "the schedules in which an MPI_Cancel overtakes a message that is on its way",
                 true);
  }
  sim::Clock cause = state().ranks[move.actor].clock;
  cause.Join(poll.CauseOf(move.option));
  order_.Follow(cause);
  SpinLoopDetector::Entry& entry = *memory_.of(move.actor).Find(actor.call);
  Declines& declines = actor.declines[entry.signature];
  if (move.option != kNothing || memory_.of(move.actor).RoundBefore(actor.call)) {
    declines.in_a_row = 0;
  } else if (!findings.empty()) {
    ++declines.in_a_row;
  }
  if (move.option == kNothing) {
    if (!findings.empty()) ++declines.in_all;
    entry.failed_poll = message;
    entry.moved = true;
    // Programs also poll only to let MPI progress, while they watch their memory.
    Look(move.actor, actor.call, shadow_.InReachOf(move.actor));
  }
  Decide(move.actor, move.option);
}

bool SteeredRun::TakeStep(const Move& move) {
  Actor& actor = ranks_[move.actor];
  const Event& call = actor.message.event;
  actor.needs_step = false;
  order_.Follow(state().ranks[move.actor].clock);
  if (UsesFileName(call)) {
    ++actor.name_steps;
    if (HasOtherAnswer(move)) actor.outcome = {1};
    name_changes_ += call.op != Op::kStat && !call.Has(flag::kPolling) ? 1 : 0;
    actor.seen_name_changes = name_changes_;
    return true;
  }
  const std::vector<const Transfer*> due = WithoutAtomics(transfers_.Due(move.actor));
  if (!due.empty()) return LandAll(due);
  if (call.op == Op::kWinComplete || FamilyOf(call.op) == Family::kFileAccess) return true;
  memory_.NoteMoved(move.actor, actor.call);
  Look(move.actor, actor.call, shadow_.InReachOf(move.actor, ContextOf(call)));
  return true;
}

SteeredRun::Result SteeredRun::Make(const Option& option, search::Dependence* dependence) {
  const Move& move = option.move;
  order_.Begin(move, dependence);
  Result result;
  switch (move.kind) {
    case Move::Kind::kGrant:
      Grant(move);
      break;
    case Move::Kind::kLand:
      result.silent = !LandAtomic(move);
      break;
    case Move::Kind::kMatch:
      Match(move);
      break;
    case Move::Kind::kPoll:
      Answer(move);
      break;
    case Move::Kind::kReturn:
      // It happens only because all else has.
      order_.FollowAll();
      LandAll(
          OnlyEnabled(transfers_.Idle(move.actor, ranks_[move.actor].prepared), !move.optional));
      break;
    default:
      result.silent = !TakeStep(move);
  }
  result.footprints = option.footprints;
  if (result.silent) Silence(result.footprints);
  order_.Touch(move.actor, result.footprints);
  Settle();
  result.reopened = order_.TakeReopened();
  result.overtaken_tests = order_.TakeOvertakenTests();
  return result;
}

}  // namespace rmacheck::steering
