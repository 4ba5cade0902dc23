// Where the code that `rmacheck cc` built enters the recorder.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// Null for a module that comes after MPI_Init, unless another came before it.
const instrument::Hooks* AttachModule(Word address);
// Whether the address lies in a module that has attached.
bool IsInstrumented(Word address);

// Called when a thread has gone round a loop on window memory many times without a call.
inline void (*spin_listener)(Origin origin) = nullptr;

}  // namespace rmacheck::recorder
