// One call of a rank that rmacheck steers. The rank waits before each call until the call can end,
// so a rank that is held back is never inside MPI, and can take orders.
#pragma once

#include "recorder/mpi/call.h"
#include "recorder/mpi/steering/deferred_messages.h"
#include "recorder/mpi/steering/operations.h"
#include "recorder/steering/asking.h"

namespace rmacheck::recorder {

// What lasts from call to call.
struct SteeredRank {
  DeferredOperations operations;
  DeferredMessages messages;
  MPI_Win fenced{};  // by its latest MPI_Win_fence
};

extern SteeredRank& steered_rank;

// Once MPI is initialised.
void SteerMpi();

struct SteeredCall {
  SteeredRank& rank;
  Call& call;
  Invocation real;

  std::vector<std::int64_t> Ask(steering::Message message);
  std::vector<std::int64_t> Ask() { return Ask({.event = call.event}); }
  int Forward() const;
};

// These make the calls of one family, and return their results.
int MakeMessageCall(SteeredCall& steered);
int MakeCompletion(SteeredCall& steered);
int MakeCancel(SteeredCall& steered);
// Nothing unless the search wants this call to fail. `make` makes it as usual.
std::optional<int> MakeFailing(SteeredCall& steered, int (*make)(SteeredCall&));

}  // namespace rmacheck::recorder
