// The blocks of memory that the trace knows, from their first use by MPI until after their free.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "recorder/heap/heap_index.h"
#include "recorder/process/event_log.h"
#include "recorder/process/modules.h"
#include "traces/value_bytes.h"

namespace rmacheck::recorder {

// What the allocator hooks saw happen to a known block.
struct HeapNotice {
  enum class Kind : std::uint8_t {
    kFreedByProgram,
    kFreedByMpi,
    kDisplaced,   // its address was given out again, after a free that went unseen
    kFreedTwice,  // by the library; the trace does not know the block
  };
  Kind kind;
  Word start;
  Allocator allocator = Allocator::kMalloc;
  Stack* stack = nullptr;
  bool may_hold = true;  // or the allocator has the block back already
  // Of a block that is freed twice.
  Word size = 0;
  Stack* allocated = nullptr;
  Stack* first_freed = nullptr;
};

// Not thread-safe. A freed block is held back from the allocator for a while: as long as that
// lasts, any use of its address is certainly a use after free.
class KnownBlocks {
 public:
  enum class Owner : std::uint8_t { kHeap, kAllocMem, kWindow, kMapping };

  static constexpr Word kMostHeldBytes = 16 << 20;

  // To be made on the thread that initialised MPI.
  KnownBlocks(HeapIndex& heap, EventLog& log);

  // MPI is about to be given the memory at `first`. Brings the trace up to date about it.
  void Touch(Word first) {
    for (const Range& range : plain_) {
      if (range.Contains(first)) return;
    }
    TouchSlowly(first);
  }

  // False if the bytes were freed, or if the host cannot read them.
  bool Read(Word first, void* bytes, std::size_t size) const {
    for (const Range& range : plain_) {
      if (range.Contains({first, first + size}) && range.Contains(first)) {
        __builtin_memcpy(bytes, reinterpret_cast<const void*>(first), size);
        return true;
      }
    }
    return ReadSlowly(first, bytes, size);
  }

  // Whether the bytes can be read where they are.
  [[nodiscard]] bool IsPlain(Range range) const;
  // Whether no object has an address that lies beside a window's memory, or `was_window` memory.
  bool IsOutside(Word address, bool was_window);
  // The block around the address, the first time that it is asked for.
  std::optional<Range> TakeUnexamined(Word address);

  // Memory that MPI allocated.
  void Adopt(Word start, Word size, Owner owner);
  // MPI is done with the block that starts here.
  void Release(Word start);
  // Readies the trace for an MPI_Free_mem. False if the block is known but is no live one from
  // MPI_Alloc_mem, which the library might not survive. A heap block then counts as freed.
  bool PrepareFreeMem(Word start);

  void Notice(const HeapNotice& notice);

 private:
  struct Block {
    Word size = 0;
    Owner owner = Owner::kHeap;
    bool readable = false;
    bool dead = false;
    bool held = false;    // the allocator has yet to see its free
    bool shrunk = false;  // it has seen that of all but the first page
    bool of_library = false;
    mutable bool examined = false;
    std::uint64_t serial = 0;
  };
  using Blocks = std::map<Word, Block>;

  struct FreedBlock {
    Word start;
    std::uint64_t serial;
    Word held_bytes;
  };

  // The executable's data and the stack come first in `plain_`, and stay.
  static constexpr std::size_t kLastingRanges = 2;

  void TouchSlowly(Word first);
  void NoteIfUnreadable(Word first);
  bool ReadSlowly(Word first, void* bytes, std::size_t size) const;
  [[nodiscard]] Blocks::const_iterator BlockAt(Word address) const;
  Blocks::const_iterator Announce(Word address);
  Blocks::const_iterator Insert(Range range, Owner owner, bool of_library = false);
  void Write(Op op, Word start, Stack* stack, bool of_library, Word size = 0);
  void WriteDoubleFree(const HeapNotice& notice);
  void Quarantine(Blocks::iterator block, bool held);
  void Forget(Blocks::const_iterator block);
  void DropRecentRanges();

  HeapIndex& heap_;
  EventLog& log_;
  // Readable memory about which the trace needs to hear nothing more.
  std::array<Range, 8> plain_;
  std::size_t next_recent_ = 0;
  Blocks blocks_;
  std::uint64_t serials_ = 0;
  std::deque<FreedBlock> quarantine_;
  Word held_bytes_ = 0;
  std::array<Word, 64> probed_pages_{};
  Word new_pages_ = 0;
  bool noted_unreadable_ = false;
};

// At most kMaxValueBytes, as Event::value holds them.
inline std::optional<std::int64_t> ReadValue(const KnownBlocks& blocks, Word first,
                                             std::int64_t size) {
  ValueBytes bytes{};
  // The usual sizes are spelled out, so that each becomes one load.
  const bool read = size == 8 ? blocks.Read(first, bytes.data(), 8)
                    : size == 4
                        ? blocks.Read(first, bytes.data(), 4)
                        : blocks.Read(first, bytes.data(), std::min<Word>(size, bytes.size()));
  return read ? std::optional(ToValue(bytes)) : std::nullopt;
}

}  // namespace rmacheck::recorder
