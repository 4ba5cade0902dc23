// Gives each coroutine its own copy of the modules' variables, at the same addresses. Most are
// never written, so only the chunks that have been seen to change are exchanged.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mpilib/ranks/modules.h"
#include "traces/event.h"

namespace rmacheck::mpilib {

// All of its state is in itself or in mappings of its own, so it outlasts a roll-back of the
// arenas.
class PrivateMemory {
 public:
  // Every rank starts with what the segments hold now.
  PrivateMemory(const std::vector<Segment>& segments, Rank ranks);

  // Notes which chunks have changed, and returns whether any had not before.
  bool Scan(bool only_program);
  // Puts the rank's copy in place. What a Scan has not seen to change is left as it is.
  void Load(Rank rank);
  // Every rank starts again. It needs a full Scan first.
  void Reset();

  // Where the rank's bytes from `address` on are now: all `size` of them, or the first few.
  std::span<char> Locate(Rank rank, char* address, std::size_t size);

  [[nodiscard]] Rank resident() const { return resident_; }

 private:
  static constexpr std::size_t kChunkBytes = 256;
  static constexpr std::int32_t kUnchanged = -1;

  struct Chunk {
    char* address;
    std::uint32_t size;
    std::int32_t slot;  // in each rank's store
    bool of_program;
  };
  // Unchanged chunks that follow each other.
  struct Run {
    std::size_t first;
    std::size_t count;
    std::size_t bytes;
  };

  [[nodiscard]] char* InitialOf(std::size_t chunk) const {
    return &initial_[initial_offsets_[chunk]];
  }
  void NoteChanged(std::size_t chunk);
  void ListRuns();
  char* StoreOf(Rank rank);

  std::span<Chunk> chunks_;  // by address
  std::span<char> initial_;
  std::span<std::size_t> initial_offsets_;
  std::span<std::size_t> changed_;  // by slot
  std::size_t slots_ = 0;
  std::span<Run> runs_;
  std::size_t run_count_ = 0;
  std::span<char> stores_;
  std::span<std::size_t> filled_;  // how many slots of each rank's store hold something
  Rank resident_ = 0;
};

}  // namespace rmacheck::mpilib
