// The blocks that a program's own allocator carves out of its memory (rule 37).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sim/memory/memory.h"

namespace rmacheck::sim {

struct State;

struct PoolBlock {
  Block block;
  std::optional<Block> former;  // a freed one whose bytes it took
};

// One space's, by offset. Freed ones stay until their bytes are given out again.
using Pool = std::map<std::int64_t, PoolBlock>;

// Op::kPoolAlloc and Op::kPoolFree.
void EnterPoolCall(Step& step);

// Null if the byte lies in none.
const PoolBlock* PoolBlockAt(const State& state, Space space, std::int64_t offset);
// False if the access, which is located, reaches into a freed block. That is reported.
bool IsAllocatedInPool(Step& step, const Access& access, std::vector<Location> context);
// The memory that they were carved out of is gone.
void ForgetPoolBlocks(State& state, Space space, ByteRange range);

}  // namespace rmacheck::sim
