// What the recorder keeps for each thread of a program that `rmacheck cc` built.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "recorder/accesses/access_buffer.h"
#include "recorder/accesses/frames.h"

namespace rmacheck::recorder {

struct ThreadAccesses {
  struct Atomic {
    Word address = 0;
    Word value = 0;
  };

  AccessBuffer buffer;
  Frames frames;
  // The words that it loaded before its latest calls, if those only lock, flush or sync.
  std::vector<std::pair<Word, Word>> awaited;
  // The atomics that it has written events for, with nothing else since.
  std::array<Atomic, 8> atomic_loads;
  std::array<Atomic, 8> atomic_stores;

  static ThreadAccesses& OfThisThread() {
    return this_thread.accesses != nullptr ? *this_thread.accesses : Create();
  }
  static bool AnyUnwritten() {
    return this_thread.accesses != nullptr && !this_thread.accesses->buffer.empty();
  }
  // Notes a buffer with the thread on whose stack it lies, if any. The Recording must be locked.
  static void AddStackBuffer(Word address);

  bool IsThreadLocal(Word address);

 private:
  static ThreadAccesses& Create();

  std::optional<std::vector<Range>> thread_locals_;
};

// These two take the lock of the Recording, if they have anything to write.
void FlushAccesses();
// For variables that die otherwise than with a frame. `place` may be zero.
void EndLifeOf(Range variables, Word place);

}  // namespace rmacheck::recorder
