// Messages under steering. A send goes out at once from a copy, so that it never blocks. A receive
// is given to the library only when rmacheck has chosen its message.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "recorder/mpi/steering/substitutes.h"
#include "recorder/protocol/message.h"

namespace rmacheck::recorder {

// The arguments of a send or a receive.
struct MessageArguments {
  void* address = nullptr;
  std::int64_t count = 0;
  KeptType type;
  int peer = 0;
  int tag = 0;
  MPI_Comm comm{};
};

class DeferredMessages {
 public:
  // What MPI_Start does: `event` is the nonblocking call that it amounts to.
  struct Persistent {
    Event event;
    MessageArguments message;
  };

  void Send(const MessageArguments& message);
  // Its status goes to whoever completes `request`, which is null for a blocking receive.
  void Expect(std::int64_t id, MessageArguments message, MPI_Request request);
  void Take(const steering::Arrival& arrival);
  // Unless its message has been taken.
  void Cancel(MPI_Request request);

  // If the request was a receive's, fills in what the library does not know of it.
  void FillStatus(MPI_Request request, MPI_Status* status, bool completes);
  // The program has freed it.
  void Forget(MPI_Request request);

  [[nodiscard]] bool WillUse(MPI_Comm comm) const;
  // MPI_Finalize is about to be made.
  void Close();

  std::map<MPI_Request, Persistent> persistent;

 private:
  struct Expected {
    MessageArguments message;
    std::optional<MPI_Request> request;
  };

  void DropFinishedSends();

  std::vector<std::pair<MPI_Request, Packed>> sends_;
  std::size_t sends_before_dropping_ = 0;
  std::map<std::int64_t, Expected> expected_;
  std::map<MPI_Request, MPI_Status> statuses_;
};

}  // namespace rmacheck::recorder
