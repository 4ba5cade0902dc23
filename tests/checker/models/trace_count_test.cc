// Without states, the search finishes exactly one run of each Mazurkiewicz trace.
#include <gtest/gtest.h>

#include "tests/checker/models/checking.h"

namespace rmacheck::explore {
namespace {

using Counts = std::map<std::int64_t, std::int64_t>;

void ExpectTracesOfFile(const std::string& path, const Counts& counts) {
  for (const auto& [size, traces] : counts) {
    const Result result = CheckModel(CompileFile(path, {{"N", size}}), {.caching = false});
    EXPECT_EQ(result.verdict(false), Verdict::kClean) << path << " at N=" << size;
    EXPECT_EQ(CoverageOf(result).executions, traces) << path << " at N=" << size;
  }
}

void ExpectTraces(const std::string& name, const Counts& counts) {
  ExpectTracesOfFile("tests/checker/models/oracles/" + name + ".rma", counts);
}

TEST(TraceCountTest, ReadsCommute) {
  ExpectTraces("readers", {{2, 4}, {3, 8}, {8, 256}, {13, 8192}});
  ExpectTraces("writers", {{2, 6}, {3, 24}, {4, 120}, {5, 720}});
}

TEST(TraceCountTest, UpdatesConflict) {
  ExpectTraces("ainc", {{2, 2}, {3, 6}, {5, 120}, {7, 5040}});
  ExpectTraces("binc", {{2, 4}, {3, 36}, {4, 576}});
  ExpectTraces("inc", {{2, 4}, {3, 36}, {4, 576}});
}

TEST(TraceCountTest, AFailedCompareAndSwapIsARead) {
  ExpectTraces("casrot",
               {{2, 2}, {3, 5}, {4, 14}, {5, 43}, {6, 144}, {7, 523}, {8, 2048}, {9, 8597}});
  ExpectTraces("casw", {{2, 6}, {3, 66}, {4, 1200}, {5, 32'880}});
}

TEST(TraceCountTest, ValuesSteerTheAccesses) {
  ExpectTraces("lastzero", {{2, 5}, {5, 64}, {7, 320}, {10, 3328}});
  ExpectTraces("indexer", {{11, 1}, {12, 8}, {13, 64}, {14, 512}, {15, 4096}});
}

TEST(TraceCountTest, LocksBlock) {
  ExpectTraces("filesystem", {{13, 1}, {14, 2}, {16, 8}, {19, 64}, {22, 512}});
  ExpectTraces("lockinc", {{2, 2}, {3, 6}, {4, 24}, {5, 120}});
  ExpectTraces("window_lockinc", {{2, 2}, {3, 6}, {4, 24}, {5, 120}});
}

TEST(TraceCountTest, ArrivalsAtABarrierCommute) {
  ExpectTraces("barrier1", {{2, 1}, {8, 1}});
  ExpectTraces("barrier2", {{2, 1}, {8, 1}});
}

TEST(TraceCountTest, BenchmarkProtocols) {
  ExpectTracesOfFile("bench/models/mcs_lock.rma", {{2, 6}, {3, 66}, {4, 1080}});
  ExpectTracesOfFile("bench/models/refcount.rma", {{2, 2}, {4, 24}, {6, 720}});
  ExpectTracesOfFile("bench/models/aggregation.rma", {{2, 1}, {8, 1}});
  // The benchmark's allocator has a cell for each address, so fewer of its steps conflict.
  ExpectTraces("regcache_steps", {{2, 26}, {3, 3750}});
}

TEST(TraceCountTest, SymmetricIncrementsOnlyCount) {
  const Result result =
      CheckModel(CompileFile("tests/checker/models/oracles/ainc.rma", {{"N", 14}}));
  // How many of the others have added, and whether rank 0, which holds x, has.
  EXPECT_EQ(result.states, 14 * 2);
  EXPECT_EQ(CoverageOf(result).executions, 1);
}

}  // namespace
}  // namespace rmacheck::explore
