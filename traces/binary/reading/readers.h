// Streams the events of one rank or thread, each with its later results merged in.
#pragma once

#include <memory>
#include <span>

#include <cstdint>
#include "traces/binary/rank_index.h"
#include "traces/trace.h"

namespace rmacheck::binary {

// `sites` gives the trace's id for each of the rank's own. It and `events` must outlive the reader.
// The more `ranks` the trace has, the less memory each reader takes.
std::unique_ptr<EventReader> ReadRank(const RankChunks& events, std::span<const SiteId> sites,
                                      Rank rank, Rank ranks);

// `number` is as in an Op::kThread event, and `actor` becomes the rank of the events.
std::unique_ptr<EventReader> ReadThread(std::unique_ptr<EventReader> rank, std::int32_t number,
                                        Rank actor);

}  // namespace rmacheck::binary
