// A scan by several threads or processes. Each follows all the calls, but keeps only the accesses
// to its share. Where the others find races, the first scans those stripes again, so the result
// is that of a scan by one.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "checker/races/race_scan.h"

namespace rmacheck {

// What the scan of a share has to tell.
struct ShardScan {
  bool finished = false;
  std::int64_t events = 0;
  RacyStripes racy;
  bool needs_values = false;
};

ShardScan ScanShard(const Trace& trace, const AddressShard& shard, const Deadline& deadline);

// Those who screen the shares from 1 on.
struct Helpers {
  int count = 0;
  std::function<std::vector<ShardScan>()> collect;  // waits for them all
};

// Without helpers it uses threads, where that pays.
RaceScan ScanInShards(const Trace& trace, const Lines& lines, const Deadline& deadline,
                      const Helpers& helpers);

}  // namespace rmacheck
