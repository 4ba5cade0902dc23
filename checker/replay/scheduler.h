// Drives the machine through a trace in the order that its times and values give.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <queue>
#include <span>
#include <vector>

#include "checker/replay/host_clocks.h"
#include "checker/replay/replayer.h"
#include "checker/replay/series.h"
#include "sim/core/deadlock.h"
#include "traces/trace.h"

namespace rmacheck::replay {

// Follows a run call by call.
class Listener {
 public:
  virtual ~Listener() = default;

  // False ends the run before this call.
  virtual bool Entering(const Event& /*event*/) { return true; }
  virtual void Entered(const Event& /*event*/) {}
  virtual void Left(const Event& /*event*/) {}
  // Returns how many of the calls, from the first, it takes as they are. Neither it nor the
  // observer hears any more of those.
  virtual std::size_t Repeating(const Series& /*series*/) { return 0; }
};

class Scheduler {
 public:
  Scheduler(const Trace& trace, Replayer& machine, Observer& observer, Listener& listener);

  // Runs until no rank can move, and then reports the ranks that are stuck or unfinished.
  // False if the listener ended it first.
  bool Run();

  // Valid during a call of the listener, and after the run.
  [[nodiscard]] std::vector<RankStatus> Statuses() const;

 private:
  enum class Stage : std::uint8_t {
    kFresh,     // `events.front()` is not entered yet
    kEntered,   // it is, and waits for its time
    kReturned,  // an unlock that waits for the time of its return
    kOver,
  };

  struct Track {
    std::unique_ptr<EventReader> reader;
    std::span<const Event> events;
    Stage stage = Stage::kFresh;
    std::int64_t time = 0;
    std::int64_t postponements = 0;
    int lead = 0;  // calls left since it last waited for its time
    // With several hosts: whom its call last waited for, and whose calls did for it.
    Rank blocker = kAny;
    std::vector<Rank> blocked;
    bool parked = false;
    bool unrecorded = false;  // it went on, but the trace does not say how
    bool following = false;   // it is parked behind another thread of its rank
    bool impatient = false;   // it takes its next step all the same
    std::vector<Rank> waiters;
    std::span<const Rank> siblings;  // the recorded threads of its rank, with itself
  };

  using Turn = std::pair<std::int64_t, Rank>;

  void Advance(Rank rank);
  bool Enter(Rank rank);
  bool Leave(Rank rank);
  void TakeRepeats(Rank rank, const Event& model);
  bool WaitUntil(Rank rank, std::int64_t time);
  void CompareClocks(const Event& entered);
  bool Follow(Rank rank);
  bool WakeFollower();
  bool Postpone(Rank rank, const Event& event);
  bool YieldToTarget(Rank rank, const Event& event);
  void Park(Rank rank, Rank blocker);
  void Wake(std::vector<Rank>& waiters);
  bool WakeYielders();
  void ReportDeath();
  void NameUnflushed();
  void Conclude();

  const TraceInfo& info_;
  Replayer& machine_;
  Observer& observer_;
  Listener& listener_;
  HostClocks clocks_;
  std::vector<Track> threads_;
  std::deque<std::vector<Rank>> families_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready_;
  std::vector<Rank> waiting_for_any_;
  std::vector<Rank> yielding_;
  Series series_;
  std::int64_t calls_before_series_ = 0;  // by State::calls
  std::int64_t parked_ = 0;
  std::int64_t most_postponements_;
  int longest_lead_ = 0;
  bool expects_finalize_ = false;
  bool stopped_ = false;
  bool blind_ = false;  // a rank went on unrecorded, and may have written anything
};

// Whether a TraceInfo::failure tells of a timeout or an interrupt.
bool WasStopped(std::string_view failure);

}  // namespace rmacheck::replay
