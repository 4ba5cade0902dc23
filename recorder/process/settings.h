// What is recorded besides the program's calls.
#pragma once

#include <sys/types.h>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "recorder/preload/interface.h"
#include "recorder/preload/simulator.h"
#include "traces/notes.h"

namespace rmacheck::recorder {

struct Settings {
  std::int64_t data_megabytes = 0;  // zero keeps no data
  std::int32_t rank = 0;
  pid_t process = 0;
  const char* steering_channel = nullptr;  // null unless the run is steered
  Simulator* simulator = nullptr;          // null under any other library than rmacheck's own
  bool may_fail = false;                   // it is steered, with --fail
  bool deep = false;
  bool instrumented = false;       // `rmacheck cc` built some module that was there at MPI_Init
  bool concurrent_calls = false;   // MPI_THREAD_MULTIPLE
  bool thorough = false;           // any of these, or the trace needs saving
  bool sees_thread_order = false;  // `rmacheck cc` built the executable
};

inline constinit Settings settings;

// Null unless the run is made inside a worker of a search.
inline Host* CurrentHost() {
  return settings.simulator != nullptr ? settings.simulator->host : nullptr;
}

// To be called early, as programs change their environment.
inline void ReadSettings() {
  const auto number = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::strtoll(value, nullptr, 10) : 0;
  };
  settings.data_megabytes = number("RMACHECK_DATA");
  settings.simulator = static_cast<Simulator*>(FindVariable(kSimulatorSymbol));
  if (settings.simulator != nullptr) {
    settings.simulator->complain = Complain;
    settings.simulator->ignores_heap = &this_thread.busy;
  }
  settings.may_fail = number(kFailVariable) != 0;
  settings.deep = number("RMACHECK_DEEP") != 0;
  if (const char* channel = std::getenv(kSteeringVariable))
    settings.steering_channel = strdup(channel);
  settings.thorough =
      settings.deep || settings.data_megabytes > 0 || settings.steering_channel != nullptr;
}

}  // namespace rmacheck::recorder
