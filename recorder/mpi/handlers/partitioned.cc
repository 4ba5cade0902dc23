// Partitioned messages.
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

void SetRequest(Call& call, MPI_Request request) {
  const Requests::Entry* entry = call.objects.requests.Find(request);
  if (entry == nullptr) return call.NoteUnknownHandle(request, MPI_REQUEST_NULL, "request");
  call.event.object = entry->number;
}

}  // namespace

void PartitionedInit(Call& call, Address address, int partitions, Count count, Type type, int peer,
                     int tag, MPI_Comm comm) {
  Event& event = call.event;
  event.object = call.Comm(comm).number;
  event.partitions = partitions;
  const Buffer buffer =
      call.Describe(address, std::max(partitions, 0) * count, type, peer != MPI_PROC_NULL);
  if (event.op == Op::kPsend) {
    buffer.SetAsOrigin(event);
    event.peer = ToRank(peer);
    event.tag = tag;
  } else {
    buffer.SetAsResult(event);
    event.source = ToRank(peer);
    event.source_tag = tag == MPI_ANY_TAG ? kAny : tag;
  }
  call.Make();
}

void Pready(Call& call, int partition, MPI_Request request) {
  PreadyRange(call, partition, partition, request);
}

void PreadyRange(Call& call, int first, int last, MPI_Request request) {
  SetRequest(call, request);
  call.event.offset = first;
  call.event.partitions = std::int64_t{last} - first + 1;
  call.Make();
}

// All but the last are written as over, and the last as the call itself.
void PreadyList(Call& call, int count, const int* partitions, MPI_Request request) {
  if (count <= 0 || partitions == nullptr) {
    call.Forward();
    return;
  }
  SetRequest(call, request);
  for (int i = 0; i + 1 < count && !call.has_unknown_handle(); ++i)
    call.Write(
        {.op = Op::kPready, .object = call.event.object, .offset = partitions[i], .partitions = 1});
  Pready(call, partitions[count - 1], request);
}

// It is written only if the partition has arrived.
void Parrived(Call& call, MPI_Request request, int partition, int* arrived) {
  SetRequest(call, request);
  call.event.offset = partition;
  const bool has_news = !call.Forward() || *arrived != 0;
  if (has_news && request != MPI_REQUEST_NULL) call.WriteAfterwards();
}

}  // namespace rmacheck::recorder::handlers
