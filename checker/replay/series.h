// A loop's Puts or Gets in an active-target epoch. Once the machine has taken one, those that
// differ from it only in their addresses can break no rule but by racing, and change no state. So
// they can be handed over in bulk.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "checker/replay/replayer.h"

namespace rmacheck::replay {

struct Series {
  // Those of the call that the others repeat.
  Access origin;
  Access target;
  const Clock* gate = nullptr;  // of the target accesses
  // Where the accesses of each repeat begin.
  std::vector<std::int64_t> origins;
  std::vector<std::int64_t> targets;

  [[nodiscard]] std::size_t size() const { return origins.size(); }
};

// Makes `access` that of the call `distance` after its own, which begins at `begin`.
inline void MoveAlongSeries(Access& access, std::int64_t distance, std::int64_t begin) {
  access.place.index += distance;
  access.place.serial += distance;
  access.start += 2 * distance;
  access.bytes.MoveTo(begin);
}

// Whether `next` is `model` again, but for its two addresses.
inline bool Repeats(const Event& next, const Event& model) {
  return next.site == model.site && next.peer == model.peer && next.op == model.op &&
         next.form == model.form && next.flags == model.flags && next.entered == model.entered &&
         next.object == model.object && next.count == model.count && next.type == model.type &&
         next.target_count == model.target_count && next.target_type == model.target_type;
}

// Fills `series` with the first of `following` that repeat `model`, the call just left. False if
// there are none.
bool FindSeries(const Replayer& machine, const Event& model, std::span<const Event> following,
                Series& series);

}  // namespace rmacheck::replay
