// Partitioned messages.
#include <algorithm>
#include <map>

#include "mpilib/mpi/communicators.h"
#include "mpilib/mpi/datatypes.h"

namespace rmacheck::mpilib {

struct Channel {
  // By activation, and then by the sender's partition.
  std::map<Count, std::map<Count, Bytes>> sent;
  Count sent_partitions = 0;
  Count starts[2] = {};  // the sender's, and the receiver's
};

namespace {

// Requests are matched in the order that they are created.
Ptr<Channel> Match(const Comm& comm, int peer, int tag, bool receives) {
  const Rank self = comm.group()->ranks[comm.rank];
  const Rank other = comm.peers()->ranks[peer];
  std::array<std::int64_t, 5> key = {comm.context->number, receives ? other : self,
                                     receives ? self : other, tag, !receives};
  auto& unmatched = world->unmatched_channels;
  if (const auto partner = unmatched.lower_bound(key);
      partner != unmatched.end() && partner->first == key)
    return std::move(unmatched.extract(partner).mapped());
  key.back() = receives;
  return unmatched.emplace(key, std::make_shared<Channel>())->second;
}

Operation StartSend(const Ptr<Channel>& channel, const Buffer& first) {
  const auto left = std::make_shared<Count>(channel->sent_partitions);
  return {.ready = [left] { return *left == 0; },
          .partition =
              [=, activation = ++channel->starts[0]](int partition) {
                Require(partition >= 0 && partition<channel->sent_partitions&& * left> 0);
                Require(channel->sent[activation]
                            .emplace(partition, first.Skipping(partition).Read())
                            .second);
                return --*left == 0;
              }};
}

// The bytes of a partition come only when the program learns that they have.
Operation StartReceive(const Ptr<Channel>& channel, const Buffer& first, int partitions, int source,
                       int tag) {
  const Count activation = ++channel->starts[1];
  const auto delivered = std::make_shared<std::vector<bool>>(partitions);
  const auto deliver = [=](int partition) {
    Require(partition >= 0 && partition < partitions);
    if ((*delivered)[partition]) return true;
    const std::map<Count, Bytes>& sent = channel->sent[activation];
    const Count all = channel->sent_partitions;
    const Count begin = partition * all / partitions;
    const Count end = ((partition + 1) * all + partitions - 1) / partitions;
    if (all == 0 || std::distance(sent.lower_bound(begin), sent.lower_bound(end)) < end - begin)
      return false;
    Bytes bytes;
    for (Count each = begin; each < end; ++each) bytes += sent.at(each);
    Require(std::ssize(sent.at(begin)) * all == first.size() * partitions, MPI_ERR_TRUNCATE);
    first.Skipping(partition).Write(std::string_view(bytes).substr(
        partition * first.size() - begin * sent.at(begin).size(), first.size()));
    (*delivered)[partition] = true;
    return true;
  };
  return {.ready =
              [=] {
                return channel->sent_partitions > 0 &&
                       std::ssize(channel->sent[activation]) == channel->sent_partitions;
              },
          .finish =
              [=](MPI_Status& status) {
                for (int partition = 0; partition < partitions; ++partition) deliver(partition);
                channel->sent.erase(activation);
                SetStatus(status, source, tag, first.size() * partitions);
              },
          .partition = deliver};
}

[[maybe_unused]] Starter Create(Call& call, const void* address, int partitions, Count count,
                                MPI_Datatype type, int peer, int tag, const Ptr<Comm>& comm) {
  Require(partitions > 0);
  Require(tag >= 0 && tag <= kLargestTag, MPI_ERR_TAG);
  if (peer == MPI_PROC_NULL) return [] { return Operation{.partition = [](int) { return true; }}; };
  Require(peer >= 0 && peer < comm->peers()->size(), MPI_ERR_RANK);
  const Buffer first(call, {address, count, type});
  const bool receives = call.function.op == Op::kPrecv;
  const Ptr<Channel> channel = Match(*comm, peer, tag, receives);
  if (receives) return [=] { return StartReceive(channel, first, partitions, peer, tag); };
  channel->sent_partitions = partitions;
  return [=] { return StartSend(channel, first); };
}

const Functions kFunctions{FORM(MPI_Psend_init, Create, kPsend, kPersistent),
                           FORM(MPI_Precv_init, Create, kPrecv, kPersistent)};

}  // namespace

}  // namespace rmacheck::mpilib
