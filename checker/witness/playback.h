// The base of the passes that follow one schedule of a trace.
#pragma once

#include <utility>

#include "checker/replay/scheduler.h"

namespace rmacheck {

// A subclass overrides what it wants to hear of, and calls scheduler_.Run().
class Playback : protected sim::Observer, protected replay::Listener {
 protected:
  explicit Playback(const Trace& trace) : Playback(trace, replay::Replayer(trace.info())) {}
  Playback(const Trace& trace, replay::Replayer machine)
      : machine_(std::move(machine)), scheduler_(trace, machine_, *this, *this) {}

  [[nodiscard]] const sim::State& state() const { return machine_.state(); }

  replay::Replayer machine_;
  replay::Scheduler scheduler_;
};

}  // namespace rmacheck
