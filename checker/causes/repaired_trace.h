// A trace as it would be if its program were changed, and took the same path.
#pragma once

#include <atomic>
#include <vector>

#include "checker/causes/repair.h"
#include "checker/deadline.h"

namespace rmacheck::causes {

// Whether a trace holds the event at the moment at which its line ran. A block's allocation, for
// one, appears only at its first use.
bool IsInPlace(const Event& event);

// By site: whether a call from there is one of the edit's line.
std::vector<bool> SitesAtLine(const TraceInfo& info, const Edit& edit);

class RepairedTrace final : public Trace {
 public:
  // Its readers throw this once the deadline has passed, which ends every pass of a check at once.
  struct OutOfTime {};

  // `source` must outlive it.
  RepairedTrace(const Trace& source, Repair repair, Deadline deadline = {});

  [[nodiscard]] const TraceInfo& info() const override { return source_.info(); }
  [[nodiscard]] std::unique_ptr<EventReader> Open(Rank rank) const override;

  // Of the events read so far: the trace does not show when one of the lines ran, or an added call
  // has nothing to act on. A check of it then proves nothing.
  [[nodiscard]] bool is_doubtful() const { return doubtful_; }

 private:
  class Reader;
  struct Sites {
    std::vector<bool> at_line;
    std::vector<bool> at_origin;
  };

  const Trace& source_;
  Repair repair_;
  Deadline deadline_;
  std::vector<Sites> sites_;  // by edit
  mutable std::atomic<bool> doubtful_ = false;
};

}  // namespace rmacheck::causes
