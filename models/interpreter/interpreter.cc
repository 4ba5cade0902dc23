#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "models/interpreter/calls.h"
#include "models/interpreter/eager_steps.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/indexed_arrays.h"
#include "models/interpreter/linearizability.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kInstructionsBetweenChecks = 1 << 20;
// Of an instruction that uses more than registers, apart from the bytes that it moves.
constexpr std::int64_t kWorkOfAStatement = 512;
constexpr int kLongestTrial = 1 << 20;
constexpr std::int64_t kMostChoices = 1 << 20;
// The signals of a fork and of a join, in the arena of the rank.
constexpr std::int32_t kSignalSlot = (1 << Pointer::kSlotBits) - 1;

Value Offset(Interpreter& vm, const Instruction& instruction, const std::vector<Value>& registers) {
  Pointer pointer = PointerIn(vm, registers[instruction.a]);
  const Value number = instruction.b == kNoRegister ? Value{1} : registers[instruction.b];
  if (number.tag == Tag::kActor) {
    if (const auto element =
            ElementOfActor(vm, pointer, instruction, static_cast<Rank>(number.bits)))
      return element->value();
  }
  const std::int64_t index = vm.symmetry.Plain(number, vm.site());
  std::int64_t distance = 0;
  const bool too_far = __builtin_mul_overflow(index, instruction.number, &distance) ||
                       distance < -pointer.offset || distance > kLargestBlock - pointer.offset;
  if (too_far || (instruction.limit >= 0 && (index < 0 || index >= instruction.limit))) {
    const std::string& name = vm.program.variables[vm.BlockOf(pointer).variable].name;
    Fail(vm, Kind::kOutOfBounds,
         instruction.limit >= 0 ? fmt::format("index {} is outside `{}`, which has {} elements",
                                              index, name, instruction.limit)
                                : fmt::format("index {} is outside `{}`", index, name),
         "indices count from 0");
  }
  if (pointer.by_actor)
    RequireRenamable(vm, pointer, {pointer.offset + distance, pointer.offset + distance + 1});
  pointer.offset += distance;
  return pointer.value();
}

Value Ask(Interpreter& vm, const Instruction& instruction, const std::vector<Value>& registers) {
  const Phrase& phrase = vm.program.phrases[instruction.number];
  Few<std::int64_t, 3> numbers;
  for (const Register each : phrase.values)
    numbers.push_back(vm.symmetry.Plain(registers[each], vm.site()));
  try {
    return {
        vm.program.input->Answer(phrase.query, {numbers.data(), numbers.size()}, phrase.pieces[0])};
  } catch (const std::logic_error& error) {
    if (vm.trying) throw Unwind();
    throw Overrun{
        fmt::format("{}: {}", Describe(vm.program.info.sites[vm.site()].frames[0]), error.what())};
  }
}

// The instructions that use nothing but registers.
void Evaluate(Interpreter& vm, const Instruction& instruction, std::vector<Value>& registers,
              Label& pc) {
  ++pc;
  const auto set = [&](Value value) { registers[instruction.result] = value; };
  switch (instruction.code) {
    case Code::kConstant:
      return set({instruction.number});
    case Code::kMove:
      return set(registers[instruction.a]);
    case Code::kMe:
      return set(vm.symmetry.NumberOf(vm.ProcessOf(vm.current)));
    case Code::kThread:
      return set(vm.symmetry.NumberOf(vm.current));
    case Code::kCompute:
      return set(Compute(vm, instruction, registers[instruction.a], registers[instruction.b]));
    case Code::kAddress:
      return set(AddressOf(vm, static_cast<int>(instruction.number)).value());
    case Code::kAt: {
      Pointer pointer = PointerIn(vm, registers[instruction.a]);
      if (vm.program.variables[vm.BlockOf(pointer).variable].storage != Storage::kRank) {
        Fail(vm, Kind::kOutOfBounds, "'@' is applied to memory that exists only once",
             "a pointer to an allocated block knows its rank; leave the '@' out");
      }
      pointer.arena = RankIn(vm, registers[instruction.b], vm.program.info.ranks);
      return set(pointer.value());
    }
    case Code::kElement:
      return set(Offset(vm, instruction, registers));
    case Code::kSliceSize: {
      const std::int64_t first = vm.symmetry.Plain(registers[instruction.a], vm.site());
      const std::int64_t end = vm.symmetry.Plain(registers[instruction.b], vm.site());
      const std::int64_t limit = instruction.limit >= 0 ? instruction.limit : kLargestBlock;
      if (first > end || end > limit || first < (instruction.limit >= 0 ? 0 : -limit)) {
        Fail(vm, Kind::kOutOfBounds,
             fmt::format("the slice {}..{} is not within 0..{}", first, end, limit),
             "a slice includes its first index, and not its end");
      }
      return set({end - first});
    }
    case Code::kOwner:
      return set(vm.symmetry.NumberOf(vm.ProcessOf(PointerIn(vm, registers[instruction.a]).arena)));
    case Code::kQuery:
      return set(Ask(vm, instruction, registers));
    case Code::kJumpIf:
    case Code::kJumpUnless:
      if (IsTrue(vm, registers[instruction.a]) != (instruction.code == Code::kJumpIf)) return;
      [[fallthrough]];
    default:
      pc = static_cast<Label>(instruction.number);
  }
}

// Brent's test for a loop that has come back to where it was. The actor then yields, so that the
// search meets the cycle as one of states.
bool IsSpinning(Interpreter& vm) {
  Actor& actor = vm.self();
  if (actor.atomic_depth > 0) return false;
  Context::Spin& spin = vm.context.spins[vm.current];
  if (spin.move != vm.context.moves) spin = {.move = vm.context.moves};
  std::uint64_t registers = actor.pc;
  for (const Register live : vm.program.live[actor.pc])
    registers = sim::Mix(registers, vm.Get(live).bits);
  const auto memory = [&] {
    std::uint64_t hash = 0;
    for (const Rank arena : {vm.current, vm.ProcessOf(vm.current)}) {
      for (const Block& block : vm.actors[arena].blocks) {
        if (!block.contents) continue;
        const Contents::Summary& summary = block.contents->Summarise(vm.program.info.big_endian);
        hash = sim::Mix(hash, summary.hash);
        for (const auto& reference : summary.references)
          hash = sim::Mix(hash, reference.value.bits);
      }
    }
    return hash;
  };
  if (spin.rounds > 0 && registers == spin.registers && memory() == spin.memory) return true;
  if (std::has_single_bit(static_cast<std::uint64_t>(++spin.rounds))) {
    spin.registers = registers;
    spin.memory = memory();
  }
  return false;
}

void Fork(Interpreter& vm, int team) {
  if (vm.program.teams[team].size == 0) return;
  const Rank parent = vm.current;
  Event event = NewEvent(vm, Op::kRelease);
  event.address = Pointer{parent, kSignalSlot, 0}.value().bits;
  Call(vm, event);
  vm.actors[parent].status = Status::kJoining;
  event.op = Op::kAcquire;
  for (event.rank = vm.program.info.ranks; event.rank < vm.director; ++event.rank) {
    const Role& role = vm.symmetry.RoleOf(event.rank);
    if (role.process != parent || role.team != team) continue;
    Actor& thread = vm.actors[event.rank];
    thread.registers = vm.actors[parent].registers;
    thread.pc = vm.program.teams[team].entry;
    thread.status = Status::kRunning;
    Call(vm, event);
  }
}

void End(Interpreter& vm) {
  vm.self().status = Status::kIdle;
  if (vm.current < vm.program.info.ranks || vm.current == vm.director) return;
  const Rank parent = vm.ProcessOf(vm.current);
  Event event = NewEvent(vm, Op::kRelease);
  event.address = Pointer{parent, kSignalSlot, 1}.value().bits;
  Call(vm, event);
  for (Rank thread = vm.program.info.ranks; thread < vm.director; ++thread) {
    if (vm.ProcessOf(thread) == parent && vm.model.IsActive(thread)) return;
  }
  event.op = Op::kAcquire;
  event.rank = parent;
  Call(vm, event);
  vm.actors[parent].status = Status::kRunning;
}

void Crash(Interpreter& vm) {
  std::erase_if(vm.pending, [&](const Pending& pending) {
    return pending.origin() == vm.current && FamilyOf(pending.call->op) == Family::kOneSided;
  });
  vm.self().status = Status::kIdle;
  vm.model.crashed = true;
  Remark(vm, "crashes");
}

// False if the instruction has to wait for a move.
bool Execute(Interpreter& vm, const Instruction& instruction) {
  Actor& actor = vm.self();
  const auto number = static_cast<int>(instruction.number);
  switch (instruction.code) {
    case Code::kGuard:
      if (IsTrue(vm, vm.Get(instruction.a))) return true;
      [[fallthrough]];
    case Code::kLoopBack:
      actor.pc = number;
      if (IsSpinning(vm)) actor.status = Status::kYielded;
      return true;
    case Code::kIterate:
      if (vm.context.journal != nullptr)
        vm.context.journal->Iterated(vm.ProcessOf(vm.current), vm.label);
      return true;
    case Code::kLoad:
    case Code::kStore: {
      const bool writes = instruction.code == Code::kStore;
      const Span place = ScalarAt(vm, vm.Get(instruction.a), instruction.scalar);
      if (!writes && instruction.awaits) NotePoll(vm, place);
      const auto take_step = place.start.arena == vm.director ? TakeStepOnGlobals : TakeStep;
      if (NeedsStep(vm, place, writes) && !take_step(vm)) return false;
      Access(vm, place, writes, writes ? std::optional(vm.Get(instruction.b)) : std::nullopt);
      if (writes) {
        Poke(vm, place, vm.Get(instruction.b));
      } else {
        actor.registers[instruction.result] = Checked(vm, Peek(vm, place), place);
      }
      return true;
    }
    case Code::kLength:
      actor.registers[instruction.result] = {vm.BlockOf(PointerIn(vm, vm.Get(instruction.a))).size};
      return true;
    case Code::kEnterScope:
      EnterScope(vm, AddressOf(vm, number).arena, number);
      return true;
    case Code::kLeaveScope:
      LeaveScope(vm, number);
      return true;
    case Code::kCountFreed:
    case Code::kAlloc: {
      const std::int64_t count = vm.Plain(instruction.a);
      if (count < 0 || count > kLargestBlock / std::max<std::int64_t>(instruction.limit, 1)) {
        Fail(vm, Kind::kAssertion, fmt::format("a block of {} elements cannot be allocated", count),
             "a block holds up to 128 MiB");
      }
      const std::int64_t size = count * instruction.limit;
      if (instruction.code == Code::kCountFreed && !TakeStep(vm)) return false;
      actor.registers[instruction.result] =
          instruction.code == Code::kCountFreed ? Value{CountRecyclable(vm, number, size)}
          : instruction.b != kNoRegister        ? Recycle(vm, number, size, vm.Plain(instruction.b))
                                                : Allocate(vm, number, size);
      return true;
    }
    case Code::kChoose:
      if (const std::int64_t count = CountChoices(vm); count > 1) {
        actor.status = Status::kAtStep;
      } else if (count == 1) {
        Choose(vm, 0);
        return true;
      } else {
        actor.status = Status::kPruned;
        vm.model.pruned = true;
      }
      return false;
    case Code::kAtomicBegin:
      if (!TakeStepOnGlobals(vm)) return false;
      if (actor.atomic_depth++ == 0) RemarkOnOrder(vm, Op::kAcquire);
      return true;
    case Code::kAtomicEnd:
      if (--actor.atomic_depth > 0 || !vm.model.in_bodies()) return true;
      if (!vm.eager_step) vm.monitor.Stepped(vm.model.ClockOf(vm.current));
      RemarkOnOrder(vm, Op::kRelease);
      return true;
    case Code::kFail:
      Fail(vm, Kind::kAssertion, Format(vm, vm.program.phrases[number]),
           "the witness shows the choices and the schedule that lead here");
    case Code::kAssume:
      if (IsTrue(vm, vm.Get(instruction.a))) return true;
      vm.model.pruned = true;
      // The others must not see half of an atomic block.
      if (actor.atomic_depth > 0) throw Unwind();
      actor.status = Status::kPruned;
      return true;
    case Code::kNote:
      if (vm.context.journal != nullptr) Remark(vm, Format(vm, vm.program.phrases[number]));
      return true;
    case Code::kCall:
      return ExecuteCall(vm, vm.program.calls[number]);
    case Code::kFork:
      Fork(vm, number);
      return true;
    case Code::kProgress:
      vm.context.progress |= std::uint64_t{1} << (vm.current % 64);
      return true;
    case Code::kCrash:
      // Until this step, what it has in flight may land.
      if (!TakeStep(vm)) return false;
      Crash(vm);
      return true;
    case Code::kClaim:
      if (IsTrue(vm, vm.Get(instruction.a))) vm.model.owed |= std::uint64_t{1} << number;
      if (IsTrue(vm, vm.Get(instruction.b))) vm.model.owed &= ~(std::uint64_t{1} << number);
      return true;
    case Code::kInvoke:
      // The later an operation begins, the fewer orders explain it.
      if (!TakeStep(vm)) return false;
      Invoke(vm);
      return true;
    case Code::kRespond:
      Respond(vm);
      return true;
    case Code::kEnd:
      End(vm);
      return true;
    default:
      return true;
  }
}

}  // namespace

void Run(Interpreter& vm, Rank number) {
  Actor& actor = vm.actors[number];
  const std::vector<Instruction>& code = vm.program.code;
  Context& context = vm.context;
  while (actor.status == Status::kRunning) {
    vm.Focus(number, actor.pc);
    const Instruction& next = code[vm.label];
    context.reached[vm.label] = 1;
    if (++context.instructions % kInstructionsBetweenChecks == 0) {
      context.ReadClock();
      if (context.instructions > context.last_instruction) {
        throw Overrun{fmt::format("a loop at {} does not seem to end",
                                  Describe(vm.program.info.sites[vm.site()].frames[0]))};
      }
    }
    if (next.code < Code::kLoopBack) {
      Evaluate(vm, next, actor.registers, actor.pc);
      continue;
    }
    context.Work(kWorkOfAStatement);
    const Label label = actor.pc++;
    if (vm.eager_step && next.code > Code::kStore && next.code != Code::kAtomicEnd &&
        next.code != Code::kFail)
      vm.assumptions.NoteRace(*vm.eager_step);
    if (!Execute(vm, next)) actor.pc = label;
    if (actor.atomic_depth > 0) continue;
    vm.in_step = false;
    vm.eager_step.reset();
  }
}

void RunAside(Interpreter& vm, Label entry) {
  const std::tuple interrupted(vm.current, vm.label, vm.in_step);
  Actor& director = vm.actors[vm.director];
  director.status = Status::kRunning;
  director.pc = entry;
  vm.context.spins[vm.director] = {};
  vm.model.stage = Stage::kFinally;
  Run(vm, vm.director);
  if (director.status != Status::kIdle)
    Fail(vm, Kind::kAssertion, "this loop never ends", "nothing else runs meanwhile");
  vm.model.stage = Stage::kBodies;
  std::tie(vm.current, vm.label, vm.in_step) = interrupted;
}

bool IsTrue(Interpreter& vm, Value value) {
  if (value.tag != Tag::kActor) return value.bits != 0;
  return vm.symmetry.Compare(Operation::kUnequal, value, {}, vm.site());
}

Value Compute(Interpreter& vm, const Instruction& instruction, Value a, Value b) {
  const Operation operation = instruction.operation;
  if (a.tag == Tag::kActor || b.tag == Tag::kActor) {
    if (IsComparison(operation)) return {vm.symmetry.Compare(operation, a, b, vm.site()) ? 1 : 0};
    if (operation == Operation::kWrap && Wrap(vm.director, instruction.scalar) == vm.director)
      return a;
    vm.symmetry.RequireSameResult(operation, instruction.scalar, a, b, vm.site());
    Value& actor = a.tag == Tag::kActor ? a : b;
    actor = {vm.symmetry.RoleOf(static_cast<Rank>(actor.bits)).index};
  }
  if (a.tag == Tag::kPointer && b.tag == Tag::kPointer &&
      ((a.bits | b.bits) & Pointer::kByActor) != 0)
    RequireComparable(vm, operation, Pointer::From(a.bits), Pointer::From(b.bits));
  if (const auto result = model::Compute(operation, instruction.scalar, a.bits, b.bits))
    return {*result};
  const bool divides = operation == Operation::kDivide || operation == Operation::kRemainder;
  Fail(vm, Kind::kAssertion,
       divides ? "a number is divided by zero" : "a shift or a conversion is out of range",
       "guard the operation with `if` or `assume`");
}

// Tries the code up to the next guard without any effect. A fault counts as holding, so that the
// step is taken and the fault reported.
bool GuardHolds(Interpreter& vm, Rank actor, Label pc, Register fetched, Value value) {
  std::vector<Value>& registers = vm.context.trial_registers = vm.actors[actor].registers;
  if (fetched != kNoRegister) registers[fetched] = value;
  vm.trying = true;
  bool holds = true;
  try {
    for (int patience = kLongestTrial; patience > 0; --patience) {
      vm.Focus(actor, pc);
      const Instruction& next = vm.instruction();
      if (next.code <= Code::kLoopBack) {
        Evaluate(vm, next, registers, pc);
      } else if (next.code == Code::kLoad) {
        const Span place = ScalarAt(vm, registers[next.a], next.scalar);
        NotePoll(vm, place);
        CheckEagerSteps(vm, place, false);
        registers[next.result] = Checked(vm, Peek(vm, place), place);
        ++pc;
      } else if (next.code == Code::kNothing || next.code == Code::kIterate) {
        ++pc;
      } else {
        holds = next.code != Code::kGuard || IsTrue(vm, registers[next.a]);
        break;
      }
    }
  } catch (const Unwind&) {
    holds = true;
  }
  vm.trying = false;
  return holds;
}

std::int64_t CountChoices(Interpreter& vm) {
  if (vm.instruction().a == kNoRegister)
    return std::ssize(vm.program.phrases[vm.instruction().number].values);
  const std::int64_t first = vm.Plain(vm.instruction().a);
  const std::int64_t end = vm.Plain(vm.instruction().b);
  if (end <= first) return 0;
  if (std::int64_t count = 0; !__builtin_sub_overflow(end, first, &count) && count <= kMostChoices)
    return count;
  throw Overrun{fmt::format("the choice at {} has more than {} alternatives",
                            Describe(vm.program.info.sites[vm.site()].frames[0]), kMostChoices)};
}

void Choose(Interpreter& vm, std::int64_t option) {
  const Instruction& choice = vm.instruction();
  const Phrase& phrase = vm.program.phrases[choice.number];
  Actor& actor = vm.self();
  const Value value =
      choice.a == kNoRegister ? vm.Get(phrase.values[option]) : Value{vm.Plain(choice.a) + option};
  actor.registers[choice.result] = value;
  actor.status = Status::kRunning;
  actor.pc = vm.label + 1;
  if (vm.context.journal == nullptr) return;
  Event event = NewEvent(vm, Op::kChoose);
  event.value = value.bits;
  event.details = std::make_shared<Details>(Details{.text = phrase.pieces[0]});
  vm.context.journal->Remark(event, vm.state.ranks[event.rank].place);
}

}  // namespace rmacheck::model
