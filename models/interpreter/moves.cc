// What can happen next, and making it happen.
#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

// Between two moves. It ends a loop that counts for ever, after some seconds.
constexpr std::int64_t kMostInstructions = 2'000'000'000;

void ListStep(Interpreter& vm, Rank actor, std::vector<Move>& moves) {
  vm.Focus(actor, vm.actors[actor].pc);
  const Instruction& next = vm.instruction();
  if (next.code == Code::kChoose) {
    for (std::int64_t option = 0, count = CountChoices(vm); option < count; ++option) {
      moves.push_back({.kind = Move::Kind::kChoose, .actor = actor, .option = option});
    }
    return;
  }
  const bool awaits = next.code == Code::kAtomicBegin && next.awaits;
  if (awaits && !GuardHolds(vm, actor, vm.label + 1, kNoRegister, {})) return;
  if (next.code == Code::kCall) {
    const CallSite& call = vm.program.calls[next.number];
    if (call.action == Action::kPoll) return ListPolls(vm, actor, moves);
    if (call.op == Op::kAcquire &&
        Peek(vm, ScalarAt(vm, vm.Get(call.arguments[0]), Scalar::kByte)).bits != 0)
      return;
  }
  moves.push_back({.kind = Move::Kind::kStep, .awaited = awaits, .actor = actor});
}

// A choice commutes with all else, so it can be made first. In a cycle that could starve the rest.
bool ListChoices(Interpreter& vm, std::vector<Move>& moves) {
  for (Rank actor = 0; actor <= vm.director; ++actor) {
    if (vm.actors[actor].status != Status::kAtStep) continue;
    const Instruction& next = vm.program.code[vm.actors[actor].pc];
    if (next.code != Code::kChoose || next.awaits) continue;
    ListStep(vm, actor, moves);
    return true;
  }
  return false;
}

void ListGrants(Interpreter& vm, std::vector<Move>& moves) {
  vm.context.choices.clear();
  for (Rank rank = 0; rank < vm.program.info.ranks; ++rank)
    vm.machine.ListGrants(rank, vm.context.choices);
  for (const sim::Choice& grant : vm.context.choices) {
    if (grant.possible && (grant.needed || vm.context.thorough)) moves.push_back(grant.move);
  }
}

void Grant(Interpreter& vm, const Move& move) {
  vm.context.choices.clear();
  vm.machine.ListGrants(vm.ProcessOf(move.actor), vm.context.choices);
  const sim::Choice grant = *std::ranges::find(vm.context.choices, move, &sim::Choice::move);
  sim::Clock asked;
  asked.Observe(sim::EntryOf(grant.call));
  vm.monitor.Stepped(asked);
  vm.monitor.Touched(grant.footprint);
  vm.monitor.Stepped(vm.machine.Make(grant, vm));
}

void Apply(Interpreter& vm, const Move& move) {
  Actor& actor = vm.actors[move.actor];
  vm.Focus(move.actor, actor.pc);
  switch (move.kind) {
    case Move::Kind::kGrant:
      return Grant(vm, move);
    case Move::Kind::kMatch:
      return Match(vm, move);
    case Move::Kind::kChoose:
      return Choose(vm, move.option);
    case Move::Kind::kPoll:
      return Poll(vm, move.option);
    case Move::Kind::kLand: {
      const auto pending = std::ranges::find_if(vm.pending, [&](const Pending& each) {
        return each.origin() == move.actor && each.serial == move.which;
      });
      return Land(vm, pending - vm.pending.begin(), static_cast<int>(move.option), true);
    }
    case Move::Kind::kReturn:
      vm.monitor.Stepped(vm.model.ClockOf(move.actor));
      return Return(vm, move.actor);
    case Move::Kind::kStep:
      actor.stepping = actor.status == Status::kAtStep;
      actor.status = Status::kRunning;
      // It goes first, since nothing may come between a step's start and its end.
      if (actor.stepping) Run(vm, move.actor);
  }
}

}  // namespace

void ListMoves(Interpreter& vm, std::vector<Move>& moves) {
  moves.clear();
  if (vm.model.outcome != Outcome::kRunning || (vm.context.partial_order && ListChoices(vm, moves)))
    return;
  ListLandings(vm, moves);
  for (Rank number = 0; number <= vm.director; ++number) {
    const Actor& actor = vm.actors[number];
    if (actor.status == Status::kAtStep) ListStep(vm, number, moves);
    if (actor.status == Status::kYielded) moves.push_back({.actor = number});
    if (actor.status == Status::kInCall && vm.context.thorough && actor.blocked_by == 0 &&
        CanReturn(vm, number, actor.call, sim::Buffering::kUnlimited)) {
      moves.push_back(
          {.kind = Move::Kind::kReturn,
           .optional = !CanReturn(vm, number, actor.call, CautiousBuffering(vm, actor.call)),
           .actor = number});
    }
  }
  for (int window = 0; window < std::ssize(vm.program.windows); ++window) {
    if (!vm.assumptions.contended(window)) continue;
    ListGrants(vm, moves);
    break;
  }
  ListMatches(vm, moves);
  // So that a search without states comes first to where only these are left.
  const auto is_due = [](const Move& move) {
    return move.kind != Move::Kind::kLand || !move.optional;
  };
  if (!std::ranges::is_partitioned(moves, is_due))
    std::stable_partition(moves.begin(), moves.end(), is_due);
}

bool TakeStep(Interpreter& vm) {
  Actor& actor = vm.self();
  if (!vm.model.in_bodies() || vm.in_step) return true;
  if (!std::exchange(actor.stepping, false)) {
    actor.status = Status::kAtStep;
    return false;
  }
  vm.in_step = true;
  std::erase_if(vm.model.eager_atomics,
                [&](const EagerAtomic& eager) { return eager.issued.rank == vm.current; });
  NoteUngrantedLocks(vm, 0);
  vm.monitor.Stepped(vm.model.ClockOf(vm.current));
  return true;
}

// A trace has no globals, so a witness has to say that steps on them come one after another.
void RemarkOnOrder(Interpreter& vm, Op op) {
  if (vm.context.journal == nullptr || !vm.model.in_bodies()) return;
  vm.context.journal->Remark(NewEvent(vm, op), vm.state.ranks[vm.current].place);
}

void Remark(Interpreter& vm, std::string text) {
  if (vm.context.journal == nullptr) return;
  Event event = NewEvent(vm, Op::kNote);
  event.details = std::make_shared<Details>(Details{.text = std::move(text)});
  vm.context.journal->Remark(event, vm.state.ranks[event.rank].place);
}

void Depend(Interpreter& vm, const Footprint& footprint) {
  if (const sim::Clock* before = vm.monitor.Touched(footprint))
    vm.machine.Observe(vm.current, *before);
}

void Make(Interpreter& vm, const Move& move) {
  ++vm.context.moves;
  vm.context.progress = 0;
  vm.context.last_instruction = vm.context.instructions + kMostInstructions;
  try {
    if (move.actor >= 0) Apply(vm, move);
    Settle(vm);
  } catch (const Unwind&) {
    vm.model.Stop();
  }
}

}  // namespace rmacheck::model
