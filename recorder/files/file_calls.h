// Where the program's own calls on files enter the recorder.
#pragma once

#include <cstdio>

#include "recorder/files/file_table.h"
#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

Word OnFileCall(const FileCall& call, const Forwarded& real, Origin origin);
void OnUsingStream(std::FILE* stream, bool writes, Origin origin);

void WriteFileEventsSlowly(bool of_any_thread);
// To be called, without the lock of the Recording, before whatever may order this thread with
// others.
inline void WriteFileEvents(bool of_any_thread = false) {
  if (has_unwritten_file_events.load(std::memory_order_relaxed)) [[unlikely]]
    WriteFileEventsSlowly(of_any_thread);
}

// Called before a test for a file, and before what changes its answer. True if the test is to get
// the other answer.
inline bool (*name_listener)(Event event, Origin origin) = nullptr;

}  // namespace rmacheck::recorder
