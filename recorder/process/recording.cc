#include "recorder/process/recording.h"

#include <chrono>
#include <cstdlib>
#include <mutex>

#include "recorder/files/file_calls.h"
#include "recorder/process/ending.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

// The lock's holder may be asking MPI something, and MPI may be waiting for this very thread.
constexpr auto kLongestWait = std::chrono::seconds(5);

Event CutForThreads() {
  return {.op = Op::kCut, .details = DetailsWithText("two threads were inside MPI calls at once")};
}

// Other libraries' destructors may still call MPI or free its buffers. A handler that is registered
// this late runs after all of them.
[[gnu::destructor]] void CloseLast() {
  on_exit(
      [](int status, void*) {
        for (const auto listener : {shmem_exit_listener, exit_listener}) {
          if (listener != nullptr && Recording::Current() != nullptr) listener(status);
        }
        NoteEnding(Ending::kExit, status);
        if (Recording* recording = Recording::Current()) recording->Close();
      },
      nullptr);
}

}  // namespace

Recording::Recording(std::unique_ptr<RankWriter> writer, HeapIndex& heap)
    : log(std::move(writer)), blocks(heap, log) {
  if (settings.data_megabytes > 0) {
    data = std::make_unique<DataRecorder>(log, blocks, buffers, settings.data_megabytes);
  }
  if (settings.instrumented || settings.concurrent_calls) lanes = std::make_unique<Lanes>(log);
  if (settings.instrumented)
    accesses = std::make_unique<AccessRecorder>(log, blocks, buffers, *lanes);
  unusual_ = lanes != nullptr;
  if (!settings.sees_thread_order) log.TakeTurns();
}

void Recording::Start(std::unique_ptr<RankWriter> writer, HeapIndex& heap) {
  current_ = new Recording(std::move(writer), heap);
}

void Recording::Stop() {
  current_ = nullptr;
  observer = nullptr;
  thread_observer = nullptr;
}

bool Recording::WaitForLock() {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!lock_.try_lock()) {
    if (std::chrono::steady_clock::now() > deadline) {
      missed_call_ = true;
      has_notices_ = true;
      return false;
    }
    sched_yield();
  }
  return true;
}

bool Recording::EnterCarefully() {
  if (lanes && !closed_) {
    ++calls_;
    lanes->Enter();
    TakeNotices();
    return true;
  }
  if (!closed_) {
    log.Write(CutForThreads());
    log.Close();
    closed_ = unusual_ = true;
    Stop();
  }
  lock_.unlock();
  return false;
}

bool Recording::TryEnterBetweenCalls() {
  if (!lock_.try_lock()) return false;
  if (calls_ != 0) {
    lock_.unlock();
    return false;
  }
  calls_ = 1;
  TakeNotices();
  return true;
}

bool Recording::EnterBesideCalls() {
  if (!lanes || this_thread.depth > 0 || this_thread.foreign) return TryEnterBetweenCalls();
  if (!EnterCall()) return false;
  if (accesses) accesses->Flush();
  return true;
}

void Recording::Notice(const HeapNotice& notice) {
  if (EnterBesideCalls()) {
    blocks.Notice(notice);
    LeaveCall();
    return;
  }
  const std::lock_guard guard(notices_lock_);
  notices_.push_back(notice);
  has_notices_ = true;
}

void Recording::Declare(const Declared& declared) {
  if (EnterBesideCalls()) {
    WriteDeclared(declared);
    LeaveCall();
    return;
  }
  const std::lock_guard guard(notices_lock_);
  declared_.push_back(declared);
  has_notices_ = true;
}

void Recording::WriteDeclared(Declared declared) {
  Event& event = declared.event;
  if (IsAnyOf(event.op,
              {Op::kPoolAlloc, Op::kIntendRaces, Op::kNonblockingWrite, Op::kNonblockingRead}))
    blocks.Touch(event.address);
  event.site = log.SiteOf(declared.stack);
  log.Write(event);
  if (accesses && FamilyOf(event.op) == Family::kAboveMpi) accesses->Left(event);
}

void Recording::TakeNoticesSlowly() {
  std::vector<HeapNotice> notices;
  std::vector<Declared> declared;
  {
    const std::lock_guard guard(notices_lock_);
    notices.swap(notices_);
    declared.swap(declared_);
    has_notices_ = false;
  }
  for (const Declared& each : declared) WriteDeclared(each);
  for (const HeapNotice& notice : notices) blocks.Notice(notice);
  if (missed_call_.exchange(false)) log.Write(CutForThreads());
}

void Recording::Close() {
  // A signal handler that exits may have interrupted the recorder, and the trace is sound as it is.
  if (this_thread.busy) return;
  WriteFileEvents(/*of_any_thread=*/true);
  const Unobserved unobserved;
  if (!WaitForLock()) return;
  if (calls_ == 0) TakeNotices();
  log.Close();
  closed_ = unusual_ = true;
  Stop();
  lock_.unlock();
}

}  // namespace rmacheck::recorder
