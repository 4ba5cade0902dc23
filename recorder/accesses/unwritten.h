// Finds bytes that nothing wrote, by a pattern that fresh memory is filled with. So it makes no
// difference whether the code that writes a buffer is instrumented.
#pragma once

#include <optional>
#include <vector>

#include "recorder/process/modules.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Fills a block whose contents are undefined, or the start of a large one. It makes only so many
// pages resident, and then leaves untouched ones out.
void MarkUnwritten(Range block);

// The first stretch of a readable buffer that was never written. `basic` is the type of all its
// elements, or kNullHandle.
std::optional<Range> FindUnwritten(Range buffer, Handle basic, bool on_stack);

// The stretches of a readable part of the heap that still hold the pattern, or the first 64 of
// them.
std::vector<Range> ListUnwritten(Range memory);

}  // namespace rmacheck::recorder
