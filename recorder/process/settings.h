// What is recorded besides the program's calls.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace rmacheck::recorder {

struct Settings {
  std::int64_t data_megabytes = 0;  // zero keeps no data
  std::int32_t rank = 0;
  const char* steering_channel = nullptr;  // null unless the run is steered
  bool deep = false;
  bool instrumented = false;       // `rmacheck cc` built some module that was there at MPI_Init
  bool concurrent_calls = false;   // MPI_THREAD_MULTIPLE
  bool thorough = false;           // any of these, or the trace needs saving
  bool sees_thread_order = false;  // `rmacheck cc` built the executable
};

inline constinit Settings settings;

// To be called early, as programs change their environment.
inline void ReadSettings() {
  const auto number = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::strtoll(value, nullptr, 10) : 0;
  };
  settings.data_megabytes = number("RMACHECK_DATA");
  settings.deep = number("RMACHECK_DEEP") != 0;
  if (const char* channel = std::getenv("RMACHECK_STEER"))
    settings.steering_channel = strdup(channel);
  settings.thorough =
      settings.deep || settings.data_megabytes > 0 || settings.steering_channel != nullptr;
}

}  // namespace rmacheck::recorder
