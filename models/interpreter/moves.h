// Running a model move by move. Start, ListMoves and Make throw Restart and Overrun.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

void Start(Interpreter& vm);
void Settle(Interpreter& vm);

void ListMoves(Interpreter& vm, std::vector<Move>& moves);
// False if the actor has to stop here until a move lets it go on.
bool TakeStep(Interpreter& vm);
void RemarkOnOrder(Interpreter& vm, Op op);
// Adds a line to the witness.
void Remark(Interpreter& vm, std::string text);
void Depend(Interpreter& vm, const Footprint& footprint);
void Make(Interpreter& vm, const Move& move);

// One-sided operations and their epochs.
void Issue(Interpreter& vm, const CallSite& call);
void Synchronise(Interpreter& vm, const CallSite& call);
Value Reduce(Interpreter& vm, Reduction reduction, Scalar scalar, Value old, Value operand);
void ListLandings(Interpreter& vm, std::vector<Move>& moves);
void Land(Interpreter& vm, std::size_t position, int part, bool as_move);
bool HasToLand(Interpreter& vm, const Pending& pending);
bool MustWait(Interpreter& vm, std::size_t position, int part);
// Whether the fetch of an `await` would end it, or change memory, if it found `old`.
bool WouldEndWait(Interpreter& vm, const Pending& pending, Value old);

}  // namespace rmacheck::model
