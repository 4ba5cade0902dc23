#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/interpreter/model_state.h"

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

}  // namespace

void World::Run(Rank number) {
  Actor& actor = actors_[number];
  const std::vector<Instruction>& code = program().code;
  Context& context = *context_;
  while (actor.status == Status::kRunning) {
    Focus(number, actor.pc);
    const Instruction& next = code[label_];
    context.reached[label_] = 1;
    if (++context.instructions % kInstructionsBetweenChecks == 0) {
      context.ReadClock();
      if (context.instructions > context.last_instruction) {
        throw Overrun{fmt::format("a loop at {} does not seem to end",
                                  Describe(program().info.sites[site()].frames[0]))};
      }
    }
    if (next.code < Code::kLoopBack) {
      Evaluate(next, actor.registers, actor.pc);
      continue;
    }
    context.Work(kWorkOfAStatement);
    const Label label = actor.pc++;
    if (!Execute(next)) actor.pc = label;
    if (actor.atomic_depth == 0) in_step_ = false;
  }
}

bool World::IsTrue(Value value) {
  if (value.tag != Tag::kActor) return value.bits != 0;
  return symmetry().Compare(Operation::kUnequal, value, {}, site());
}

Value World::Compute(const Instruction& instruction, Value a, Value b) {
  const Operation operation = instruction.operation;
  if (a.tag == Tag::kActor || b.tag == Tag::kActor) {
    if (IsComparison(operation)) return {symmetry().Compare(operation, a, b, site()) ? 1 : 0};
    if (operation == Operation::kWrap && Wrap(director(), instruction.scalar) == director())
      return a;
    symmetry().Plain(a.tag == Tag::kActor ? a : b, site());
  }
  if (const auto result = model::Compute(operation, instruction.scalar, a.bits, b.bits))
    return {*result};
  const bool divides = operation == Operation::kDivide || operation == Operation::kRemainder;
  Fail(Kind::kAssertion,
       divides ? "a number is divided by zero" : "a shift or a conversion is out of range",
       "guard the operation with `if` or `assume`");
}

Value World::Offset(const Instruction& instruction, const std::vector<Value>& registers) {
  Pointer pointer = PointerIn(registers[instruction.a]);
  const std::int64_t index =
      instruction.b == kNoRegister ? 1 : symmetry().Plain(registers[instruction.b], site());
  std::int64_t distance = 0;
  const bool too_far = __builtin_mul_overflow(index, instruction.number, &distance) ||
                       distance < -pointer.offset || distance > kLargestBlock - pointer.offset;
  if (too_far || (instruction.limit >= 0 && (index < 0 || index >= instruction.limit))) {
    const std::string& name = program().variables[BlockOf(pointer).variable].name;
    Fail(Kind::kOutOfBounds,
         instruction.limit >= 0 ? fmt::format("index {} is outside `{}`, which has {} elements",
                                              index, name, instruction.limit)
                                : fmt::format("index {} is outside `{}`", index, name),
         "indices count from 0");
  }
  pointer.offset += distance;
  return pointer.value();
}

Value World::Ask(const Instruction& instruction, const std::vector<Value>& registers) {
  const Phrase& phrase = program().phrases[instruction.number];
  Few<std::int64_t, 3> numbers;
  for (const Register each : phrase.values)
    numbers.push_back(symmetry().Plain(registers[each], site()));
  try {
    return {
        program().input->Answer(phrase.query, {numbers.data(), numbers.size()}, phrase.pieces[0])};
  } catch (const std::logic_error& error) {
    if (trying_) throw Unwind();
    throw Overrun{
        fmt::format("{}: {}", Describe(program().info.sites[site()].frames[0]), error.what())};
  }
}

// The instructions that use nothing but registers.
void World::Evaluate(const Instruction& instruction, std::vector<Value>& registers, Label& pc) {
  ++pc;
  const auto set = [&](Value value) { registers[instruction.result] = value; };
  switch (instruction.code) {
    case Code::kConstant:
      return set({instruction.number});
    case Code::kMove:
      return set(registers[instruction.a]);
    case Code::kMe:
      return set(symmetry().NumberOf(ProcessOf(current_)));
    case Code::kThread:
      return set(symmetry().NumberOf(current_));
    case Code::kCompute:
      return set(Compute(instruction, registers[instruction.a], registers[instruction.b]));
    case Code::kAddress:
      return set(AddressOf(static_cast<int>(instruction.number)).value());
    case Code::kAt: {
      Pointer pointer = PointerIn(registers[instruction.a]);
      if (program().variables[BlockOf(pointer).variable].storage != Storage::kRank) {
        Fail(Kind::kOutOfBounds, "'@' is applied to memory that exists only once",
             "a pointer to an allocated block knows its rank; leave the '@' out");
      }
      pointer.arena = RankIn(registers[instruction.b], program().info.ranks);
      return set(pointer.value());
    }
    case Code::kElement:
      return set(Offset(instruction, registers));
    case Code::kSliceSize: {
      const std::int64_t first = symmetry().Plain(registers[instruction.a], site());
      const std::int64_t end = symmetry().Plain(registers[instruction.b], site());
      const std::int64_t limit = instruction.limit >= 0 ? instruction.limit : kLargestBlock;
      if (first > end || end > limit || first < (instruction.limit >= 0 ? 0 : -limit)) {
        Fail(Kind::kOutOfBounds,
             fmt::format("the slice {}..{} is not within 0..{}", first, end, limit),
             "a slice includes its first index, and not its end");
      }
      return set({end - first});
    }
    case Code::kOwner:
      return set(symmetry().NumberOf(ProcessOf(PointerIn(registers[instruction.a]).arena)));
    case Code::kQuery:
      return set(Ask(instruction, registers));
    case Code::kJumpIf:
    case Code::kJumpUnless:
      if (IsTrue(registers[instruction.a]) != (instruction.code == Code::kJumpIf)) return;
      [[fallthrough]];
    default:
      pc = static_cast<Label>(instruction.number);
  }
}

// False if the instruction has to wait for a move.
bool World::Execute(const Instruction& instruction) {
  Actor& actor = self();
  const auto number = static_cast<int>(instruction.number);
  switch (instruction.code) {
    case Code::kGuard:
      if (IsTrue(Get(instruction.a))) return true;
      [[fallthrough]];
    case Code::kLoopBack:
      actor.pc = number;
      if (IsSpinning()) actor.status = Status::kYielded;
      return true;
    case Code::kIterate:
      if (context_->journal != nullptr) context_->journal->Iterated(ProcessOf(current_), label_);
      return true;
    case Code::kLoad:
    case Code::kStore: {
      const bool writes = instruction.code == Code::kStore;
      const Span place = ScalarAt(Get(instruction.a), instruction.scalar);
      if (!writes && instruction.awaits) NotePoll(place);
      if (NeedsStep(place, writes) && !TakeStep()) return false;
      Access(place, writes, writes ? std::optional(Get(instruction.b)) : std::nullopt);
      if (writes) {
        Poke(place, Get(instruction.b));
      } else {
        actor.registers[instruction.result] = Checked(Peek(place), place);
      }
      return true;
    }
    case Code::kLength:
      actor.registers[instruction.result] = {BlockOf(PointerIn(Get(instruction.a))).size};
      return true;
    case Code::kBirth:
      Birth(AddressOf(number).arena, number);
      return true;
    case Code::kDeath:
      Death(number);
      return true;
    case Code::kAlloc: {
      const std::int64_t count = Plain(instruction.a);
      if (count < 0 || count > kLargestBlock / std::max<std::int64_t>(instruction.limit, 1)) {
        Fail(Kind::kAssertion, fmt::format("a block of {} elements cannot be allocated", count),
             "a block holds up to 128 MiB");
      }
      actor.registers[instruction.result] = Allocate(number, count * instruction.limit);
      return true;
    }
    case Code::kChoose:
      if (const std::int64_t count = CountChoices(); count > 1) {
        actor.status = Status::kAtStep;
      } else if (count == 1) {
        Choose(0);
        return true;
      } else {
        actor.status = Status::kPruned;
        pruned_ = true;
      }
      return false;
    case Code::kAtomicBegin:
      if (!TakeStep()) return false;
      if (actor.atomic_depth++ == 0) RemarkOnOrder(Op::kAcquire);
      return true;
    case Code::kAtomicEnd:
      if (--actor.atomic_depth > 0 || !in_bodies()) return true;
      monitor_->Stepped(ClockOf(current_));
      RemarkOnOrder(Op::kRelease);
      return true;
    case Code::kFail:
      Fail(Kind::kAssertion, Format(program().phrases[number]),
           "the witness shows the choices and the schedule that lead here");
    case Code::kAssume:
      if (IsTrue(Get(instruction.a))) return true;
      pruned_ = true;
      // The others must not see half of an atomic block.
      if (actor.atomic_depth > 0) throw Unwind();
      actor.status = Status::kPruned;
      return true;
    case Code::kNote:
      if (context_->journal != nullptr) {
        Event event = NewEvent(Op::kNote);
        event.details =
            std::make_shared<Details>(Details{.text = Format(program().phrases[number])});
        context_->journal->Remark(event, state().ranks[event.rank].place);
      }
      return true;
    case Code::kCall:
      return ExecuteCall(program().calls[number]);
    case Code::kFork:
      Fork(number);
      return true;
    case Code::kEnd:
      End();
      return true;
    default:
      return true;
  }
}

// Brent's test for a loop that has come back to where it was. The actor then yields, so that the
// search meets the cycle as one of states.
bool World::IsSpinning() {
  Actor& actor = self();
  if (actor.atomic_depth > 0) return false;
  Context::Spin& spin = context_->spins[current_];
  if (spin.move != context_->moves) spin = {.move = context_->moves};
  std::uint64_t registers = actor.pc;
  for (const Register live : program().live[actor.pc])
    registers = sim::Mix(registers, Get(live).bits);
  const auto memory = [&] {
    std::uint64_t hash = 0;
    for (const Rank arena : {current_, ProcessOf(current_)}) {
      for (const Block& block : actors_[arena].blocks) {
        if (!block.contents) continue;
        const Contents::Summary& summary = block.contents->Summarise(program().info.big_endian);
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

// Tries the code up to the next guard without any effect. A fault counts as holding, so that the
// step is taken and the fault reported.
bool World::GuardHolds(Rank actor, Label pc, Register fetched, Value value) {
  std::vector<Value>& registers = context_->trial_registers = actors_[actor].registers;
  if (fetched != kNoRegister) registers[fetched] = value;
  trying_ = true;
  bool holds = true;
  try {
    for (int patience = kLongestTrial; patience > 0; --patience) {
      Focus(actor, pc);
      const Instruction& next = instruction();
      if (next.code <= Code::kLoopBack) {
        Evaluate(next, registers, pc);
      } else if (next.code == Code::kLoad) {
        const Span place = ScalarAt(registers[next.a], next.scalar);
        NotePoll(place);
        registers[next.result] = Checked(Peek(place), place);
        ++pc;
      } else if (next.code == Code::kNothing || next.code == Code::kIterate) {
        ++pc;
      } else {
        holds = next.code != Code::kGuard || IsTrue(registers[next.a]);
        break;
      }
    }
  } catch (const Unwind&) {
    holds = true;
  }
  trying_ = false;
  return holds;
}

std::int64_t World::CountChoices() {
  if (instruction().a == kNoRegister)
    return std::ssize(program().phrases[instruction().number].values);
  const std::int64_t first = Plain(instruction().a);
  const std::int64_t end = Plain(instruction().b);
  if (end <= first) return 0;
  if (std::int64_t count = 0; !__builtin_sub_overflow(end, first, &count) && count <= kMostChoices)
    return count;
  throw Overrun{fmt::format("the choice at {} has more than {} alternatives",
                            Describe(program().info.sites[site()].frames[0]), kMostChoices)};
}

void World::Choose(std::int64_t option) {
  const Instruction& choice = instruction();
  const Phrase& phrase = program().phrases[choice.number];
  Actor& actor = self();
  const Value value =
      choice.a == kNoRegister ? Get(phrase.values[option]) : Value{Plain(choice.a) + option};
  actor.registers[choice.result] = value;
  actor.status = Status::kRunning;
  actor.pc = label_ + 1;
  if (context_->journal == nullptr) return;
  Event event = NewEvent(Op::kChoose);
  event.value = value.bits;
  event.details = std::make_shared<Details>(Details{.text = phrase.pieces[0]});
  context_->journal->Remark(event, state().ranks[event.rank].place);
}

void World::Fork(int team) {
  if (program().teams[team].size == 0) return;
  const Rank parent = current_;
  Event event = NewEvent(Op::kRelease);
  event.address = Pointer{parent, kSignalSlot, 0}.value().bits;
  Call(event);
  actors_[parent].status = Status::kJoining;
  event.op = Op::kAcquire;
  for (event.rank = program().info.ranks; event.rank < director(); ++event.rank) {
    const Role& role = symmetry().RoleOf(event.rank);
    if (role.process != parent || role.team != team) continue;
    Actor& thread = actors_[event.rank];
    thread.registers = actors_[parent].registers;
    thread.pc = program().teams[team].entry;
    thread.status = Status::kRunning;
    Call(event);
  }
}

void World::End() {
  self().status = Status::kIdle;
  if (current_ < program().info.ranks || current_ == director()) return;
  const Rank parent = ProcessOf(current_);
  Event event = NewEvent(Op::kRelease);
  event.address = Pointer{parent, kSignalSlot, 1}.value().bits;
  Call(event);
  for (Rank thread = program().info.ranks; thread < director(); ++thread) {
    if (ProcessOf(thread) == parent && IsActive(thread)) return;
  }
  event.op = Op::kAcquire;
  event.rank = parent;
  Call(event);
  actors_[parent].status = Status::kRunning;
}

}  // namespace rmacheck::model
