// Two states that differ only in registers that will never be read again are the same state.
#include <algorithm>
#include <boost/dynamic_bitset.hpp>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

using Registers = boost::dynamic_bitset<>;

void AddUses(const Program& program, const Instruction& instruction, Registers& live) {
  const auto use = [&](Register used) {
    if (used != kNoRegister) live.set(used);
  };
  use(instruction.a);
  use(instruction.b);
  const Code code = instruction.code;
  if (code == Code::kQuery || code == Code::kChoose || code == Code::kFail || code == Code::kNote ||
      code == Code::kInvoke) {
    std::ranges::for_each(program.phrases[instruction.number].values, use);
  }
  if (code != Code::kCall) return;
  const CallSite& call = program.calls[instruction.number];
  std::ranges::for_each(call.arguments, use);
  for (const Register each : {call.peer, call.from, call.tag, call.receive_tag}) use(each);
  for (const Operand* operand : {&call.source, &call.destination, &call.target, &call.comparand}) {
    for (const Register each :
         {operand->where, operand->count, operand->shape[0], operand->shape[1]}) {
      use(each);
    }
  }
}

std::vector<Label> Successors(const Program& program, Label label) {
  const Instruction& instruction = program.code[label];
  const auto goal = static_cast<Label>(instruction.number);
  switch (instruction.code) {
    case Code::kEnd:
    case Code::kFail:
      return {};
    case Code::kJump:
    case Code::kLoopBack:
      return {goal};
    case Code::kJumpIf:
    case Code::kJumpUnless:
    case Code::kGuard:
      return {label + 1, goal};
    case Code::kFork:
      return {label + 1, program.teams[goal].entry};
    default:
      return {label + 1};
  }
}

}  // namespace

void FindLiveRegisters(Program& program) {
  const auto length = static_cast<Label>(program.code.size());
  std::vector<Registers> before(length, Registers(program.registers));
  Registers live(program.registers);
  for (bool changed = true; std::exchange(changed, false);) {
    for (Label label = length; label-- > 0;) {
      const Instruction& instruction = program.code[label];
      live.reset();
      for (const Label next : Successors(program, label)) live |= before[next];
      if (instruction.result != kNoRegister) live.reset(instruction.result);
      if (instruction.code == Code::kCall) {
        const CallSite& call = program.calls[instruction.number];
        if (call.form == Form::kPlain && IsAnyOf(call.op, {Op::kRecv, Op::kSendrecv, Op::kProbe})) {
          live.reset(kStatusSource).reset(kStatusTag);
        }
      }
      AddUses(program, instruction, live);
      changed |= live != before[label];
      before[label] = live;
    }
  }
  program.live.resize(length);
  for (Label label = 0; label < length; ++label) {
    const Registers& set = before[label];
    for (std::size_t each = set.find_first(); each != Registers::npos; each = set.find_next(each)) {
      program.live[label].push_back(static_cast<Register>(each));
    }
  }
}

}  // namespace rmacheck::model
