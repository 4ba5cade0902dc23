// One schedule of a trace, as it would be drawn: calls in lanes, how long their effects last, and
// what orders them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/core/access.h"
#include "traces/trace.h"

namespace rmacheck {

struct Timeline {
  // Steps are those of `replay`. Calls that never return have the ones after the last.
  struct Span {
    std::optional<std::int64_t> last_step;  // nothing if it never ends
    std::optional<std::size_t> closer;      // the call that ends it, if that is kept
  };
  struct Footprint {
    sim::Space space = 0;
    std::int64_t base = 0;  // of the window, for an operation's target
    ByteSet bytes;
    bool writes = false;
  };
  struct Call {
    Event event;
    sim::CallInstance place;
    std::int64_t step = 0;
    bool returned = false;
    std::optional<Span> operation;  // if it goes on after the call
    std::optional<Span> epoch;      // if it opens one
    std::vector<Footprint> footprints;
  };
  struct Arrow {
    enum class Kind : std::uint8_t {
      kForced,
      kLucky,    // another schedule may have it the other way round
      kMeeting,  // each waits for the other; only neighbours are joined
    };
    std::size_t from = 0;
    std::size_t to = 0;
    Kind kind = Kind::kForced;
  };

  std::vector<Rank> lanes;
  std::vector<Call> calls;  // in the order that they were entered
  std::vector<Arrow> arrows;
};

// `lanes` are in order. `keeps` is asked once about each of their calls, in program order.
Timeline BuildTimeline(const Trace& trace, std::vector<Rank> lanes,
                       const std::function<bool(const Event&)>& keeps);

}  // namespace rmacheck
