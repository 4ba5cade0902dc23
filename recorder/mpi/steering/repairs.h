// Makes a program behave as if a line of it were changed, so that a search can try that repair.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// Whether kRepairVariable asks for any.
bool HasRepairs();

// Gives `record` the program's call, or what takes its place, and the calls that are added to it.
int MakeRepaired(Invocation& invocation, int (*record)(Invocation&));

}  // namespace rmacheck::recorder
