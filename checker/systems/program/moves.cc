// What can happen next in a steered run, and making it happen.
#include <fmt/core.h>

#include <algorithm>

#include "checker/systems/program/steered_run.h"
#include "sim/rma/grants.h"

namespace rmacheck::steering {
namespace {

using model::Footprint;

constexpr Rank kLockArena = -1;
constexpr Rank kFileArena = -2;
// A move that lands more operations touches all between those at one target.
constexpr std::size_t kMostFootprints = 32;
// A loop that works between its tests could find nothing for ever.
constexpr int kMostDeclines = 4;

Event CallAt(Rank rank, Op op, SiteId site) { return {.op = op, .rank = rank, .site = site}; }

Footprint Read(const Stretch& memory) { return {memory.rank, 0, memory.bytes, false}; }

explore::Footprints FootprintsOf(const std::vector<const Transfer*>& transfers) {
  explore::Footprints footprints;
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

Grain GrainOf(const std::vector<const Transfer*>& transfers) {
  Grain grain;
  int atomics = 0;
  for (const Transfer* transfer : transfers) {
    if (!transfer->atomic()) continue;
    grain.element =
        ++atomics == 1 ? transfer->grain.element : std::min(grain.element, transfer->grain.element);
    grain.divisible |= transfer->grain.divisible || atomics > 1;
  }
  return grain;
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

void Silence(explore::Footprints& footprints) {
  // Whether one of several updates that commute changes anything depends on their order.
  for (Footprint& footprint : footprints) footprint.writes &= footprint.commutes != 0;
}

std::vector<sim::LockRequest> SteeredRun::LockRequests(Rank rank) const {
  std::vector<sim::LockRequest> requests;
  mirror_.machine().ListLockRequests(rank, requests);
  return requests;
}

std::vector<sim::Pairing> SteeredRun::Pairings(Rank rank) const {
  std::vector<sim::Pairing> pairings;
  sim::ListPairings(state(), state().processes[rank], pairings);
  return pairings;
}

SteeredRun::Lock SteeredRun::LockOf(const sim::LockRequest& request) const {
  const bool all = request.opened.op == Op::kWinLockAll;
  return ranks_[request.opened.rank].locks.at(
      {request.window, all ? sim::kAllMembers : request.target});
}

// A round is in vain if it changed nothing, and all that it saw is still the same.
void SteeredRun::CountRounds(Option& option, std::int64_t call) {
  Actor& actor = ranks_[option.move.actor];
  const std::optional<std::int64_t> start = actor.trail.RoundBefore(call);
  if (!start || !actor.trail.at(*start).moved) return;
  // It must not be held back inside a lock that it takes in each round.
  if (std::ranges::any_of(actor.locks, [&](const auto& lock) {
        return *start < lock.second.call && lock.second.call < call;
      }))
    return;
  bool looked = false;
  bool same = true;
  explore::Footprints watched;
  for (std::int64_t earlier = *start; earlier < call; ++earlier) {
    const Trail::Entry& entry = actor.trail.at(earlier);
    if (entry.pending) return;
    looked |= entry.looked;
    for (const Trail::Sight& sight : entry.sights) {
      same &= ValueOf(sight.memory) == sight.value;
      watched.push_back(Read(sight.memory));
    }
    if (entry.failed_poll && earlier != *start)
      same &= Poll(mirror_, *entry.failed_poll).Findings().empty();
  }
  if (!looked) return;
  option.move.awaited = true;
  option.footprints.insert(option.footprints.end(), watched.begin(), watched.end());
  const bool declines_again =
      option.move.kind == Move::Kind::kPoll && !Poll(mirror_, actor.message).Findings().empty();
  if (!same && !declines_again) return;
  option.rounds = actor.trail.CountRoundsBefore(call);
  option.round_length = call - *start;
}

void SteeredRun::ListGrants(Rank rank, std::vector<Option>& options) {
  const Actor& actor = ranks_[rank];
  for (const sim::LockRequest& request : LockRequests(rank)) {
    const Lock lock = LockOf(request);
    const bool waits_in_call = actor.unbuffered && actor.call == lock.call;
    if (!request.grantable || (!request.needed && !waits_in_call)) continue;
    options.push_back({.move = {.kind = Move::Kind::kGrant,
                                .actor = rank,
                                .which = lock.call,
                                .option = request.target},
                       .footprints = {{kLockArena,
                                       request.window,
                                       {request.target, request.target + 1},
                                       request.mode == sim::LockMode::kExclusive}},
                       .call = CallAt(rank, request.opened.op, lock.site)});
    CountRounds(options.back(), lock.call);
  }
}

void SteeredRun::ListMatches(Rank rank, std::vector<Option>& options) {
  for (const sim::Pairing pairing : Pairings(rank)) {
    const auto& messages = state().messages.live;
    const sim::Receive& open = *messages.at(pairing.receive).receive;
    const Receive& receive = ranks_[rank].receives.at(open.place.index);
    options.push_back(
        {.move = {.kind = Move::Kind::kMatch,
                  .actor = rank,
                  .which = receive.call,
                  .option = messages.at(pairing.send).send->envelope.source - open.first_peer},
         .call = CallAt(rank, open.place.op, receive.site)});
  }
}

void SteeredRun::ListPolls(Rank rank, std::vector<Option>& options) {
  Actor& actor = ranks_[rank];
  const Event& call = actor.message.event;
  const Poll poll(mirror_, actor.message);
  const std::vector<std::int64_t> findings = poll.Findings(actor.unbuffered);
  Option option{
      .move = {.kind = Move::Kind::kPoll, .actor = rank, .which = actor.call, .option = kNothing},
      .call = CallAt(rank, call.op, call.site)};
  option.call.form = call.form;
  option.cancels = poll.Cancels();
  if (findings.empty() ? poll.Tests() || poll.Cancels() : poll.MayOverlook()) {
    const std::uint64_t signature = actor.trail.at(actor.call).signature;
    const bool repeats = actor.trail.RoundBefore(actor.call).has_value();
    const Declines& declines = actor.declines[signature];
    actor.could_cancel = true;
    if (findings.empty() || repeats || declines.in_all < kMostDeclines) {
      options.push_back(option);
      CountRounds(options.back(), actor.call);
    } else if (declines.in_a_row >= kMostDeclines) {
      RemarkOn(call,
               fmt::format("the schedules in which a test overlooks what is there more than {} "
                           "times in a row, although the program does other work each time",
                           kMostDeclines),
               true);
    } else {
      RemarkOn(call,
               fmt::format("a test that overlooks what is there more than {} times", kMostDeclines),
               false);
    }
  }
  if (poll.OmitsSubsets(actor.unbuffered)) {
    RemarkOn(call,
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
    option.grain = GrainOf(transfers_.Closed(rank));
  } else if (FamilyOf(call.op) == Family::kFileAccess) {
    const bool moves_pointer = IsSharedAccess(call.op);
    const bool writes = WritesFile(call.op);
    option.footprints = {{.arena = kFileArena,
                          .slot = ContextOf(call),
                          .writes = moves_pointer || writes,
                          .commutes = writes && !moves_pointer ? 1 : 0}};
  } else {
    for (const Stretch& memory : mirror_.InReachOf(rank, ContextOf(call)))
      option.footprints.push_back(Read(memory));
    CountRounds(option, actor.call);
  }
  options.push_back(std::move(option));
}

std::vector<Option> SteeredRun::ListOptions() {
  std::vector<Option> options;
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
                         .call = CallAt(rank, atomic->op, atomic->site),
                         .grain = atomic->grain});
      CountRounds(options.back(), atomic->call);
    }
    ListMatches(rank, options);
    if (actor.status == Status::kUndecided) ListPolls(rank, options);
    if (actor.status == Status::kEntered && actor.needs_step) ListStep(rank, options);
  }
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
      calls.back().form = update->place.form;
    }
  }
  return calls;
}

std::vector<Event> SteeredRun::UpdatesSeenBy(Rank rank) const {
  const Actor& actor = ranks_[rank];
  std::map<std::int64_t, Event> seen;
  for (std::int64_t call = std::max(actor.trail.first(), actor.call - Trail::kLongestRound);
       call <= actor.call; ++call) {
    for (const auto& [memory, value] : actor.trail.at(call).sights) {
      for (const auto& [bytes, updates] : ranks_[memory.rank].updates) {
        if (bytes.begin >= memory.bytes.end || memory.bytes.begin >= bytes.end) continue;
        for (const Update& update : updates) seen.emplace(update.number, update.call);
      }
    }
  }
  std::vector<Event> calls;
  calls.reserve(seen.size());
  for (const auto& [number, call] : seen) calls.push_back(call);
  return calls;
}

void SteeredRun::Follow(const sim::Clock& cause) {
  if (dependence_ != nullptr) dependence_->Stepped(cause);
}

void SteeredRun::NoteMoved(Rank rank, std::int64_t call) {
  if (Trail::Entry* entry = ranks_[rank].trail.Find(call)) entry->moved = true;
}

void SteeredRun::Grant(const Move& move) {
  for (const sim::LockRequest& request : LockRequests(move.actor)) {
    const Lock lock = LockOf(request);
    if (lock.call != move.which || request.target != move.option) continue;
    Follow(lock.asked);
    NoteMoved(move.actor, move.which);
    if (sim::IsDirect(state().windows.at(request.window), request.origin, request.target))
      Look(move.actor, move.which, mirror_.InReachOf(move.actor, request.window));
    mirror_.machine().Grant(request, *this);
  }
}

bool SteeredRun::LandAll(const std::vector<const Transfer*>& transfers) {
  NoteMoved(transfers.front()->origin, transfers.front()->call);
  bool changed = false;
  for (const Transfer* transfer : transfers) {
    Actor& actor = ranks_[transfer->origin];
    if (actor.prepared && transfer->atomic() && transfer->passive &&
        mirror_.machine().Completes(mirror_.Current(transfer->origin), *transfer->access))
      --actor.awaited_atomics;
    if (dependence_ != nullptr) {
      if (transfer->admitted_by) dependence_->Needs(*transfer->admitted_by);
      for (const Debt& debt : actor.debts) {
        if (transfer->atomic() && debt.transfer && transfer->MustFollow(*debt.transfer))
          dependence_->Needs(debt.step);
      }
      if (transfer->access && transfer->atomic())
        actor.debts.push_back({.step = dependence_->steps().size() - 1, .transfer = *transfer});
    }
    changed |= Land(transfer->origin, transfer->call);
  }
  return changed;
}

bool SteeredRun::LandAtomic(const Move& move) {
  const Transfer& atomic = transfers_.at(move.actor, move.which);
  Follow(atomic.issued);
  return LandAll({&atomic});
}

void SteeredRun::Match(const Move& move) {
  Actor& actor = ranks_[move.actor];
  const auto& messages = state().messages.live;
  Question question;
  std::optional<sim::Pairing> chosen;
  for (const sim::Pairing pairing : Pairings(move.actor)) {
    const sim::Receive& open = *messages.at(pairing.receive).receive;
    const Receive& receive = actor.receives.at(open.place.index);
    if (receive.call != move.which) continue;
    const sim::Send& send = *messages.at(pairing.send).send;
    question.pattern = open.pattern;
    question.known.insert(send.envelope.source);
    if (send.envelope.source - open.first_peer != move.option) continue;
    chosen = pairing;
    sim::Clock cause = messages.at(pairing.receive).posted;
    cause.Join(send.clock);
    Follow(cause);
    if (dependence_ != nullptr && receive.request != kNullHandle)
      actor.debts.push_back({.step = dependence_->steps().size() - 1, .request = receive.request});
  }
  Ask(std::move(question));
  if (chosen) mirror_.machine().Pair(move.actor, *chosen, *this);
}

void SteeredRun::Ask(Question question) {
  if (dependence_ == nullptr) return;
  question.step = dependence_->steps().size() - 1;
  questions_.push_back(std::move(question));
}

void SteeredRun::Answer(const Move& move) {
  Actor& actor = ranks_[move.actor];
  const auto message = std::make_shared<const Message>(actor.message);
  const Poll poll(mirror_, *message);
  const std::vector<std::int64_t> findings = poll.Findings();
  Question question{.pattern = poll.Pattern(), .poll = message};
  for (const std::int64_t finding : findings)
    question.known.insert(finding + (question.pattern ? poll.FirstPeer() : 0));
  Ask(std::move(question));
  if (poll.Cancels() && move.option != kNothing && !actor.could_cancel &&
      !poll.IsKnownToBeComplete(message->event.object)) {
    RemarkOn(message->event,
             "the schedules in which an MPI_Cancel overtakes a message that is on its way", true);
  }
  sim::Clock cause = state().ranks[move.actor].clock;
  cause.Join(poll.CauseOf(move.option));
  Follow(cause);
  Trail::Entry& entry = *actor.trail.Find(actor.call);
  Declines& declines = actor.declines[entry.signature];
  if (move.option != kNothing || actor.trail.RoundBefore(actor.call)) {
    declines.in_a_row = 0;
  } else if (!findings.empty()) {
    ++declines.in_a_row;
  }
  if (move.option == kNothing) {
    if (!findings.empty()) ++declines.in_all;
    entry.failed_poll = message;
    entry.moved = true;
    // Programs also poll only to let MPI progress, while they watch their memory.
    Look(move.actor, actor.call, mirror_.InReachOf(move.actor));
  }
  Decide(move.actor, move.option);
}

bool SteeredRun::TakeStep(const Move& move) {
  Actor& actor = ranks_[move.actor];
  const Event& call = actor.message.event;
  actor.needs_step = false;
  Follow(state().ranks[move.actor].clock);
  const std::vector<const Transfer*> due = WithoutAtomics(transfers_.Due(move.actor));
  if (!due.empty()) return LandAll(due);
  if (call.op == Op::kWinComplete || FamilyOf(call.op) == Family::kFileAccess) return true;
  NoteMoved(move.actor, actor.call);
  Look(move.actor, actor.call, mirror_.InReachOf(move.actor, ContextOf(call)));
  return true;
}

SteeredRun::Result SteeredRun::Make(const Option& option, explore::Dependence* dependence) {
  dependence_ = dependence;
  const Move& move = option.move;
  if (dependence != nullptr) dependence->Begin(move, state());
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
      for (std::size_t step = 0; dependence != nullptr && step < dependence->steps().size(); ++step)
        dependence->Needs(step);
      LandAll(
          OnlyEnabled(transfers_.Idle(move.actor, ranks_[move.actor].prepared), !move.optional));
      break;
    default:
      result.silent = !TakeStep(move);
  }
  result.footprints = option.footprints;
  if (result.silent) Silence(result.footprints);
  if (dependence != nullptr) {
    for (const Footprint& footprint : result.footprints) dependence->Touched(footprint);
    for (std::size_t step = 0;
         ranks_[move.actor].needless_wait && step + 1 < dependence->steps().size(); ++step) {
      if (explore::Conflict(dependence->steps()[step].footprints, result.footprints))
        CheckOvertaking(move.actor, step);
    }
  }
  Settle();
  result.reopened = std::exchange(reopened_, {});
  return result;
}

}  // namespace rmacheck::steering
