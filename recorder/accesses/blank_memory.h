// The bytes that nothing has written yet, in the heap blocks that MPI fills or exposes. Their
// pattern tells whether they still are, so no store has to be followed.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "recorder/accesses/access_buffer.h"
#include "recorder/heap/known_blocks.h"
#include "recorder/process/event_log.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class BlankMemory {
 public:
  BlankMemory(EventLog& log, KnownBlocks& blocks) : log_(log), blocks_(blocks) {}

  // A call is about to fill or expose memory in the block around `address`.
  void Watch(Word address);
  // Reports a group of loads that has read such bytes.
  void CheckLoads(const AccessGroup& loads);

  // The call is about to be written. Tells the trace which bytes of windows are blank.
  void Entering(const Event& call);

 private:
  struct Stretch {
    Word end = 0;
    std::uint32_t loads = 0;
  };
  using Stretches = std::map<Word, Stretch>;

  void Add(Range range, std::uint32_t loads);
  void Remove(Stretches::iterator stretch);
  void CheckSpan(const Span& span, Stack* stack);
  void Write(Op op, Range range, SiteId site);

  EventLog& log_;
  KnownBlocks& blocks_;
  Stretches watched_;
  std::set<Stack*> reported_;
  std::vector<Range> exposed_;
  std::int64_t bytes_to_scan_ = 64 << 20;  // of those, until it gives up
};

}  // namespace rmacheck::recorder
