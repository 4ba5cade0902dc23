// Streams one rank's events, each with its later results merged in.
#pragma once

#include <memory>
#include <span>

#include "traces/binary/rank_index.h"
#include "traces/trace.h"

namespace rmacheck::binary {

// `sites` gives the trace's id for each of the rank's own. It and `events` must outlive the reader.
// The more `ranks` the trace has, the less memory each reader takes.
std::unique_ptr<EventReader> ReadRank(const RankChunks& events, std::span<const SiteId> sites,
                                      Rank rank, Rank ranks);

}  // namespace rmacheck::binary
