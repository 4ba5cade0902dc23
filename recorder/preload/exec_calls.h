// Puts the recorder back where a script or launcher has dropped it on the way to a rank.
#pragma once

namespace rmacheck::recorder {

void StartGuardingSettings();
// What an MPI program starts is its own business.
void StopGuardingSettings();

}  // namespace rmacheck::recorder
