// Leaves word of how this rank ends. When one rank dies the launcher kills the rest, and their
// traces alone do not tell who was first.
#pragma once

#include <atomic>

#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Puts a handler in front of whatever handles the signals of a crash.
void WatchForEndings(const char* folder, Rank rank);
// Once MPI is finalized, no ending of this rank's can be mistaken for another's.
void NoteFinalized();

// Writes the file that launch/endings.cc reads. Safe in a signal handler.
void NoteEnding(Ending ending, int number);

inline constexpr int kMostFramesOfEnding = 32;
// The calling thread's stack, innermost first and without the recorder. The executable's module is
// empty. Safe in a signal handler.
void ForEachFrameOfEnding(void (*visit)(const char* module, Word offset));

// It hears of every ending, also after MPI_Finalize.
inline void (*ending_listener)(Ending ending, int number) = nullptr;

// These may write the last events of a process that calls exit or returns from main.
inline void (*exit_listener)(int status) = nullptr;
inline void (*shmem_exit_listener)(int status) = nullptr;

inline constinit std::atomic<bool> ending_is_noted = false;
void RemoveEnding();

// A call has returned, so the rank lives on.
inline void WithdrawEnding() {
  if (ending_is_noted.load(std::memory_order_relaxed)) [[unlikely]]
    RemoveEnding();
}

}  // namespace rmacheck::recorder
