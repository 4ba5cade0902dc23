// What a rank does around one side of a finding.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/core/finding.h"
#include "traces/trace.h"

namespace rmacheck::causes {

struct Surroundings {
  Event call;
  std::int64_t index = 0;
  // The nearest come first, and each site and operation stands once.
  std::vector<Event> before;
  std::vector<Event> after;
  std::optional<Event> lock;  // of the passive epoch that it is in
  // The call that made its window or file, or if it has none the rank's latest window.
  std::optional<Event> creation;
  bool in_shmem = false;  // it is OpenSHMEM's call, or a PE's own use of memory
};

// One for each place. It reads each rank once, up to a little beyond its last place.
std::vector<Surroundings> FindSurroundings(const Trace& trace,
                                           std::span<const sim::CallInstance> places);

}  // namespace rmacheck::causes
