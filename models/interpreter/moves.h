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
void Depend(Interpreter& vm, const Footprint& footprint);
void Make(Interpreter& vm, const Move& move);

}  // namespace rmacheck::model
