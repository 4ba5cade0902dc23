// The findings that come from the model's own code, and the words for them.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

sim::Location Declaration(Interpreter& vm, const Block& block, Rank arena);
void Report(Interpreter& vm, sim::Finding finding, const Loss* loss = nullptr);
[[noreturn]] void Fail(Interpreter& vm, sim::Kind kind, std::string message, std::string advice);
// "x[2..4]".
std::string NameBytes(const Program& program, int index, ByteRange bytes);
// For a witness, if one is being written.
void GiveName(Interpreter& vm, Pointer block, ByteRange bytes, Event& event);
void ReportUnwritten(Interpreter& vm, const Span& span);
std::string Format(Interpreter& vm, const Phrase& phrase);
// For a state from which the ranks cannot all finish.
void ReportDeadlock(Interpreter& vm, bool spinning);

// What is wrong with a run that ends in a cycle: it starves an actor, or breaks a claim.
struct Lasso {
  std::size_t stem = 0;  // the moves before the cycle
  Rank starved = 0;
  const Claim* claim = nullptr;
  bool is_trap = false;  // no schedule leaves it
};
void ReportLasso(Interpreter& vm, const Lasso& lasso);

}  // namespace rmacheck::model
