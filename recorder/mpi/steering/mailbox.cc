#include "recorder/mpi/steering/mailbox.h"

#include "recorder/mpi/steering/line.h"

namespace rmacheck::recorder {

void Mailbox::Send(const Letter& letter) {
  if (letter.peer == MPI_PROC_NULL) return;
  if (sends_.size() >= sends_before_dropping_) DropFinishedSends();
  auto& [request, copy] = sends_.emplace_back(
      MPI_REQUEST_NULL, Packed(letter.address, letter.count, letter.type.get()));
  Require(PMPI(Isend)(copy.bytes.get(), copy.size, MPI_PACKED, letter.peer, letter.tag, letter.comm,
                      &request),
          "a send");
}

void Mailbox::DropFinishedSends() {
  for (auto& [request, copy] : sends_) {
    int done = 0;
    PMPI(Test)(&request, &done, MPI_STATUS_IGNORE);
  }
  std::erase_if(sends_, [](const auto& send) { return send.first == MPI_REQUEST_NULL; });
  sends_before_dropping_ = 2 * sends_.size() + 1;
}

void Mailbox::Expect(std::int64_t id, Letter letter, MPI_Request request) {
  const bool from_nobody = letter.peer == MPI_PROC_NULL;
  expected_[id] = {std::move(letter), request};
  if (from_nobody) Take({id, MPI_PROC_NULL, 0});
}

void Mailbox::Take(const steering::Arrival& arrival) {
  auto node = expected_.extract(arrival.id);
  if (node.empty()) return;
  const auto& [letter, request] = node.mapped();
  MPI_Status status{};
  Require(PMPI(Recv)(letter.address, SmallCount(letter.count), letter.type.get(),
                     static_cast<int>(arrival.source), static_cast<int>(arrival.tag), letter.comm,
                     &status),
          "a receive");
  if (request) statuses_[*request] = status;
}

void Mailbox::Cancel(MPI_Request request) {
  if (std::erase_if(expected_, [&](const auto& each) { return each.second.request == request; }))
    PMPI(Status_set_cancelled)(&(statuses_[request] = {}), 1);
}

void Mailbox::FillStatus(MPI_Request request, MPI_Status* status, bool completes) {
  const auto found = statuses_.find(request);
  if (found == statuses_.end()) return;
  if (status != MPI_STATUS_IGNORE) {
    found->second.MPI_ERROR = status->MPI_ERROR;
    *status = found->second;
  }
  if (completes) statuses_.erase(found);
}

void Mailbox::Forget(MPI_Request request) {
  statuses_.erase(request);
  persistent.erase(request);
  for (auto& [id, expected] : expected_) {
    if (expected.request == request) expected.request.reset();
  }
}

bool Mailbox::WillUse(MPI_Comm comm) const {
  const auto uses = [&](const auto& each) { return each.second.letter.comm == comm; };
  return std::ranges::any_of(expected_, uses) || std::ranges::any_of(persistent, uses);
}

void Mailbox::Close() {
  DropFinishedSends();
  // Their copies stay, since the library may still read them.
  for (auto& [request, copy] : sends_) PMPI(Request_free)(&request);
  expected_.clear();
  persistent.clear();
}

}  // namespace rmacheck::recorder
