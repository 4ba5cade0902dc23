#include "recorder/mpi/steering/steered_call.h"

#include "recorder/mpi/handles/unique_request.h"
#include "recorder/steering/asking.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

// Testing an incomplete request runs the progress engine. A probe need not: MPICH answers one on a
// communicator of one rank without it.
void MakeProgress() {
  MPI_Request request = PendingRequestWith({});
  int complete = 0;
  PMPI(Test)(&request, &complete, MPI_STATUS_IGNORE);
  PMPI(Grequest_complete)(request);
  PMPI(Wait)(&request, MPI_STATUS_IGNORE);
}

void CarryOut(const steering::Message& order) {
  for (const steering::Arrival& arrival : order.arrivals) steered_rank.messages.Take(arrival);
  if (order.kind == Kind::kIssue || order.kind == Kind::kLand)
    steered_rank.operations.Make(order.id, order.kind == Kind::kLand);
  if (order.kind == Kind::kFence) Require(PMPI(Win_fence)(0, steered_rank.fenced), "MPI_Win_fence");
}

}  // namespace

SteeredRank& steered_rank = *new SteeredRank;

void SteerMpi() { AddSteeredLibrary({CarryOut, MakeProgress}); }

std::vector<std::int64_t> SteeredCall::Ask(steering::Message message) {
  if (call.row.op == Op::kWinFence) rank.fenced = call.LastArgument<MPI_Win>();
  return recorder::Ask(std::move(message), real.origin);
}

int SteeredCall::Forward() const {
  const int result = real.Forward();
  // A missing file is an answer, and leaves the steering's picture of the run true.
  if (!IsFileCall(call.row.op)) Require(result, call.row.name);
  return result;
}

}  // namespace rmacheck::recorder
