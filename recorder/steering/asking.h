// A steered rank tells rmacheck of each call, and carries out its orders until the call can end. So
// a rank that is held back is never inside its library.
#pragma once

#include <pthread.h>

#include <atomic>
#include <vector>

#include "recorder/process/event_log.h"
#include "recorder/protocol/message.h"

namespace rmacheck::recorder {

// MPI, or OpenSHMEM.
struct SteeredLibrary {
  void (*carry_out)(const steering::Message& order);  // it ignores what is the other's
  void (*make_progress)();
};

// Once the trace is open.
void StartSteering(Rank rank, Rank ranks);
void AddSteeredLibrary(SteeredLibrary library);
void MakeAllProgress();
// The rank has been let into its last finalize.
inline constinit std::atomic<bool> steering_has_ended = false;

// Names an operation or a receive that is held back.
std::int64_t NewDeferredId();
// It needs the lock of the Recording.
SiteId TellSite(EventLog& log, Origin origin);
// Returns the outcome that rmacheck has chosen.
std::vector<std::int64_t> Ask(steering::Message message, Origin origin);

// One thread at a time, which MPI's callbacks may bring here again.
class Turn {
 public:
  Turn();
  ~Turn();
  Turn(const Turn&) = delete;

 private:
  pthread_t outer_ = 0;
};

}  // namespace rmacheck::recorder
