// The part of a finding's witness that matters, ready to be drawn.
#pragma once

#include <optional>
#include <vector>

#include "checker/result.h"
#include "checker/witness/timeline.h"

namespace rmacheck {

struct Scene {
  // The bytes that one side selects, counted from the start of their window, block or file.
  struct Strip {
    std::size_t call = 0;
    bool writes = false;
    std::vector<ByteRange> runs;
    bool exact = true;  // or else there are too many, and `runs` is their hull
  };

  TraceInfo info;  // the witness's, to which the sites refer
  Timeline timeline;
  // These hold numbers of the timeline's calls.
  std::vector<std::size_t> sides;
  std::vector<std::size_t> story;  // what made, lent, used and freed the memory, in order

  std::vector<Strip> strips;  // two, if the sides have bytes in common
  ByteRange overlap;
};

// Nothing if the finding has no witness that can be read.
std::optional<Scene> StageScene(const TraceInfo& info, const ReportedFinding& reported);

}  // namespace rmacheck
