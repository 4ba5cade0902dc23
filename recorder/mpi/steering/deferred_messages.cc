#include "recorder/mpi/steering/deferred_messages.h"

#include "recorder/steering/channel.h"

namespace rmacheck::recorder {

void DeferredMessages::Send(const MessageArguments& message) {
  if (message.peer == MPI_PROC_NULL) return;
  if (sends_.size() >= sends_before_dropping_) DropFinishedSends();
  auto& [request, copy] = sends_.emplace_back(
      MPI_REQUEST_NULL, Packed(message.address, message.count, message.type.get()));
  Require(PMPI(Isend)(copy.bytes.get(), copy.size, MPI_PACKED, message.peer, message.tag,
                      message.comm, &request),
          "a send");
}

void DeferredMessages::DropFinishedSends() {
  for (auto& [request, copy] : sends_) {
    int done = 0;
    PMPI(Test)(&request, &done, MPI_STATUS_IGNORE);
  }
  std::erase_if(sends_, [](const auto& send) { return send.first == MPI_REQUEST_NULL; });
  sends_before_dropping_ = 2 * sends_.size() + 1;
}

void DeferredMessages::Expect(std::int64_t id, MessageArguments message, MPI_Request request) {
  const bool from_nobody = message.peer == MPI_PROC_NULL;
  expected_[id] = {std::move(message), request};
  if (from_nobody) Take({id, MPI_PROC_NULL, 0});
}

void DeferredMessages::Take(const steering::Arrival& arrival) {
  auto node = expected_.extract(arrival.id);
  if (node.empty()) return;
  const auto& [message, request] = node.mapped();
  MPI_Status status{};
  Require(PMPI(Recv)(message.address, SmallCount(message.count), message.type.get(),
                     static_cast<int>(arrival.source), static_cast<int>(arrival.tag), message.comm,
                     &status),
          "a receive");
  if (request) statuses_[*request] = status;
}

void DeferredMessages::Cancel(MPI_Request request) {
  if (std::erase_if(expected_, [&](const auto& each) { return each.second.request == request; }))
    PMPI(Status_set_cancelled)(&(statuses_[request] = {}), 1);
}

void DeferredMessages::FillStatus(MPI_Request request, MPI_Status* status, bool completes) {
  const auto found = statuses_.find(request);
  if (found == statuses_.end()) return;
  if (status != MPI_STATUS_IGNORE) {
    found->second.MPI_ERROR = status->MPI_ERROR;
    *status = found->second;
  }
  if (completes) statuses_.erase(found);
}

void DeferredMessages::Forget(MPI_Request request) {
  statuses_.erase(request);
  persistent.erase(request);
  for (auto& [id, expected] : expected_) {
    if (expected.request == request) expected.request.reset();
  }
}

bool DeferredMessages::WillUse(MPI_Comm comm) const {
  const auto uses = [&](const auto& each) { return each.second.message.comm == comm; };
  return std::ranges::any_of(expected_, uses) || std::ranges::any_of(persistent, uses);
}

void DeferredMessages::Close() {
  DropFinishedSends();
  // Their copies stay, since the library may still read them.
  for (auto& [request, copy] : sends_) PMPI(Request_free)(&request);
  expected_.clear();
  persistent.clear();
}

}  // namespace rmacheck::recorder
