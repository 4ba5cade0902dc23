// The library's questions to sim::Machine: which receive takes a message, who gets a lock, whether
// an epoch admits an operation, and what a call has to wait for. The machine is given each call
// without its buffers, and only once the call can end, so it never has a rank inside one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "traces/event.h"

namespace rmacheck::mpilib {

class Rules {
 public:
  // Names a send or a receive.
  using Serial = std::int64_t;
  // Chooses one of that many alternatives.
  using Picker = std::function<std::size_t(std::size_t)>;

  struct Match {
    Serial send = 0;
    Serial receive = 0;
  };

  Rules(Rank ranks, Picker pick);
  ~Rules();

  // These are made for all members at once. `second` is empty unless it is an intercommunicator.
  Handle AddCommunicator(std::span<const Rank> first, std::span<const Rank> second);
  Handle AddWindow(Handle comm, std::span<const Rank> members, bool shared);
  void MakeTogether(Op op, Handle object, std::span<const Rank> members);

  Serial Send(Rank rank, Handle comm, std::int64_t peer, std::int64_t tag);
  Serial Receive(Rank rank, Handle comm, std::int64_t source, std::int64_t tag);
  // The matches that have come about, and those that the receiver's wildcards can make now.
  std::vector<Match> TakeMatches(Rank receiver);
  // It cancels a receive that has no match.
  void EndReceive(Rank rank, Serial receive, bool matched);
  std::optional<Serial> Probe(Rank rank, Handle comm, std::int64_t source, std::int64_t tag);

  // For a call of Family::kEpoch. An `eager` one does now what MPI lets it put off: a lock is
  // granted, and MPI_Win_start has seen its posts.
  [[nodiscard]] bool CanMake(const Event& call, bool eager) const;
  // False if the call is not valid in the epochs that are open.
  bool Make(const Event& call, bool eager);

  enum class Admission : std::uint8_t { kRefused, kWaiting, kAdmitted };
  Admission Issue(Rank rank, Handle window, int target, bool fetches);
  // Takes the lock that the rank's operations at the target are waiting for, if it is free.
  bool TryToAdmit(Rank rank, Handle window, int target);

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
  Picker pick_;
  Handle next_handle_ = kFirstUserHandle;
};

}  // namespace rmacheck::mpilib
