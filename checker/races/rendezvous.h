// Follows a run as if no send and no collective were buffered, and notes where it would stall.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "sim/core/observer.h"

namespace rmacheck {

// The first and last of the calls that wait for each other.
struct Stall {
  sim::CallInstance first;
  sim::CallInstance last;
};

class Rendezvous {
 public:
  explicit Rendezvous(Rank ranks) : queues_(ranks) {}

  void Arrived(const sim::CallInstance& place, sim::SyncPoint meeting) {
    Push({place, meeting, false});
  }
  void Awaited(const sim::CallInstance& place, sim::SyncPoint meeting) {
    Push({place, meeting, true});
  }
  std::vector<Stall> Finish();

 private:
  struct Action {
    sim::CallInstance place;
    sim::SyncPoint meeting;
    bool awaits = false;
  };

  struct Gathering {
    std::int32_t arrived = 0;
    std::vector<Rank> waiting;
  };

  void Push(const Action& action);
  // False if the rank has to wait.
  bool Take(const Action& action);
  void Run();
  void BreakStall();

  std::vector<std::deque<Action>> queues_;  // what each rank did after the call that it is stuck in
  std::unordered_map<std::uint64_t, Gathering> incomplete_;
  std::vector<Rank> runnable_;
  std::size_t queued_ = 0;
  std::vector<Stall> stalls_;
};

}  // namespace rmacheck
