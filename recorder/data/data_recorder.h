// Adds to the trace the bytes that one-sided and file calls move. It works from events alone, so it
// is the same for every ABI and does not rely on the library's own reading of a datatype.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "recorder/process/event_log.h"
#include "recorder/process/known_blocks.h"

namespace rmacheck::recorder {

// Guarded by the lock of the Recording.
class DataRecorder {
 public:
  DataRecorder(EventLog& log, const KnownBlocks& blocks, std::int64_t most_megabytes);
  ~DataRecorder();

  // The call is about to be written and made. `promised` says that someone will amend it already.
  // True if this will.
  bool Entering(Event& call, bool promised);
  // The call has been written as over. `member` is this rank in a window that it has created.
  void Left(const Promise& call, int member);
  // No more bytes are recorded, which the trace says once.
  void Stop(const std::string& reason);
  // For the events that are written besides calls.
  void FollowDatatypes(const Event& event);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rmacheck::recorder
