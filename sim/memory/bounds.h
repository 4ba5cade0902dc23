// Whether a buffer fits the block or variable that it begins in, and has its type (rules 4 and 44).
#pragma once

#include "sim/core/finding.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::sim {

struct Step;

// Reports bytes that run off their block or variable. As a warning, they are only room that a
// receive offers.
void CheckBounds(Step& step, const ByteSet& bytes, Severity severity);

// Op::kVariable.
void DeclareVariable(Step& step);

// The current call allocates a window, or frees one.
void NoteSegments(Step& step);
// The current load or store has flag::kOutside.
void ReportOutside(Step& step, const ByteSet& bytes);

}  // namespace rmacheck::sim
