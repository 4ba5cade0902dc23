// The trace of this process, and the turns that its threads take at it.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "recorder/accesses/access_recorder.h"
#include "recorder/data/data_recorder.h"
#include "recorder/heap/known_blocks.h"
#include "recorder/process/biased_lock.h"
#include "recorder/process/event_log.h"
#include "recorder/process/spin_lock.h"
#include "recorder/threads/lanes.h"

namespace rmacheck::recorder {

struct Declared {
  Event event;
  Stack* stack = nullptr;
};

// The lock is held while a thread works on the trace, but not while the program's call runs in MPI.
// Only the program's own threads ever wait for it.
class Recording {
 public:
  // Null before MPI_Init, after a cut, and in a forked child.
  static Recording* Current() { return current_.load(std::memory_order_acquire); }
  // Lasts until the process exits.
  static void Start(std::unique_ptr<RankWriter> writer, HeapIndex& heap);
  // Leaves the trace as it is, and lets every later call pass.
  static void Stop();

  // Takes the lock for a recorded call. Without lanes, it is false if there is one already, which
  // cuts the trace.
  bool EnterCall() {
    if (!lock_.try_lock() && !WaitForLock()) return false;
    if (calls_ != 0 || unusual_) [[unlikely]]
      return EnterCarefully();
    calls_ = 1;
    TakeNotices();
    return true;
  }
  void LeaveCall() {
    --calls_;
    TakeNotices();
    lock_.unlock();
  }
  // Around the time that the call spends in MPI.
  void Unlock() { lock_.unlock(); }
  void Lock() {
    lock_.lock();
    if (lanes) [[unlikely]]
      lanes->Enter();
  }

  // For what the library does inside a call, which has taken the lock.
  void TakeNotices() {
    if (has_notices_.load(std::memory_order_relaxed)) [[unlikely]]
      TakeNoticesSlowly();
  }

  // Takes the lock only if it is free and no call is running.
  bool TryEnterBetweenCalls();

  // From any thread. What comes while a call runs is written after that call.
  void Notice(const HeapNotice& notice);
  // Likewise for an event that is no MPI call.
  void Declare(const Declared& declared);
  // To be given each of the program's events that has succeeded.
  void FollowDatatypes(const Event& event) {
    if (data || accesses) buffers.FollowDatatypes(event);
  }

  // Ends the trace as whole.
  void Close();

  EventLog log;
  KnownBlocks blocks;
  Buffers buffers{blocks};                   // it follows datatypes only for the next two
  std::unique_ptr<DataRecorder> data;        // null without --data
  std::unique_ptr<AccessRecorder> accesses;  // null unless `rmacheck cc` built the program
  std::unique_ptr<Lanes> lanes;              // null if the threads' events form one sequence

 private:
  Recording(std::unique_ptr<RankWriter> writer, HeapIndex& heap);

  bool WaitForLock();
  bool EnterCarefully();
  bool EnterBesideCalls();
  void WriteDeclared(Declared declared);
  void TakeNoticesSlowly();

  static constinit inline std::atomic<Recording*> current_ = nullptr;

  BiasedLock lock_;
  int calls_ = 0;
  bool closed_ = false;
  bool unusual_ = false;  // it is closed, or has lanes

  SpinLock notices_lock_;
  std::atomic<bool> has_notices_ = false;
  std::atomic<bool> missed_call_ = false;
  std::vector<HeapNotice> notices_;
  std::vector<Declared> declared_;
};

// Holds the lock, for one of the program's threads to write what is no MPI call. The recording must
// have lanes, and the thread must be Unobserved.
class RecordingLock {
 public:
  RecordingLock() {
    if (recording_ != nullptr && !recording_->EnterCall()) recording_ = nullptr;
  }
  ~RecordingLock() {
    if (recording_ != nullptr) recording_->LeaveCall();
  }
  RecordingLock(const RecordingLock&) = delete;
  RecordingLock& operator=(const RecordingLock&) = delete;

  explicit operator bool() const { return recording_ != nullptr; }
  Recording* operator->() const { return recording_; }

 private:
  Recording* recording_ = Recording::Current();
};

}  // namespace rmacheck::recorder
