// Partitioned messages (rule 47; MPI 4.1, "Partitioned Point-to-Point Communication").
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/calls/handles.h"
#include "sim/core/operation.h"
#include "sim/order/clock.h"

namespace rmacheck::sim {

struct State;

// A partitioned send and the receive that it is matched with, for all their activations.
struct Channel {
  struct End {
    Rank rank = 0;
    std::optional<CallInstance> created;
    std::shared_ptr<const Datatype> type;
    std::int64_t address = 0;
    std::int64_t count = 0;
    std::int64_t partitions = 0;
    std::int64_t starts = 0;
    std::map<std::int64_t, CompletionGroup> arriving;  // by partition, at the receiver
  };
  struct Activation {
    std::map<std::int64_t, Clock> ready;  // by the sender's partition
    int unfinished_ends = 2;
  };

  std::array<End, 2> ends;  // the sender's, and then the receiver's
  std::map<std::int64_t, Activation> activations;
};

struct Channels {
  std::map<std::uint64_t, Channel> live;
  std::map<std::uint64_t, std::int64_t> created;  // how many, by envelope and end
};

// The current call creates a request. Returns its end, or zero for MPI_PROC_NULL.
std::uint64_t OpenChannel(Step& step, Membership membership);
void StartPartitioned(Step& step, std::uint64_t end, Operation& operation);
void WaitForPartitions(const State& state, std::uint64_t end, Wait& wait);
void FinishPartitioned(Step& step, std::uint64_t end);

// MPI_Pready, and an MPI_Parrived that has said yes.
void EnterPartitionCall(Step& step);
void WaitForArrival(const State& state, const Event& event, Wait& wait);
void LeaveArrival(Step& step);

}  // namespace rmacheck::sim
