// Groups and communicators, and how the members of one meet in a collective call.
#pragma once

#include <any>

#include "mpilib/core/meetings.h"
#include "mpilib/mpi/infos.h"

namespace rmacheck::mpilib {

struct Group {
  using Raw = MPI_Group;
  static constexpr int kError = MPI_ERR_GROUP;
  static Raw Null() { return MPI_GROUP_NULL; }

  explicit Group(std::vector<Rank> members) : ranks(std::move(members)) {}

  [[nodiscard]] int size() const { return static_cast<int>(ranks.size()); }
  // MPI_UNDEFINED if it is no member.
  [[nodiscard]] int PositionOf(Rank rank) const;
  // MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  [[nodiscard]] int Compare(const Group& other) const;

  const std::vector<Rank> ranks;  // in MPI_COMM_WORLD

 private:
  mutable std::unordered_map<Rank, int> positions_;
};

void GiveGroup(const Ptr<Group>& group, MPI_Group* out, Call& call);

struct Context : Meetings {
  // One that is only for meetings needs no `number`.
  Context(Ptr<Group> first, Ptr<Group> second, Handle number = kNullHandle);
  static Ptr<Context> ForMessages(const Ptr<Group>& first, const Ptr<Group>& second = nullptr);
  Context(const Context&) = delete;
  ~Context();

  const Ptr<Group> sides[2];  // the second is null but in an intercommunicator
  const Handle number;        // in the Rules
};

// Waits for every member, and returns what the first to go on made of the meeting.
template <typename Decide>
auto Agree(Context& context, int member, Op op, Contribution contribution, const Decide& decide) {
  MayYield();
  const Ptr<Meeting> meeting = context.Join(member, op, Form::kPlain, std::move(contribution));
  job->Await([&] { return meeting->IsFull(); });
  if (!meeting->result.has_value()) meeting->result = decide(*meeting);
  return std::any_cast<decltype(decide(*meeting))>(meeting->result);
}
inline void WaitForAll(Context& context, int member, Op op) {
  Agree(context, member, op, {}, [](const Meeting&) { return true; });
}

struct Topology {
  int kind = MPI_UNDEFINED;
  std::vector<int> dimensions, periods;  // of a grid
  std::vector<int> index, edges;         // of a graph
  // This rank's neighbours, in any kind.
  std::vector<int> sources, destinations;
  std::vector<int> source_weights, destination_weights;
  bool weighted = false;
};

struct Comm : Labelled {
  using Raw = MPI_Comm;
  static constexpr int kError = MPI_ERR_COMM;
  static Raw Null() { return MPI_COMM_NULL; }

  [[nodiscard]] bool inter() const { return context->sides[1] != nullptr; }
  [[nodiscard]] const Ptr<Group>& group() const { return context->sides[side]; }
  // Those that its ranks name.
  [[nodiscard]] const Ptr<Group>& peers() const { return context->sides[inter() ? 1 - side : 0]; }
  [[nodiscard]] int member() const { return FirstOf(side) + rank; }
  [[nodiscard]] int first_peer() const { return inter() ? FirstOf(1 - side) : 0; }
  [[nodiscard]] int FirstOf(int a_side) const {
    return a_side == 0 ? 0 : context->sides[0]->size();
  }

  Ptr<Context> context;
  int side = 0;
  int rank = 0;
  MPI_Errhandler handler{};
  Info hints;
  Ptr<const Topology> topology;
};

// Null for MPI_UNDEFINED.
Ptr<Comm> Split(Call& call, const Comm& parent, Count color, Count key);

}  // namespace rmacheck::mpilib
