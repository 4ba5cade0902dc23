// Adds to the trace what a program that `rmacheck cc` built does between its MPI calls.
#pragma once

#include <memory>

#include "recorder/process/event_log.h"
#include "recorder/process/known_blocks.h"

namespace rmacheck::recorder {

class Lanes;

// Guarded by the lock of the Recording. Each method acts for the current thread.
class AccessRecorder {
 public:
  AccessRecorder(EventLog& log, KnownBlocks& blocks, Lanes& lanes);
  ~AccessRecorder();

  // The call, of the function `name`, is about to be written and made.
  void Entering(Event& call, const char* name, Origin origin);
  // The call has been written as over.
  void Left(const Event& call);
  // MPI_Alloc_mem has returned this block.
  void Allocated(const Event& call);
  // For the events that are written besides calls.
  void FollowDatatypes(const Event& event);

  // Writes the loads and stores since the thread's latest event.
  void Flush();
  void WriteAtomic(Op op, Range word, std::int64_t flags, Origin origin);
  void WriteFence(bool releases, bool acquires);
  void EndScope(Range variables, Word place);

  // Whether the rank has had a shared window, without which its fences order no other rank.
  static bool SharesMemory();
  // These need no lock. See AccessBuffer.
  static void NoteCall();
  static bool HasOnlyPolled();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rmacheck::recorder
