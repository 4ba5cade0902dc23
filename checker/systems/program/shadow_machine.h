// The simulator, kept in step with a real run. It tells which of the ranks' calls can end.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "recorder/protocol/message.h"
#include "sim/core/executor.h"

namespace rmacheck::steering {

// The call breaks MPI's rules, so that nothing tells what the library would do with it.
struct Misuse {
  Event call;
};

// Bytes of one rank, at its own addresses.
struct MemoryRange {
  Rank rank = 0;
  ByteRange bytes;
};

class ShadowMachine {
 public:
  ShadowMachine(Rank ranks, sim::Observer& observer);

  [[nodiscard]] const sim::Executor& machine() const { return machine_; }
  [[nodiscard]] sim::Executor& machine() { return machine_; }
  [[nodiscard]] const sim::State& state() const { return machine_.state(); }
  // Null if there is none.
  [[nodiscard]] const sim::Object* Find(Rank rank, Handle handle) const;

  void Create(const Event& created);
  // These two throw Misuse. The second is for a call whose outcome has been chosen.
  void Enter(const Message& call);
  void Enter(const Event& call, const Event& stand_in);
  // Takes each rank to the last of its stand-ins, if it can. False if none moved.
  bool Advance();
  // The stand-in that the rank is in.
  [[nodiscard]] const Event& Current(Rank rank) const { return ranks_[rank].stand_ins.front(); }
  [[nodiscard]] bool CanLeave(Rank rank, bool unbuffered) const;
  void Leave(Rank rank);

  // What a one-sided call touches.
  [[nodiscard]] MemoryRange TargetOf(const Message& call) const;
  // Whether the call's displacement is an address, which differs from run to run.
  [[nodiscard]] bool NamesAddress(const Event& call) const;
  // The memory of one window, or of all, that `rank` can load from.
  [[nodiscard]] std::vector<MemoryRange> InReachOf(Rank rank, sim::ContextId window) const;
  [[nodiscard]] std::vector<MemoryRange> InReachOf(Rank rank) const;

 private:
  struct Script {
    Event call;
    std::deque<Event> stand_ins;
  };

  // One member's memory in a window.
  struct Part {
    Rank rank = 0;
    std::int64_t base = 0;
    std::int64_t unit = 1;
    bool dynamic = false;
    std::map<std::int64_t, std::int64_t> regions;  // ends, by their beginnings
  };

  void EnterNext(Rank rank);
  void Pass(const Event& stand_in);
  void RequireMatch(const Event& call, Handle comm);
  void FollowAttachment(const Event& call);

  sim::Executor machine_;
  sim::Observer& observer_;
  std::vector<Script> ranks_;
  std::map<sim::ContextId, std::map<sim::Member, Part>> windows_;
  // The kinds of the collectives that some member has yet to call, and how many have.
  std::map<std::pair<sim::ContextId, std::int64_t>, std::pair<std::uint64_t, sim::Member>> kinds_;
};

}  // namespace rmacheck::steering
