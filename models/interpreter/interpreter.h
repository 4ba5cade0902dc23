// Runs a model's instructions.
#pragma once

#include <optional>
#include "models/interpreter/model_state.h"

namespace rmacheck::model {

struct Watched {
  Rank process = 0;
  std::int64_t end = 0;
  Watch watch;
};

// What unwinds a run, or a trial of a guard, after a fault.
struct Unwind {};

// It lives for one move, and stands at one actor's instruction.
struct Interpreter final : sim::Observer {
  Interpreter(ModelState& model, Monitor& monitor) : model(model), monitor(monitor) {}

  void Focus(Rank actor, Label at) { current = actor, label = at; }
  [[nodiscard]] Actor& self() const { return actors[current]; }
  [[nodiscard]] const Instruction& instruction() const { return program.code[label]; }
  [[nodiscard]] SiteId site() const { return instruction().site; }
  [[nodiscard]] Value Get(Register from) const { return self().registers[from]; }
  [[nodiscard]] std::int64_t Plain(Register from) const {
    return symmetry.Plain(Get(from), site());
  }
  [[nodiscard]] Rank ProcessOf(Rank actor) const { return model.ProcessOf(actor); }
  [[nodiscard]] Block& BlockOf(Pointer pointer) const {
    return actors[pointer.arena].blocks[pointer.slot];
  }

  void Found(const sim::Finding& finding) override;
  void Unchecked(const sim::CallInstance& place, const std::string& what, bool fatal) override;
  void Began(const sim::Access& access, const sim::StartClocks& past,
             const sim::Holds& holds) override;
  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& holds) override;
  void Matched(const sim::Send& send, const sim::Receive& receive) override;

  ModelState& model;
  Monitor& monitor;
  Context& context = *model.context;
  const Program& program = context.program;
  Assumptions& assumptions = context.assumptions;
  Symmetry& symmetry = assumptions.symmetry;
  sim::Executor& machine = model.machine;
  const sim::State& state = machine.state();
  std::vector<Actor>& actors = model.actors;
  std::vector<Pending>& pending = model.pending;
  const Rank director = model.director();

  Rank current = 0;
  Label label = 0;
  bool trying = false;  // a guard, without any effect
  bool in_step = false;
  std::optional<Label> eager_step;  // where the step began, if it is no move
  bool in_property = false;
  Few<Watched, 3> watched;  // the buffers of the call that is being prepared
};

void Run(Interpreter& vm, Rank number);
// Runs the director's code while the bodies stand still.
void RunAside(Interpreter& vm, Label entry);
bool IsTrue(Interpreter& vm, Value value);
Value Compute(Interpreter& vm, const Instruction& instruction, Value a, Value b);
bool GuardHolds(Interpreter& vm, Rank actor, Label pc, Register fetched, Value value);
std::int64_t CountChoices(Interpreter& vm);
void Choose(Interpreter& vm, std::int64_t option);

}  // namespace rmacheck::model
