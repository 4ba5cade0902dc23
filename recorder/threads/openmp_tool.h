// Follows libomp through OMPT, the interface for tools of OpenMP 5.
#pragma once

namespace rmacheck::recorder {

// What ompt_start_tool returns.
void* OpenMpTool();

}  // namespace rmacheck::recorder
