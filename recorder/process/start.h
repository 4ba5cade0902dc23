// Opens this rank's trace.
#pragma once

#include <string>
#include <string_view>

#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// What MPI or OpenSHMEM says, once it is initialised.
struct World {
  int rank = 0;
  int ranks = 0;
  bool concurrent_calls = false;
  std::string library;
};

// Makes the Recording, unless the other of the two has, and writes `init`. False if the process
// runs unrecorded. The thread is Unobserved.
bool StartRecording(const World& world, Event& init, Origin origin);

// Opens the trace early, for the rank that the launcher names, to write an event of a call that the
// library will probably not return from.
void WriteBeforeInit(Event event, Origin origin, const std::string& library);

// Says why, and lets every later call pass.
void RunUnrecorded(const char* reason);

Event ViolationEvent(Violation rule, std::string_view call, std::string_view argument = {},
                     std::int64_t value = 0);

// The number of the next object that the program creates. It needs the lock of the Recording.
inline constinit Handle next_handle = kFirstUserHandle;

}  // namespace rmacheck::recorder
