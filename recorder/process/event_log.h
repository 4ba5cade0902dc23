// This rank's sequence of events, with its sites and times.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "recorder/process/clock.h"
#include "recorder/process/stack_cache.h"
#include "traces/binary/rank_writer.h"
#include "traces/event.h"

namespace rmacheck::recorder {

std::shared_ptr<Details> DetailsWithText(std::string_view text);
std::vector<RawFrame> RawFramesOf(const Stack& stack);

// An event that was written before its results were known.
struct Promise {
  std::uint64_t index = 0;
  Event event;
};

// Not thread-safe.
class EventLog {
 public:
  explicit EventLog(std::unique_ptr<RankWriter> writer) : writer_(std::move(writer)) {}

  [[nodiscard]] std::int64_t Now() const { return clock_.Now(); }
  SiteId SiteOf(Stack* stack) { return stack->site != 0 ? stack->site : DefineSite(stack); }
  SiteId SiteOf(Origin origin) { return SiteOf(StackCache::OfThisThread().Capture(origin)); }

  // Writes a call that is about to be made.
  std::uint64_t Begin(const Event& event, bool amended_later = false) {
    if (unsettled_) [[unlikely]]
      Settle(event.entered != 0 ? event.entered : Now());
    return latest_ = writer_->Call(event, amended_later);
  }
  // Likewise for one that is the call at `index` again, but for its time, addresses and peer.
  std::uint64_t BeginAgain(const Event& event, std::uint64_t index) {
    if (unsettled_ || !IsLatest(index)) [[unlikely]]
      return Begin(event);
    return latest_ = writer_->CallAgain(event);
  }
  [[nodiscard]] bool IsLatest(std::uint64_t index) const { return index == latest_; }
  void Returned() { writer_->Returned(); }
  void Returned(const Event& event) { writer_->Returned(event); }
  // The call at `index` has returned as `event`. If others have been written since, it is written
  // again, and `index` changes. The new one is `promised` too, and the old promise ends unless it
  // `is_kept`.
  void Return(std::uint64_t& index, Event& event, bool promised, bool is_kept = false);
  void Keep(const Promise& promise) { writer_->Amend(promise.index, promise.event); }
  // Writes a call that is over.
  std::uint64_t Write(Event event, bool amended_later = false);

  // Writes a look, which has no time as it orders nothing.
  void WriteLook(const Event& look) {
    Begin(look);
    Returned();
  }

  // MPI runs a callback inside the latest call. Should the callback write any event, `stand_in`
  // takes the place of that call.
  void Interrupt(const Event& stand_in);
  void Resume();

  // A rank may poll its window from MPI_Win_sync until its next call, so that is when it returns.
  void ReturnAtNextEvent(const Promise& sync);
  // The latest event is such a call, on this window from this site.
  [[nodiscard]] bool Repeats(const Event& sync) const {
    return sync_ && thread_ == written_thread_ && sync_->event.object == sync.object &&
           sync_->event.site == sync.site;
  }
  void MarkRepeated() { sync_->event.flags |= flag::kPolling; }

  // The events that follow are this thread's. The first has number 0.
  void SwitchTo(std::int32_t thread) {
    thread_ = thread;
    unsettled_ |= thread_ != written_thread_;
  }
  std::int32_t AddThread();
  [[nodiscard]] std::int32_t thread() const { return thread_; }
  // The index of the latest event of the thread that it is switched to.
  [[nodiscard]] std::uint64_t latest_of_thread() const {
    return thread_ == written_thread_ ? latest_ : latest_by_thread_[thread_];
  }
  // Once there are several threads, an event needs its time of entry, and perhaps flag::kInTurn.
  void MarkForThreads(Event& event) const;
  void TakeTurns() { in_turn_ = true; }
  // The call at `index` is in MPI. If another thread writes first, it gets flag::kUnfinished.
  void SetRunning(std::uint64_t index, Event* call) { running_ = {index, call}; }
  void ClearRunning(const Event* call) {
    if (running_.second == call) running_ = {};
  }

  // In a deep recording: the program's call that the library's events belong to.
  void SetProgramCall(const char* name, SiteId site) { unentered_ = {name, site}; }
  // Names that call, once, before the first of them.
  void EnterLibrary();

  [[nodiscard]] std::uint64_t stored_bytes() const { return writer_->stored_bytes(); }
  void Save(bool complete) { writer_->Save(complete); }
  void Close();

 private:
  SiteId DefineSite(Stack* stack);
  void Settle(std::int64_t now);
  void WriteSwitch();

  std::unique_ptr<RankWriter> writer_;
  Clock clock_;
  std::uint64_t latest_ = 0;
  bool unsettled_ = false;  // one of the following may need writing
  std::optional<Event> stand_in_;
  std::optional<Promise> sync_;
  std::pair<const char*, SiteId> unentered_{};

  std::int32_t thread_ = 0;
  std::int32_t written_thread_ = 0;
  std::vector<std::uint64_t> latest_by_thread_ = {0};
  std::pair<std::uint64_t, Event*> running_{};
  bool in_turn_ = false;
};

}  // namespace rmacheck::recorder
