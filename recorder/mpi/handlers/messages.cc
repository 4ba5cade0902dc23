// Point-to-point messages and probes.
#include <string>

#include "recorder/mpi/call.h"
#include "recorder/mpi/errors.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/payloads.h"

namespace rmacheck::recorder::handlers {
namespace {

bool IsWildcard(const Event& event) {
  return event.source != kProcNull && (event.source == kAny || event.source_tag == kAny);
}

void CheckTagBound(Call& call, int tag) {
  if (tag > call.objects.largest_tag) call.Violates(Violation::kTagTooLarge, "tag", tag);
}

void SetDestination(Call& call, const Buffer& buffer, int destination, int tag) {
  CheckTagBound(call, tag);
  call.event.peer = ToRank(destination);
  call.event.tag = tag;
  // A persistent send has a new payload at each start.
  if (call.event.form != Form::kPersistent)
    AddSentPayload(call.recording.blocks, buffer, call.event);
}

void SetSource(Call& call, int source, int tag, MPI_Comm comm) {
  CheckTagBound(call, tag);
  call.event.object = call.Comm(comm).number;
  call.event.source = ToRank(source);
  call.event.source_tag = tag == MPI_ANY_TAG ? kAny : tag;
}

MPI_Status* WatchStatus(Call& call, MPI_Status* substitute) {
  if (call.IgnoresStatus()) call.event.flags |= flag::kStatusIgnored;
  return call.RequireStatus(substitute);
}

// Makes a nonblocking or persistent send or receive.
void MakeMessageRequest(Call& call, Request::Kind kind, const Buffer& buffer, bool wildcard) {
  Request* request = call.MakeRequest(/*amended_later=*/call.row.form == Form::kRequest);
  if (request == nullptr) return;
  request->kind = kind;
  request->buffer = buffer;
  request->wildcard = wildcard;
  if (request->persistent) return;
  call.Finish();
  request->promise = std::make_unique<Promise>(Promise{call.index(), call.event});
}

void Receive(Call& call, const Buffer& buffer) {
  buffer.SetAsResult(call.event);
  const bool wildcard = IsWildcard(call.event);
  if (call.row.form != Form::kPlain)
    return MakeMessageRequest(call, Request::Kind::kReceive, buffer, wildcard);
  MPI_Status substitute;
  const MPI_Status* status = WatchStatus(call, &substitute);
  if (call.Make()) {
    AddReceived(call.recording.blocks, buffer, wildcard, *status, call.event);
  } else if (status != nullptr && ErrorClassOf(call.result()) == MPI_ERR_TRUNCATE) {
    // It has taken a message all the same.
    call.event.size = buffer.bytes;
    call.event.flags |= flag::kHasSize;
    if (wildcard) AddMatch(*status, call.event);
  }
}

// MPICH 4.0 leaves the status of a nonblocking exchange unset.
void Exchange(Call& call, const Buffer& received) {
  if (call.row.form == Form::kPlain) return Receive(call, received);
  received.SetAsResult(call.event);
  if (IsWildcard(call.event)) call.WriteUnmodelled(std::string(call.row.name) + " with a wildcard");
  call.Make();
}

// A nonblocking probe is written afterwards, if at all, and the library may not return from this.
void CheckPoll(Call& call, MPI_Comm comm) {
  const Event& event = call.event;
  if (comm == MPI_COMM_NULL) call.Violates(Violation::kNullHandle, "communicator");
  if (event.source_tag < kAny) call.Violates(Violation::kNegative, "tag", event.source_tag);
  const Communicators::Entry& entry = call.Comm(comm);
  if (entry.alive && (event.source < kProcNull || event.source >= entry.state.peers))
    call.Violates(Violation::kInvalidValue, "rank of its communicator", event.source);
}

}  // namespace

void Send(Call& call, Address address, Count count, Type type, int destination, int tag,
          MPI_Comm comm) {
  call.event.object = call.Comm(comm).number;
  const Buffer buffer = call.Describe(address, count, type, destination != MPI_PROC_NULL);
  buffer.SetAsOrigin(call.event);
  SetDestination(call, buffer, destination, tag);
  if (call.row.form != Form::kPlain)
    return MakeMessageRequest(call, Request::Kind::kSend, buffer, /*wildcard=*/false);
  call.Make();
}

void Recv(Call& call, Address address, Count count, Type type, int source, int tag, MPI_Comm comm) {
  SetSource(call, source, tag, comm);
  Receive(call, call.Describe(address, count, type, source != MPI_PROC_NULL));
}

void Sendrecv(Call& call, Address address, Count count, Type type, int destination, int tag,
              Address result_address, Count result_count, Type result_type, int source,
              int source_tag, MPI_Comm comm) {
  const Buffer sent = call.Describe(address, count, type, destination != MPI_PROC_NULL);
  sent.SetAsOrigin(call.event);
  SetDestination(call, sent, destination, tag);
  SetSource(call, source, source_tag, comm);
  Exchange(call, call.Describe(result_address, result_count, result_type, source != MPI_PROC_NULL));
}

void SendrecvReplace(Call& call, Address address, Count count, Type type, int destination, int tag,
                     int source, int source_tag, MPI_Comm comm) {
  SetDestination(call, call.Describe(address, count, type, destination != MPI_PROC_NULL),
                 destination, tag);
  SetSource(call, source, source_tag, comm);
  Exchange(call, call.Describe(address, count, type, source != MPI_PROC_NULL));
}

void Mrecv(Call& call, Address address, Count count, Type type, MPI_Message* message) {
  if (message != nullptr && *message == MPI_MESSAGE_NO_PROC) {
    call.event.op = Op::kRecv;
    return Recv(call, address, count, type, MPI_PROC_NULL, 0, MPI_COMM_SELF);
  }
  Messages::Entry& entry = call.Message(message != nullptr ? *message : MPI_MESSAGE_NULL);
  call.event.object = entry.number;
  Receive(call, call.Describe(address, count, type));
  if (message != nullptr && *message == MPI_MESSAGE_NULL) entry.Free(entry.number);
}

// A nonblocking probe is written only if it found something.
void Probe(Call& call, int source, int tag, MPI_Comm comm) {
  const bool matches = call.row.op == Op::kMprobe;
  const bool polls = call.row.form == Form::kRequest;
  // A matching probe of MPI_PROC_NULL gives MPI_MESSAGE_NO_PROC, which nobody has to receive.
  if (matches && source == MPI_PROC_NULL) {
    call.Forward();
    return;
  }
  SetSource(call, source, tag, comm);
  if (polls) CheckPoll(call, comm);
  MPI_Status substitute;
  const MPI_Status* status = WatchStatus(call, &substitute);
  const bool found =
      polls && !call.has_unknown_handle() ? call.Forward() && *call.Argument<int*>(3) : call.Make();
  if (!found) return;
  if (IsWildcard(call.event)) AddMatch(*status, call.event);
  if (matches) {
    call.event.created = call.objects.NewNumber();
    call.objects.messages.Add(*call.LastArgument<MPI_Message*>(1), call.event.created);
  }
  if (polls) call.WriteAfterwards();
}

}  // namespace rmacheck::recorder::handlers
