// The blocks that the MPI library allocates after MPI_Init, on any of its threads.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recorder/heap/known_blocks.h"

namespace rmacheck::recorder {

// Thread-safe. A freed block is held back, or malloc would give its address out again and hide a
// second free.
class LibraryHeap {
 public:
  // Null unless the recording is deep.
  static LibraryHeap* Current() { return current_.load(std::memory_order_acquire); }
  static void Start() { current_ = new LibraryHeap; }

  // Blocks belong to this call of the program's, until the next.
  void EnterCall(const char* name, SiteId site);

  void Add(Word start, Word size, Stack* stack);
  // Of a block that is live or held. Zero for any other.
  Word SizeOf(Word start);
  // Takes the block over. The notice is for one that was held already.
  std::optional<HeapNotice> Free(Word start, Stack* stack);
  // Someone else takes the block over.
  void Forget(Word start);

  // Before MPI_Finalize, which unloads the modules that the stacks lie in.
  void DefineSites(EventLog& log);
  // After it: what each stack has left behind in the calls from each site.
  void WriteCensus(EventLog& log);

 private:
  struct Block {
    Word size = 0;
    Stack* allocated = nullptr;
    Stack* freed = nullptr;
    std::size_t call_site = 0;  // in call_sites_
    std::int64_t call = 0;      // among those from that site
  };
  struct CallSite {
    const char* name = nullptr;
    SiteId site = 0;
    std::int64_t calls = 0;
  };
  // The blocks that one stack has freed, so that a busy one does not push out a rare one's.
  struct Quarantine {
    std::deque<Word> starts;
    Word bytes = 0;
  };
  using Census = std::map<std::pair<std::size_t, Stack*>, Details>;

  void ReleaseOldest(Quarantine& quarantine);
  Census TakeCensus();

  static constinit inline std::atomic<LibraryHeap*> current_ = nullptr;

  SpinLock lock_;
  std::unordered_map<Word, Block> blocks_;
  std::unordered_map<Stack*, Quarantine> quarantines_;
  Word held_bytes_ = 0;
  std::vector<CallSite> call_sites_ = {CallSite{}};
  // One site can make several calls, through a pointer.
  std::map<std::pair<SiteId, const char*>, std::size_t> positions_;
  std::size_t latest_site_ = 0;
};

}  // namespace rmacheck::recorder
