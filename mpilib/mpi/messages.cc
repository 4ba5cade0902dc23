// Sends, receives and probes.

#include "mpilib/mpi/communicators.h"
#include "mpilib/mpi/datatypes.h"

namespace rmacheck::mpilib {

struct Packet {
  Bytes bytes;
  int source = 0;
  int tag = 0;
  bool matched = false;
};

struct Inbox {
  // The bytes come only now, so a program that looks before its wait sees the old ones.
  void Deliver(MPI_Status& status) const {
    SetStatus(status, packet->source, packet->tag,
              std::min(std::ssize(packet->bytes), buffer.size()));
    buffer.Write(packet->bytes);
  }
  void DeliverUnasked() const {
    buffer.Write(std::string_view(packet->bytes).substr(0, buffer.size()));
  }

  Buffer buffer;
  Ptr<Packet> packet;
  Ptr<Context> context;  // the Rules need it until the match
  bool abandoned = false;
};

namespace {

struct Message {
  using Raw = MPI_Message;
  static constexpr int kError = MPI_ERR_REQUEST;
  static Raw Null() { return MPI_MESSAGE_NULL; }

  Ptr<Packet> packet;
};

struct Address {
  Ptr<Comm> comm;
  int peer = 0;
  int tag = 0;

  [[nodiscard]] Rank self() const { return comm->group()->ranks[comm->rank]; }
  [[nodiscard]] std::int64_t source() const { return peer == MPI_ANY_SOURCE ? kAny : peer; }
  [[nodiscard]] std::int64_t source_tag() const { return tag == MPI_ANY_TAG ? kAny : tag; }
};

Address Checked(Address address, bool receives) {
  Require((address.peer >= 0 && address.peer < address.comm->peers()->size()) ||
              address.peer == MPI_PROC_NULL || (receives && address.peer == MPI_ANY_SOURCE),
          MPI_ERR_RANK);
  Require(
      (address.tag >= 0 && address.tag <= kLargestTag) || (receives && address.tag == MPI_ANY_TAG),
      MPI_ERR_TAG);
  return address;
}

void MakeMatches(Rank receiver) {
  for (const auto [send, receive] : world->rules.TakeMatches(receiver)) {
    const Ptr<Inbox> inbox = std::move(world->unmatched_receives.extract(receive).mapped());
    inbox->packet = std::move(world->unmatched_sends.extract(send).mapped());
    inbox->packet->matched = true;
    world->rules.EndReceive(receiver, receive, /*matched=*/true);
    if (inbox->abandoned) inbox->DeliverUnasked();
  }
}

Operation PostSend(const Buffer& buffer, const Address& to, Op mode) {
  if (to.peer == MPI_PROC_NULL) return {};
  const auto packet = std::make_shared<Packet>(Packet{buffer.Read(), to.comm->rank, to.tag});
  world->unmatched_sends[world->rules.Send(to.self(), to.comm->context->number, to.peer, to.tag)] =
      packet;
  MakeMatches(to.comm->peers()->ranks[to.peer]);
  if (mode == Op::kBsend || packet->matched) return {};
  const auto patience = std::make_shared<std::int64_t>(
      mode == Op::kSsend ? INT64_MAX : job->scheduler.ChoosePatience());
  // A cancel fails, as it may, but the wait after it must not block.
  return {.ready = [=] { return packet->matched || job->scheduler.IsOver(*patience); },
          .cancel =
              [=] {
                *patience = 0;
                return false;
              }};
}

void SetNullStatus(MPI_Status& status) { SetStatus(status, MPI_PROC_NULL, MPI_ANY_TAG, 0); }

std::pair<Rules::Serial, Ptr<Inbox>> Post(const Buffer& buffer, const Address& from) {
  const auto inbox =
      std::make_shared<Inbox>(Inbox{.buffer = buffer, .context = from.comm->context});
  const Rules::Serial serial = world->rules.Receive(from.self(), from.comm->context->number,
                                                    from.source(), from.source_tag());
  world->unmatched_receives[serial] = inbox;
  MakeMatches(from.self());
  return {serial, inbox};
}

Operation PostReceive(const Buffer& buffer, const Address& from) {
  if (from.peer == MPI_PROC_NULL) return {.finish = SetNullStatus};
  const auto posted = Post(buffer, from);
  const Ptr<Inbox>& inbox = posted.second;
  return {.ready = [inbox] { return inbox->packet != nullptr; },
          .finish = [inbox](MPI_Status& status) { inbox->Deliver(status); },
          .cancel =
              [serial = posted.first, self = from.self()] {
                const auto open = world->unmatched_receives.extract(serial);
                if (open.empty()) return false;
                world->rules.EndReceive(self, serial, /*matched=*/false);
                MakeMatches(self);
                return true;
              },
          .abandon =
              [inbox] {
                inbox->abandoned = true;
                if (inbox->packet != nullptr) inbox->DeliverUnasked();
              }};
}

Starter Send(Call& call, BufferArguments data, int peer, int tag, const Ptr<Comm>& comm) {
  const Buffer buffer(call, data);
  const Op mode = call.function.op;
  Require(mode != Op::kBsend || call.function.form == Form::kPersistent || peer == MPI_PROC_NULL ||
              buffer.size() <= call.self.attached_buffer.second,
          MPI_ERR_BUFFER);
  return [=, to = Checked({comm, peer, tag}, false)] { return PostSend(buffer, to, mode); };
}

Starter Receive(Call& call, BufferArguments room, int peer, int tag, const Ptr<Comm>& comm) {
  return [buffer = Buffer(call, room), from = Checked({comm, peer, tag}, true)] {
    return PostReceive(buffer, from);
  };
}

Starter SendAndReceive(Call& call, BufferArguments data, int destination, int tag,
                       BufferArguments room, int source, int source_tag, const Ptr<Comm>& comm) {
  return [send = Send(call, data, destination, tag, comm),
          receive = Receive(call, room, source, source_tag, comm)] {
    const Ranks::Condition sent = send().ready;
    Operation both = receive();
    both.ready = [sent, received = both.ready] {
      return (!sent || sent()) && (!received || received());
    };
    return both;
  };
}

Starter Replace(Call& call, BufferArguments data, int destination, int tag, int source,
                int source_tag, const Ptr<Comm>& comm) {
  return SendAndReceive(call, data, destination, tag, data, source, source_tag, comm);
}

void Probe(Call& call, int source, int tag, const Ptr<Comm>& comm) {
  const Address from = Checked({comm, source, tag}, true);
  const bool tests = call.function.form == Form::kRequest;
  const bool takes = call.function.op == Op::kMprobe;
  std::optional<Rules::Serial> found;
  const Ranks::Condition ready = [&] {
    if (source != MPI_PROC_NULL)
      found =
          world->rules.Probe(from.self(), comm->context->number, from.source(), from.source_tag());
    return source == MPI_PROC_NULL || found;
  };
  MayYield();
  if (!tests) job->Await(ready);
  if (tests) Output(call.Last<int*>(takes ? 2 : 1)).Set(ready() ? 1 : 0);
  if (source == MPI_PROC_NULL) {
    if (takes)
      binding::Convert<MPI_Message&>::From(call, call.Last<void*>(1)) = MPI_MESSAGE_NO_PROC;
    return Finish({.finish = SetNullStatus}, call.Last<MPI_Status*>());
  }
  if (!found) return job->Yield();
  const Ptr<Packet> packet = world->unmatched_sends.at(*found);
  if (takes) {
    Slot<Message>(call, call.Last<MPI_Message*>(1)).Set(std::make_shared<Message>(Message{packet}));
    Post({}, {comm, packet->source, packet->tag});
  }
  Finish({.finish =
              [&](MPI_Status& status) {
                SetStatus(status, packet->source, packet->tag, std::ssize(packet->bytes));
              }},
         call.Last<MPI_Status*>());
}

Starter ReceiveProbed(Call& call, BufferArguments room, MPI_Message& raw) {
  if (raw == MPI_MESSAGE_NO_PROC) {
    raw = MPI_MESSAGE_NULL;
    return [] { return Operation{.finish = SetNullStatus}; };
  }
  const Inbox inbox{Buffer(call, room), call.Find<Message>(raw)->packet};
  Slot<Message>(call, &raw).Free();
  return [inbox] {
    return Operation{.finish = [inbox](MPI_Status& status) { inbox.Deliver(status); },
                     .abandon = [inbox] { inbox.DeliverUnasked(); }};
  };
}

void AttachBuffer(Call& call, void* buffer, Count size) {
  Require(size >= 0 && call.self.attached_buffer.first == nullptr, MPI_ERR_BUFFER);
  call.self.attached_buffer = {buffer, size};
}

void DetachBuffer(Call& call, void*& buffer, Output size) {
  size.Set(call.self.attached_buffer.second);
  buffer = std::exchange(call.self.attached_buffer, {}).first;
}

#define MESSAGE(name, request_name, server, op) \
  TRANSFER(name, request_name, server, op), FORM_C(name##_init, server, op, kPersistent)

const Functions kFunctions{
    MESSAGE(MPI_Send, MPI_Isend, Send, kSend),
    MESSAGE(MPI_Ssend, MPI_Issend, Send, kSsend),
    MESSAGE(MPI_Bsend, MPI_Ibsend, Send, kBsend),
    MESSAGE(MPI_Rsend, MPI_Irsend, Send, kRsend),
    MESSAGE(MPI_Recv, MPI_Irecv, Receive, kRecv),
    TRANSFER(MPI_Sendrecv, MPI_Isendrecv, SendAndReceive, kSendrecv),
    TRANSFER(MPI_Sendrecv_replace, MPI_Isendrecv_replace, Replace, kSendrecvReplace),
    TRANSFER(MPI_Mrecv, MPI_Imrecv, ReceiveProbed, kMrecv),
    FORM(MPI_Probe, Probe, kProbe, kPlain),
    FORM(MPI_Iprobe, Probe, kProbe, kRequest),
    FORM(MPI_Mprobe, Probe, kMprobe, kPlain),
    FORM(MPI_Improbe, Probe, kMprobe, kRequest),
    SERVE_C(MPI_Buffer_attach, AttachBuffer),
    SERVE_C(MPI_Buffer_detach, DetachBuffer)};

}  // namespace

}  // namespace rmacheck::mpilib
