// Calls that returned an error (docs/calls.md).
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// A send or receive that failed did nothing, unless it was only truncated, and nor did a call on a
// window whose arguments were rejected. The rules follow any other, as they may know why it failed.
bool DidNothing(const Event& failed);

// Throws CallRefused if the program expected the failure, and other ranks cannot have noticed the
// call. Otherwise remembers what the call did not create, in case the program goes on to use that.
void NoteFailure(Step& step);

// For a failure that no rule explains: an error if the library blames an argument, and otherwise
// something that the verdict does not cover.
void ReportFailure(Step& step);

}  // namespace rmacheck::sim
