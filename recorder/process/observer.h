// What the preloaded library is given.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// The two functions are those that depend on MPI's ABI.
const Observer* StartObserver(decltype(Observer::call) call,
                              decltype(Observer::file_activity) file_activity);

}  // namespace rmacheck::recorder
