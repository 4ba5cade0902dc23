// Reads and verifies a rank's next chunk on another thread while the present one is decoded.
#pragma once

#include <memory>
#include <string>

#include "traces/binary/rank_index.h"

namespace rmacheck::binary {

class ChunkPrefetcher {
 public:
  // `events` must outlive it. Without `ahead`, each chunk is read when it is asked for.
  ChunkPrefetcher(const RankChunks& events, bool ahead) : events_(events), ahead_(ahead) {}

  // Chunks must be asked for in order. Throws Damage.
  std::string Load(std::size_t chunk);

 private:
  class Job;

  const RankChunks& events_;
  bool ahead_;
  std::shared_ptr<Job> next_;
};

}  // namespace rmacheck::binary
