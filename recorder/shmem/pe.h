// What the recorder remembers of this PE. Guarded by the lock of the Recording.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "recorder/process/modules.h"
#include "recorder/process/pending_fetches.h"
#include "traces/shmem_abi.h"

namespace rmacheck::recorder {

struct Team {
  Handle number = kNullHandle;
  std::vector<std::int64_t> pes;  // empty for the team of all
  bool of_shared_team = false;
};

struct ShmemContext {
  Handle number = kNullHandle;
  std::shared_ptr<const Team> team;
  std::map<std::int32_t, PendingFetches> fetches;  // by thread
  bool alive = true;
};

// A word that a wait has seen. Its owner may reset it with a store that is not recorded.
struct SeenWord {
  Word address = 0;
  std::int64_t value = 0;
  std::uint8_t type = 0;
  std::uint8_t size = 0;
};

struct Pe {
  // Its start, stride and size, and its pSync array.
  using ActiveSet = std::tuple<int, int, int, Word>;

  // The value of one of the library's predefined handles, or zero.
  static Word Predefined(const char* variable) {
    const auto* const handle = static_cast<const Word*>(FindVariable(variable));
    return handle != nullptr ? *handle : 0;
  }

  // Nothing unless the address lies in the static variables or in the symmetric heap.
  [[nodiscard]] std::optional<Range> ObjectAt(Word address) const {
    const auto next = objects.upper_bound(address);
    if (next == objects.begin() || std::prev(next)->second <= address) return std::nullopt;
    return Range{std::prev(next)->first, std::prev(next)->second};
  }

  const ShmemAbi& abi;
  int number = 0;
  int pes = 0;
  bool finalized = false;
  SiteId site_of_init = 0;
  Word default_handle = Predefined(abi.default_context);
  Word world_handle = Predefined(abi.world);
  std::shared_ptr<const Team> world = std::make_shared<const Team>();
  ShmemContext default_context{.team = world};
  // Destroyed ones stay, until their handles are given out again.
  std::unordered_map<Word, ShmemContext> contexts;
  std::unordered_map<Word, std::shared_ptr<const Team>> teams;
  std::map<ActiveSet, std::shared_ptr<const Team>> active_sets;
  std::map<Word, Word> objects;             // their ends, by their beginnings
  std::set<std::pair<Word, int>> pointers;  // the objects and PEs that shmem_ptr has reached
  std::map<std::tuple<Handle, int, std::int64_t>, Handle>
      strided_types;  // by type, size and stride
  std::vector<SeenWord> seen_words;
  SeenWord latest_signal;  // that shmem_signal_fetch has seen
  std::uint64_t index_of_signal = 0;
};

// Null until shmem_init has returned in a recorded process.
inline constinit Pe* this_pe = nullptr;
// The program has called MPI_Init itself, and not yet MPI_Finalize.
inline constinit std::atomic<bool> mpi_needs_finalize = false;

// A function of the library, for the recorder's own use.
template <typename Signature>
Signature* ShmemFunctionNamed(const char* name) {
  return reinterpret_cast<Signature*>(FindNextFunction(name));
}

}  // namespace rmacheck::recorder
