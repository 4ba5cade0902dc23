// Keeps WatchedMemory up to date with a rank's windows and pending operations. It may watch a
// buffer for longer than needed, since only the checker decides what races.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "recorder/process/modules.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class PendingMemory {
 public:
  // The call has returned. `buffers` are those that it was given.
  void Follow(const Event& call, std::span<const Range> buffers);
  // These variables are gone, and only a pending operation keeps them watched.
  void StopLingering(Range variables);

 private:
  using Ranges = std::vector<Range>;

  struct Window {
    Ranges memory;
    std::unordered_map<std::int64_t, Ranges> buffers;  // by target
  };

  void FollowShmem(const Event& call, std::span<const Range> buffers);
  void FollowWindow(const Event& call);
  void CompleteEpoch(const Event& call);
  void CompleteRequest(Handle request, bool freed);
  void Begin(Ranges& pending, std::span<const Range> buffers);
  void End(Ranges& pending);
  void Linger(Range buffer);

  std::unordered_map<Handle, Window> windows_;
  std::unordered_map<Handle, Ranges> awaited_;  // by request, or by the file of a split collective
  std::set<Handle> persistent_;
  std::multimap<std::int64_t, Range> symmetric_;  // each object, and the other PEs' from shmem_ptr
  std::unordered_map<Handle, Ranges> on_contexts_;
  // Another thread's access races with an operation even if it happens to come after its end.
  std::deque<Range> lingering_;
  std::set<std::pair<Word, Word>> is_lingering_;
};

}  // namespace rmacheck::recorder
