// What of a state bears on what can yet happen.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

// The number of the actor's request that the completion group completes with, or 0.
int RequestOf(const ModelState& model, Rank actor, sim::CompletionGroup completion);
void MarkMoments(const ModelState& model, sim::SymmetricHash& hasher);
void AddTo(const ModelState& model, sim::SymmetricHash& hasher);
// Whether every access to memory that has yet to begin will come after the moment.
bool IsBehindAll(const ModelState& model, sim::Stamp moment, bool in_file);

}  // namespace rmacheck::model
