// Which bytes collectives and file accesses move, for a client that holds the bytes. One that
// steers a real program leaves that to its library.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "sim/messages/collectives.h"

namespace rmacheck::sim {

// `Data` is a run of bytes in the client's own form; a model's bytes also say what they stand for.
template <typename Store, typename Data = typename Store::Data>
concept ByteStore = requires(Store& store, const Data& data, std::span<const Data> parts,
                             std::int64_t number) {
  { store.SizeOf(data) } -> std::same_as<std::int64_t>;
  { store.Slice(data, number, number) } -> std::same_as<Data>;
  { store.Concatenate(parts) } -> std::same_as<Data>;
  { store.Reduce(data, data) } -> std::same_as<Data>;
};

// Whether a member of an intracommunicator has a send buffer, and a receive buffer, in the call.
constexpr bool Gives(Op op, Member member, Member root) {
  return !SendsFromRoot(op) || member == root;
}
constexpr bool Takes(Op op, Member member, Member root) {
  if (op == Op::kBcast) return member != root;
  return SendsToRoot(op) ? member == root : op != Op::kExscan || member > 0;
}

// What such a member takes, if each has given its part of `given` (MPI 4.1, Collective
// Communication).
template <ByteStore Store, typename Data = typename Store::Data>
Data ResultOf(Store& store, Op op, const std::vector<Data>& given, Member member, Member root) {
  const auto members = static_cast<Member>(given.size());
  MemberRange sources =
      SourcesOf({.member = member, .flow = FlowToReceiver(op), .root = root}, {0, members});
  if (op == Op::kScan) ++sources.end;
  std::vector<Data> parts(given.begin() + sources.begin, given.begin() + sources.end);
  for (Data& part : parts) {
    const std::int64_t block = store.SizeOf(part) / members;
    if (Scatters(op)) part = store.Slice(part, member * block, block);
    if (Reduces(op) && &part != parts.data()) parts[0] = store.Reduce(parts[0], part);
  }
  return Reduces(op) ? parts[0] : store.Concatenate(parts);
}

// The runs of a file that an access moves. A read stops at the file's end (MPI 4.1, "Data Access
// Routines").
inline std::vector<ByteRange> RunsWithin(const ByteSet& bytes, std::int64_t file_size) {
  std::vector<ByteRange> runs;
  bytes.ForEachRun([&](ByteRange run) {
    if (run.begin < file_size) runs.push_back({run.begin, std::min(run.end, file_size)});
  });
  return runs;
}

}  // namespace rmacheck::sim
