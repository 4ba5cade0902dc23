// The threads of a trace. Each carries one strand at a time, and then another that comes after it,
// so that a million tasks need no more of them than are ever unordered.
#pragma once

#include <cstdint>
#include <vector>

#include "recorder/process/event_log.h"
#include "recorder/threads/strand.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording. Each method acts for the current strand.
class Lanes {
 public:
  // The current strand gets the rank's main thread.
  explicit Lanes(EventLog& log);

  // Switches the log to the strand's lane, and writes there what the strand has learned.
  void Enter();
  // These follow Enter. A release is written only if the lane has new events.
  void Release();
  void GiveUp();

 private:
  struct Lane {
    bool taken = false;
    std::uint32_t releases = 0;
    std::uint64_t released_up_to = ~std::uint64_t{0};  // the index of an event
    std::uint64_t release_number = 0;                  // of its latest, among those of all lanes
    ThreadClock acquired;
    ThreadClock passed_on;  // by its latest release
  };

  std::int32_t Choose(const Strand& strand);
  void WriteAcquires(Lane& lane, const ThreadClock& knows);
  [[nodiscard]] std::int64_t IdOf(std::size_t lane, std::uint32_t release) const;

  EventLog& log_;
  std::vector<Lane> lanes_;
  std::uint64_t releases_ = 0;
};

}  // namespace rmacheck::recorder
