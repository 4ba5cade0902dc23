// Groups.
#include <algorithm>

#include "mpilib/mpi/communicators.h"

namespace rmacheck::mpilib {

int Group::PositionOf(Rank rank) const {
  if (rank < size() && ranks[rank] == rank) return rank;
  for (int position = static_cast<int>(positions_.size()); position < size(); ++position)
    positions_[ranks[position]] = position;
  const auto found = positions_.find(rank);
  return found != positions_.end() ? found->second : MPI_UNDEFINED;
}

int Group::Compare(const Group& other) const {
  if (ranks == other.ranks) return MPI_IDENT;
  const auto is_member = [&](Rank rank) { return PositionOf(rank) != MPI_UNDEFINED; };
  return size() == other.size() && std::ranges::all_of(other.ranks, is_member) ? MPI_SIMILAR
                                                                               : MPI_UNEQUAL;
}

void GiveGroup(const Ptr<Group>& group, MPI_Group* out, Call& call) {
  Require(out != nullptr);
  *out = group->size() == 0 ? MPI_GROUP_EMPTY : call.self.handles.Add(group);
}

namespace {

void Give(Call& call, std::vector<Rank> ranks) {
  GiveGroup(std::make_shared<Group>(std::move(ranks)), call.Last<MPI_Group*>(), call);
}

std::vector<Rank> Filtered(const Group& group, const Group& other, bool in_other) {
  std::vector<Rank> ranks = group.ranks;
  std::erase_if(ranks,
                [&](Rank rank) { return (other.PositionOf(rank) != MPI_UNDEFINED) != in_other; });
  return ranks;
}

template <bool kIncludes>
void GiveChosen(Call& call, const Group& group, const std::vector<Count>& positions) {
  std::vector<Rank> ranks;
  std::vector<bool> taken(group.size());
  for (const Count position : positions) {
    Require(position >= 0 && position < group.size() && !taken[position], MPI_ERR_RANK);
    taken[position] = true;
    ranks.push_back(group.ranks[position]);
  }
  Give(call, kIncludes ? ranks : Filtered(group, Group(ranks), false));
}

template <bool kIncludes>
void OfRanks(Call& call, const Ptr<Group>& group, int count, Integers positions) {
  Require(count == 0 || (count > 0 && !positions.is_null()));
  GiveChosen<kIncludes>(call, *group, positions.First(count));
}

template <bool kIncludes>
void OfRanges(Call& call, const Ptr<Group>& group, int count, const int (*ranges)[3]) {
  Require(count == 0 || (count > 0 && ranges != nullptr));
  std::vector<Count> positions;
  for (const auto& [first, last, stride] : std::span(ranges, count)) {
    Require(stride != 0);
    for (Count at = first;
         (stride > 0 ? at <= last : at >= last) && std::ssize(positions) <= group->size();
         at += stride)
      positions.push_back(at);
  }
  GiveChosen<kIncludes>(call, *group, positions);
}

void Union(Call& call, const Ptr<Group>& first, const Ptr<Group>& second) {
  std::vector<Rank> ranks = first->ranks;
  std::ranges::copy(Filtered(*second, *first, false), std::back_inserter(ranks));
  Give(call, std::move(ranks));
}

template <bool kInSecond>
void Filter(Call& call, const Ptr<Group>& first, const Ptr<Group>& second) {
  Give(call, Filtered(*first, *second, kInSecond));
}

void Translate(Call&, const Ptr<Group>& from, int count, Integers positions, const Ptr<Group>& to,
               Output out) {
  for (int i = 0; i < count; ++i) {
    const Count position = positions[i];
    Require(position == MPI_PROC_NULL || (position >= 0 && position < from->size()), MPI_ERR_RANK);
    out.Set(position == MPI_PROC_NULL ? position : to->PositionOf(from->ranks[position]), i);
  }
}

void Size(Call&, const Ptr<Group>& group, int& size) { size = group->size(); }
void OwnPosition(Call& call, const Ptr<Group>& group, int& position) {
  position = group->PositionOf(call.self.rank);
}
void Compare(Call&, const Ptr<Group>& first, const Ptr<Group>& second, int& result) {
  result = first->Compare(*second);
}

void Free(Call& call, MPI_Group& group) {
  if (group != MPI_GROUP_EMPTY) Slot<Group>(call, &group).Free();
  group = MPI_GROUP_NULL;
}

const Functions kFunctions{SERVE(MPI_Group_incl, OfRanks<true>),
                           SERVE(MPI_Group_excl, OfRanks<false>),
                           SERVE(MPI_Group_range_incl, OfRanges<true>),
                           SERVE(MPI_Group_range_excl, OfRanges<false>),
                           SERVE(MPI_Group_union, Union),
                           SERVE(MPI_Group_intersection, Filter<true>),
                           SERVE(MPI_Group_difference, Filter<false>),
                           SERVE(MPI_Group_translate_ranks, Translate),
                           SERVE(MPI_Group_size, Size),
                           SERVE(MPI_Group_rank, OwnPosition),
                           SERVE(MPI_Group_compare, Compare),
                           SERVE(MPI_Group_free, Free)};

}  // namespace

}  // namespace rmacheck::mpilib
