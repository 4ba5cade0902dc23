// What can happen next, and making it happen.
#include <algorithm>

#include "models/interpreter/model_state.h"

namespace rmacheck::model {
namespace {

constexpr Rank kLockArena = -1;

}  // namespace

// A choice commutes with all else, so it can be made first. In a cycle that could starve the rest.
bool World::ListChoices(std::vector<Move>& moves) {
  for (Rank actor = 0; actor <= director(); ++actor) {
    if (actors_[actor].status != Status::kAtStep) continue;
    const Instruction& next = program().code[actors_[actor].pc];
    if (next.code != Code::kChoose || next.awaits) continue;
    ListStep(actor, moves);
    return true;
  }
  return false;
}

void World::ListStep(Rank actor, std::vector<Move>& moves) {
  Focus(actor, actors_[actor].pc);
  const Instruction& next = instruction();
  if (next.code == Code::kChoose) {
    for (std::int64_t option = 0, count = CountChoices(); option < count; ++option) {
      moves.push_back({.kind = Move::Kind::kChoose, .actor = actor, .option = option});
    }
    return;
  }
  const bool awaits = next.code == Code::kAtomicBegin && next.awaits;
  if (awaits && !GuardHolds(actor, label_ + 1, kNoRegister, {})) return;
  if (next.code == Code::kCall) {
    const CallSite& call = program().calls[next.number];
    if (call.action == Action::kPoll) return ListPolls(actor, moves);
    if (call.op == Op::kAcquire && Peek(ScalarAt(Get(call.arguments[0]), Scalar::kByte)).bits != 0)
      return;
  }
  moves.push_back({.kind = Move::Kind::kStep, .awaited = awaits, .actor = actor});
}

void World::ListGrants(std::vector<Move>& moves) {
  std::vector<sim::LockRequest>& requests = context_->lock_requests;
  requests.clear();
  for (Rank rank = 0; rank < program().info.ranks; ++rank)
    machine_.ListLockRequests(rank, requests);
  for (const sim::LockRequest& request : requests) {
    if (!request.grantable || (!request.needed && !context_->thorough)) continue;
    moves.push_back({.kind = Move::Kind::kGrant,
                     .actor = request.opened.rank,
                     .which = request.window,
                     .option = request.target});
  }
}

void World::ListMoves(std::vector<Move>& moves) {
  moves.clear();
  if (outcome_ != Outcome::kRunning || (context_->partial_order && ListChoices(moves))) return;
  ListLandings(moves);
  for (Rank number = 0; number <= director(); ++number) {
    const Actor& actor = actors_[number];
    if (actor.status == Status::kAtStep) ListStep(number, moves);
    if (actor.status == Status::kYielded) moves.push_back({.actor = number});
    if (actor.status == Status::kInCall && context_->thorough && actor.blocked_by == 0 &&
        CanReturn(number, actor.call, sim::Buffering::kUnlimited)) {
      moves.push_back({.kind = Move::Kind::kReturn,
                       .optional = !CanReturn(number, actor.call, CautiousBuffering(actor.call)),
                       .actor = number});
    }
  }
  for (int window = 0; window < std::ssize(program().windows); ++window) {
    if (!assumptions().contended(window)) continue;
    ListGrants(moves);
    break;
  }
  ListMatches(moves);
  // So that a search without states comes first to where only these are left.
  const auto is_due = [](const Move& move) {
    return move.kind != Move::Kind::kLand || !move.optional;
  };
  if (!std::ranges::is_partitioned(moves, is_due))
    std::stable_partition(moves.begin(), moves.end(), is_due);
}

void World::Grant(const Move& move) {
  std::vector<sim::LockRequest>& requests = context_->lock_requests;
  requests.clear();
  machine_.ListLockRequests(ProcessOf(move.actor), requests);
  const sim::LockRequest request =
      *std::ranges::find_if(requests, [&](const sim::LockRequest& each) {
        return each.window == move.which && each.target == move.option;
      });
  sim::Clock asked;
  asked.Observe(sim::EntryOf(request.opened));
  monitor_->Stepped(asked);
  monitor_->Touched({.arena = kLockArena,
                     .slot = request.window,
                     .bytes = {request.target, request.target + 1},
                     .writes = request.mode == sim::LockMode::kExclusive});
  monitor_->Stepped(machine_.Grant(request, *this));
}

void World::Apply(const Move& move) {
  Actor& actor = actors_[move.actor];
  Focus(move.actor, actor.pc);
  switch (move.kind) {
    case Move::Kind::kGrant:
      return Grant(move);
    case Move::Kind::kMatch:
      return Match(move);
    case Move::Kind::kChoose:
      return Choose(move.option);
    case Move::Kind::kPoll:
      return Poll(move.option);
    case Move::Kind::kLand: {
      const auto pending = std::ranges::find_if(pending_, [&](const Pending& each) {
        return each.actor == move.actor && each.serial == move.which;
      });
      return Land(pending - pending_.begin(), static_cast<int>(move.option), true);
    }
    case Move::Kind::kReturn:
      monitor_->Stepped(ClockOf(move.actor));
      return Return(move.actor);
    case Move::Kind::kStep:
      actor.stepping = actor.status == Status::kAtStep;
      actor.status = Status::kRunning;
      // It goes first, since nothing may come between a step's start and its end.
      if (actor.stepping) Run(move.actor);
  }
}

bool World::TakeStep() {
  Actor& actor = self();
  if (!in_bodies() || in_step_) return true;
  if (!std::exchange(actor.stepping, false)) {
    actor.status = Status::kAtStep;
    return false;
  }
  in_step_ = true;
  NoteUngrantedLocks(0);
  monitor_->Stepped(ClockOf(current_));
  return true;
}

// A trace has no globals, so a witness has to say that steps on them come one after another.
void World::RemarkOnOrder(Op op) {
  if (context_->journal == nullptr || !in_bodies()) return;
  context_->journal->Remark(NewEvent(op), state().ranks[current_].place);
}

void World::Depend(const Footprint& footprint) {
  if (const sim::Clock* before = monitor_->Touched(footprint)) machine_.Observe(current_, *before);
}

}  // namespace rmacheck::model
