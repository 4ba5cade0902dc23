// Sends, receives and probes under steering.
#include "recorder/mpi/steering/steered_call.h"

namespace rmacheck::recorder {
namespace {

// The positions of a call's arguments. A count follows its buffer, and a tag its peer.
struct Positions {
  int buffer;
  int peer;
  int comm;
};

Positions PositionsOf(Op op, bool receives) {
  if (op == Op::kSendrecv) return receives ? Positions{5, 8, 10} : Positions{0, 3, 10};
  if (op == Op::kSendrecvReplace) return {0, receives ? 5 : 3, 7};
  return {0, 3, 5};
}

MessageArguments ArgumentsOf(const Call& call, bool receives) {
  const Event& event = call.event;
  const Positions at = PositionsOf(event.op, receives);
  return {.address = call.Argument<void*>(at.buffer),
          .count = receives || event.op == Op::kSendrecvReplace ? event.result_count : event.count,
          .type = KeptType(call.Argument<MPI_Datatype>(at.buffer + 2)),
          .peer = call.Argument<int>(at.peer),
          .tag = call.Argument<int>(at.peer + 1),
          .comm = call.Argument<MPI_Comm>(at.comm)};
}

int Probe(SteeredCall& steered) {
  Call& call = steered.call;
  if (call.Argument<int>(0) == MPI_PROC_NULL) return steered.Forward();
  const std::vector<std::int64_t> found = steered.Ask();
  if (call.row.form == Form::kRequest) *call.Argument<int*>(3) = found.empty() ? 0 : 1;
  if (found.empty()) return MPI_SUCCESS;
  const auto source = static_cast<int>(found[0]);
  const auto tag = static_cast<int>(found[1]);
  const auto comm = call.Argument<MPI_Comm>(2);
  auto* const status = call.LastArgument<MPI_Status*>();
  if (call.row.op == Op::kProbe) return PMPI(Probe)(source, tag, comm, status);
  return PMPI(Mprobe)(source, tag, comm, call.LastArgument<MPI_Message*>(1), status);
}

int Prepare(SteeredCall& steered) {
  Call& call = steered.call;
  const int result = steered.Forward();
  Event event = call.event;
  event.form = Form::kRequest;
  steered.rank.messages.persistent[*call.LastArgument<MPI_Request*>()] = {
      event, ArgumentsOf(call, event.op == Op::kRecv)};
  return result;
}

}  // namespace

int MakeMessageCall(SteeredCall& steered) {
  Call& call = steered.call;
  const Op op = call.row.op;
  if (op == Op::kProbe || op == Op::kMprobe) return Probe(steered);
  if (op == Op::kMrecv) {
    steered.Ask({.event = {.op = op,
                           .form = call.row.form,
                           .site = call.event.site,
                           .created = call.event.created}});
    return steered.Forward();
  }
  if (call.row.form == Form::kPersistent) return Prepare(steered);
  DeferredMessages& messages = steered.rank.messages;
  MPI_Request request = MPI_REQUEST_NULL;
  if (call.row.form == Form::kRequest)
    request = *call.LastArgument<MPI_Request*>() = NewCompleteRequest();
  const bool receives = IsAnyOf(op, {Op::kRecv, Op::kSendrecv, Op::kSendrecvReplace});
  const std::int64_t id = NewDeferredId();
  if (op != Op::kRecv) messages.Send(ArgumentsOf(call, false));
  if (receives) messages.Expect(id, ArgumentsOf(call, true), request);
  steered.Ask({.event = call.event, .id = id});
  if (receives && call.row.form == Form::kPlain)
    messages.FillStatus(request, call.LastArgument<MPI_Status*>(), /*completes=*/true);
  return MPI_SUCCESS;
}

}  // namespace rmacheck::recorder
