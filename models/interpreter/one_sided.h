// One-sided operations and their epochs.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

void Issue(Interpreter& vm, const CallSite& call);
void Synchronise(Interpreter& vm, const CallSite& call);
Value Reduce(Interpreter& vm, Reduction reduction, Scalar scalar, Value old, Value operand);
void ListLandings(Interpreter& vm, std::vector<Move>& moves);
void Land(Interpreter& vm, std::size_t position, int part, bool as_move);
bool HasToLand(Interpreter& vm, const Pending& pending);

}  // namespace rmacheck::model
