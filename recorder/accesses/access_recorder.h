// Adds to the trace what a program that `rmacheck cc` built does between its MPI calls.
#pragma once

#include <atomic>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "recorder/accesses/blank_memory.h"
#include "recorder/accesses/pending_memory.h"
#include "recorder/accesses/variables.h"
#include "recorder/accesses/window_guards.h"
#include "recorder/data/buffers.h"
#include "recorder/process/event_log.h"

namespace rmacheck::recorder {

class Lanes;
struct AccessGroup;

// Guarded by the lock of the Recording. Each method acts for the current thread.
class AccessRecorder {
 public:
  AccessRecorder(EventLog& log, KnownBlocks& blocks, const Buffers& buffers, Lanes& lanes);

  // The call, of the function `name`, is about to be written and made.
  void Entering(Event& call, const char* name, Origin origin);
  // The call has been written as over.
  void Left(const Event& call);
  // MPI_Alloc_mem has returned this block.
  void Allocated(const Event& call);

  // Writes the loads and stores since the thread's latest event.
  void Flush();
  void WriteAtomic(Op op, Range word, std::int64_t flags, Origin origin);
  void WriteFence(bool releases, bool acquires);
  void EndScope(Range variables, Word place);

  // Whether the rank has had a shared window, without which its fences order no other rank.
  static bool SharesMemory() { return shares_memory_.load(std::memory_order_relaxed); }

 private:
  [[nodiscard]] ByteSet Selected(std::int64_t address, std::int64_t count, Handle type) const;
  template <typename Visit>
  void ForEachSelected(const Event& call, const Visit& visit) const;
  void CheckWritten(const Event& call, const char* name, const ByteSet& bytes, Handle type);
  void WriteInOrder(const std::deque<AccessGroup>& groups);
  void Write(const AccessGroup& group, std::int64_t time);

  static constinit inline std::atomic<bool> shares_memory_ = false;

  EventLog& log_;
  KnownBlocks& blocks_;
  Lanes& lanes_;
  const Buffers& buffers_;
  PendingMemory pending_;
  WindowGuards guards_;
  BlankMemory blank_{log_, blocks_};
  Variables variables_{log_};
  std::vector<Range> ranges_;
  std::unordered_map<SiteId, bool> watched_sites_;
  std::tuple<std::uint64_t, bool, bool> latest_fence_;  // the index of its event, and its order
};

}  // namespace rmacheck::recorder
