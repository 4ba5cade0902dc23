// Streams the events of one rank or thread, each with its later results merged in.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "traces/binary/rank_index.h"
#include "traces/trace.h"

namespace rmacheck::binary {

// `sites` gives the trace's id for each of the rank's own. It and `events` must outlive the reader.
// The more `ranks` the trace has, the less memory each reader takes.
std::unique_ptr<EventReader> ReadRank(const RankChunks& events, std::span<const SiteId> sites,
                                      Rank rank, Rank ranks);

// Hands out the readers of one rank's threads. Those that are opened before any of them is read
// decode the rank's events once between them. Thread-safe.
class ThreadReaders {
 public:
  using OpenRank = std::function<std::unique_ptr<EventReader>()>;

  // `number` is as in an Op::kThread event, and `actor` becomes the rank of the events.
  std::unique_ptr<EventReader> Open(OpenRank open_rank, std::int32_t number, Rank actor,
                                    Rank ranks);

 private:
  class Sorter;
  class Reader;

  std::mutex mutex_;
  std::weak_ptr<Sorter> latest_;
};

}  // namespace rmacheck::binary
