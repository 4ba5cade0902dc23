#include "checker/races/sharded_scan.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

#include "checker/races/quick_scan.h"

namespace rmacheck {
namespace {

// Each thread repeats the work on the calls and holds their state, so more would gain little.
constexpr int kMostThreads = 4;
constexpr Rank kMostRanksForThreads = 4096;
// Threads take over, from the start, if a scan finds mostly accesses within these many calls,
// or has to keep one for most calls.
constexpr std::int64_t kFirstLook = 1 << 15;
constexpr std::int64_t kLastLook = 1 << 22;

bool IsMostlyAccesses(ScanProgress so_far) {
  return so_far.calls >= kFirstLook && so_far.calls <= kLastLook &&
         (so_far.plain_accesses > so_far.calls / 4 * 3 || so_far.kept_accesses > so_far.calls / 2);
}

int ThreadsFor(const TraceInfo& info) {
  const auto allowed = static_cast<int>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  if (info.actors() > kMostRanksForThreads) return 1;
  return std::min({allowed, tbb::this_task_arena::max_concurrency(), kMostThreads});
}

RaceScan ScanWith(const Trace& trace, const Lines& lines, const Deadline& deadline,
                  const Helpers& helpers) {
  RaceScan scan =
      ScanQuickly(trace, lines, deadline, {.shard = AddressShard(0, helpers.count + 1)});
  bool finished = scan.finished;
  bool news = false;
  RacyStripes racy = scan.racy;
  std::int64_t events = scan.coverage.events;
  for (ShardScan& other : helpers.collect()) {
    if (other.finished && scan.finished && other.events != scan.coverage.events)
      throw InputError("the trace changed while it was checked, or differs from host to host");
    finished &= other.finished;
    events = std::min(events, other.events);
    news |= !other.racy.stripes.empty() || (other.needs_values && !scan.premises.follows_values);
    racy.stripes.merge(other.racy.stripes);
    racy.latest_call = std::max(racy.latest_call, other.racy.latest_call);
  }
  if (news) {
    // What was found before the time ran out is still reported.
    const std::int64_t end = std::max(events, racy.latest_call);
    scan = ScanTrace(trace, lines, {},
                     {.shard = AddressShard(racy.stripes), .goes_on = [&](ScanProgress so_far) {
                        return finished || so_far.calls <= end;
                      }});
  }
  scan.finished = finished;
  return scan;
}

RaceScan ScanWithThreads(const Trace& trace, const Lines& lines, const Deadline& deadline,
                         int threads) {
  std::vector<ShardScan> shard_scans(threads - 1);
  tbb::task_group group;
  for (int part = 1; part < threads; ++part)
    group.run([&, part] {
      shard_scans[part - 1] = ScanShard(trace, AddressShard(part, threads), deadline);
    });
  const auto collect = [&] {
    group.wait();
    return shard_scans;
  };
  try {
    return ScanWith(trace, lines, deadline, {threads - 1, collect});
  } catch (...) {
    group.wait();
    throw;
  }
}

}  // namespace

ShardScan ScanShard(const Trace& trace, const AddressShard& shard, const Deadline& deadline) {
  RaceScan scan = ScanQuickly(trace, Lines(trace.info()), deadline, {.shard = shard});
  return {scan.finished, scan.coverage.events, std::move(scan.racy), scan.premises.follows_values};
}

RaceScan ScanInShards(const Trace& trace, const Lines& lines, const Deadline& deadline,
                      const Helpers& helpers) {
  if (helpers.count > 0) return ScanWith(trace, lines, deadline, helpers);
  const int threads = ThreadsFor(trace.info());
  bool hands_over = false;
  const auto goes_on = [&](ScanProgress so_far) {
    hands_over = threads > 1 && IsMostlyAccesses(so_far);
    return !hands_over;
  };
  RaceScan scan = ScanQuickly(trace, lines, deadline, {.goes_on = goes_on});
  if (!hands_over) return scan;
  return ScanWithThreads(trace, lines, deadline, threads);
}

}  // namespace rmacheck
