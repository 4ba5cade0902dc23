// Uses of bytes that nothing wrote (rule 45).
#pragma once

#include "sim/core/access.h"
#include "sim/memory/memory.h"

namespace rmacheck::sim {

// Op::kUnwritten.
void ReportUnwritten(Step& step);

// Op::kBlank and Op::kFilled.
void DeclareBlankBytes(Step& step);
void Fill(Memory& memory, ByteRange range);
// An operation starts on its target's memory, which `access` gives the addresses of.
void ReachBlankBytes(Step& step, Memory& memory, const Access& access);

}  // namespace rmacheck::sim
