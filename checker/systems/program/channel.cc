#include "checker/systems/program/channel.h"

#include "sim/core/hash.h"
#include "traces/site.h"

namespace rmacheck::steering {

std::uint64_t HashOfFrames(const std::vector<RawFrame>& frames) {
  std::uint64_t hash = 0;
  for (const RawFrame& frame : frames)
    hash = sim::Hash(hash, std::hash<std::string_view>()(BaseName(frame.module)), frame.offset);
  return hash;
}

}  // namespace rmacheck::steering
