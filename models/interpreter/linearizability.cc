#include "models/interpreter/linearizability.h"

#include <fmt/format.h>

#include <set>

#include "models/interpreter/faults.h"
#include "models/interpreter/moves.h"
#include "sim/core/hash.h"

namespace rmacheck::model {
namespace {

using Linearization = History::Linearization;

constexpr Footprint kHistory = {.arena = sim::kProcessArena, .slot = -1};

SharedBytes& ContentsOf(Interpreter& vm, int variable) {
  return vm.actors[vm.director].blocks[vm.program.variables[variable].slot].contents;
}

std::uint64_t HashOf(Interpreter& vm, const Linearization& order) {
  std::uint64_t hash = 0;
  for (const SharedBytes& contents : order.memory) {
    const Contents::Summary& summary = contents->Summarise(vm.program.info.big_endian);
    hash = sim::Mix(hash, summary.hash);
    for (const auto& reference : summary.references) hash = sim::Mix(hash, reference.value.bits);
  }
  for (const auto& [actor, result] : order.results) hash = sim::Mix(hash, actor, result);
  return hash;
}

void Keep(Interpreter& vm, History history) {
  history.hash = 0;
  for (const auto& [actor, call] : history.open) {
    history.hash = sim::Mix(history.hash, actor, call.operation->entry);
    for (const std::int64_t each : call.arguments) history.hash = sim::Mix(history.hash, each);
  }
  for (const auto& [hash, order] : history.linearizations)
    history.hash = sim::Mix(history.hash, hash);
  vm.model.history = std::make_shared<const History>(std::move(history));
}

// The director's own blocks keep the specification's first values.
Linearization Apply(Interpreter& vm, Linearization order, Rank actor,
                    const History::Invocation& call) {
  const auto exchange_memory = [&] {
    for (std::size_t index = 0; index < order.memory.size(); ++index)
      std::swap(order.memory[index], ContentsOf(vm, vm.program.specification[index]));
  };
  std::vector<Value>& registers = vm.actors[vm.director].registers;
  for (std::size_t index = 0; index < call.arguments.size(); ++index)
    registers[call.operation->parameters[index]] = {call.arguments[index]};
  exchange_memory();
  RunAside(vm, call.operation->entry);
  exchange_memory();
  const Register result = call.operation->result;
  order.results[actor] = result != kNoRegister ? registers[result].bits : 0;
  return order;
}

std::string Describe(const History::Invocation& call) {
  return fmt::format("{}({})", call.operation->name, fmt::join(call.arguments, ", "));
}

}  // namespace

void Invoke(Interpreter& vm) {
  History history;
  if (vm.model.history) {
    history = *vm.model.history;
  } else {
    Linearization first;
    for (const int variable : vm.program.specification)
      first.memory.push_back(ContentsOf(vm, variable));
    history.linearizations.emplace(HashOf(vm, first), first);
  }
  History::Invocation& call = history.open[vm.current];
  call.operation = &vm.program.operations[vm.instruction().limit];
  for (const Register each : vm.program.phrases[vm.instruction().number].values)
    call.arguments.push_back(vm.Plain(each));
  vm.monitor.Touched(kHistory);
  if (vm.context.journal != nullptr) Remark(vm, Describe(call) + " begins");
  Keep(vm, std::move(history));
}

void Respond(Interpreter& vm) {
  const Rank actor = vm.current;
  const std::shared_ptr<const History> before = vm.model.history;
  const History::Invocation& call = before->open.at(actor);
  const bool has_result = call.operation->result != kNoRegister;
  const std::int64_t result = has_result ? vm.Plain(vm.instruction().a) : 0;
  vm.monitor.Touched(kHistory);
  if (vm.context.journal != nullptr)
    Remark(vm, Describe(call) + (has_result ? fmt::format(" returns {}", result) : " returns"));

  // Any of the open operations may take effect before this one. The others can do so later.
  History after{.open = before->open};
  after.open.erase(actor);
  std::set<std::int64_t> allowed;
  std::set<std::uint64_t> seen;
  std::vector<Linearization> frontier;
  for (const auto& [hash, order] : before->linearizations) frontier.push_back(order);
  while (!frontier.empty()) {
    Linearization order = std::move(frontier.back());
    frontier.pop_back();
    if (!seen.insert(HashOf(vm, order)).second) continue;
    if (const auto own = order.results.extract(actor)) {
      allowed.insert(own.mapped());
      if (own.mapped() == result) after.linearizations.emplace(HashOf(vm, order), order);
      continue;
    }
    for (const auto& [other, open] : before->open) {
      if (!order.results.contains(other)) frontier.push_back(Apply(vm, order, other, open));
    }
  }
  if (after.linearizations.empty()) {
    Fail(vm, sim::Kind::kAssertion,
         fmt::format("the history is not linearizable: {} returns {}, where the `spec` allows {}",
                     Describe(call), result, fmt::join(allowed, " or ")),
         "the witness shows where each operation begins and returns");
  }
  Keep(vm, std::move(after));
}

}  // namespace rmacheck::model
