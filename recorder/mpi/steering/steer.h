// Where the recorder hands its calls to the steering.
#pragma once

#include "recorder/mpi/call.h"

namespace rmacheck::recorder {

// These two need the lock of the Recording.
// Sends the call through the steering on its way to the library.
void Divert(Call& call, Invocation& invocation);
// The call has returned, and its event holds the results.
void TellOfCreation(const Event& event);

}  // namespace rmacheck::recorder
