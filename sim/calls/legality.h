// Calls that the standard forbids whatever other ranks do (docs/calls.md).
#pragma once

#include <string>

#include "sim/core/step.h"

namespace rmacheck::sim {

// What a rule finds wrong with the current call.
struct Illegality {
  std::string what;  // continues a sentence that starts with the call's name
  std::string advice;
  bool has_meaning = false;  // the call can be followed all the same
  Severity severity = Severity::kError;
};

// Reports it, unless the program tests error handling. Throws CallRefused if it has no meaning.
void Forbid(Step& step, const Illegality& illegality);

// Applies the rules to the current call, and forbids it by the first that it breaks. True if none.
bool CheckLegality(Step& step);

}  // namespace rmacheck::sim
