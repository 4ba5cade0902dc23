// A replay, for people.
#pragma once

#include <iosfwd>

#include "checker/stepper.h"

namespace rmacheck {

// As in a text trace, but with only the first of its bytes.
std::string FormatBriefly(Event event);

void WriteStep(const TraceInfo& info, const ReplayStep& step, std::ostream& out);
void WriteReplayEnd(const TraceInfo& info, const ReplayEnd& end, std::ostream& out);

void WriteSnapshot(const bytes::Snapshot& snapshot, std::ostream& out);

}  // namespace rmacheck
