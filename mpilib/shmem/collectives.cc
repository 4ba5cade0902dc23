// The collective calls of teams and active sets. None touches its pSync or pWrk.
#include <algorithm>

#include "mpilib/core/arithmetic.h"
#include "mpilib/shmem/world.h"

namespace rmacheck::mpilib::shmem {
namespace {

std::shared_ptr<Meeting> Join(const Membership& group, Op op, Contribution contribution) {
  MayYield();
  return group.team->Join(group.MemberOf(this_rank), op, Form::kShmem, std::move(contribution));
}

std::shared_ptr<Meeting> WaitForAll(const Membership& group, Op op,
                                    Contribution contribution = {}) {
  std::shared_ptr<Meeting> meeting = Join(group, op, std::move(contribution));
  job->Await([&] { return meeting->IsFull(); });
  return meeting;
}

// Its team is null unless it is valid and holds the caller.
Membership GroupOf(const Call& call) {
  if (!call.Has(Argument::kStart)) {
    const Membership* const found = call.FindTeam(call.team());
    return found != nullptr ? *found : Membership();
  }
  const std::array set{call.Get<int>(Argument::kStart), call.Get<int>(Argument::kSetStride),
                       call.Get<int>(Argument::kSetSize)};
  const Place sync_array = PlaceOf(call.Get(Argument::kSyncArray));
  const bool is_symmetric = AddressAt(this_rank, sync_array, {0, 1}, /*writes=*/true) != 0;
  std::shared_ptr<Team>& team = world->active_sets[{set, is_symmetric ? sync_array : Place()}];
  if (team == nullptr)
    team = std::make_shared<Team>(
        recorder::MembersOfActiveSet(set[0], set[1], set[2], job->scheduler.ranks()));
  const Membership group{team};
  return !team->pes.empty() && group.MemberOf(this_rank) >= 0 ? group : Membership();
}

Bytes SourceOf(const Call& call, std::int64_t blocks) {
  Elements source = call.ElementsAt(Argument::kBufferStride);
  source.count =
      call.Get(Argument::kBuffer) != 0 ? std::max<std::int64_t>(source.count, 0) * blocks : 0;
  return source.Read(this_rank, call.Get(Argument::kBuffer));
}

void Deliver(const Call& call, std::string_view bytes) {
  const Elements room{std::ssize(bytes) / call.row.size, call.row.size,
                      call.StrideOf(Argument::kObjectStride)};
  const std::int64_t address = call.Get(Argument::kObject);
  const Place place = PlaceOf(address);
  // One that overruns a block would damage another PE's.
  if (address != 0 && (place.block == Place::kStatic ||
                       AddressAt(this_rank, place, room.Reach(), /*writes=*/true) != 0))
    room.Write(this_rank, address, bytes);
}

void Broadcast(const Call& call, const Membership& group) {
  const int root = call.Get<int>(Argument::kPe);
  if (group.PeOf(root) < 0) return;
  const bool is_root = group.PeOf(root) == this_rank;
  const auto meeting = Join(group, Op::kBcast, {.parts = {is_root ? SourceOf(call, 1) : Bytes()}});
  job->Await([&] { return meeting->contributions[root] && !meeting->disputed; });
  const std::string_view sent = meeting->Of(root).parts[0];
  if (!is_root || call.Has(Argument::kTeam))
    Deliver(call, sent.substr(0, call.count() * call.row.size));
}

// All parts in the order of the members, or their reduction.
Bytes Combined(const Call& call, const Meeting& meeting) {
  Bytes all = meeting.Of(0).parts[0];
  for (int member = 1; member < meeting.arrived; ++member) {
    const Bytes& part = meeting.Of(member).parts[0];
    if (!Reduces(call.row.op)) {
      all += part;
    } else {
      all.resize(std::min(all.size(), part.size()));
      Reduce(call.row.reduction, call.row.type, std::string_view(part).substr(0, all.size()), all);
    }
  }
  return all;
}

void Exchange(const Call& call, const Membership& group) {
  const std::int64_t members = std::ssize(group.team->pes);
  const bool has_blocks = call.row.op == Op::kAlltoall;
  const auto meeting =
      WaitForAll(group, call.row.op, {.parts = {SourceOf(call, has_blocks ? members : 1)}});
  if (!has_blocks) {
    if (!meeting->result.has_value()) meeting->result = Combined(call, *meeting);
    return Deliver(call, std::any_cast<const Bytes&>(meeting->result));
  }
  Bytes received;
  for (int member = 0; member < members; ++member) {
    const Bytes& part = meeting->Of(member).parts[0];
    const std::size_t block = part.size() / members;
    received.append(part, group.MemberOf(this_rank) * block, block);
  }
  Deliver(call, received);
}

// The members of the parent that one of the call's new teams has, and where its arguments are.
struct Split {
  int start, stride, size;
  Argument configuration, mask, output;
};

void MakeTeam(Call& call, const Membership& parent, Meeting& meeting, const Split& split) {
  using Teams = std::map<std::pair<Argument, int>, std::shared_ptr<Team>>;
  if (!meeting.result.has_value()) meeting.result = Teams();
  std::shared_ptr<Team>& team = std::any_cast<Teams&>(meeting.result)[{split.output, split.start}];
  if (team == nullptr) {
    std::vector<std::int64_t> pes(split.size);
    for (int member = 0; member < split.size; ++member)
      pes[member] = parent.PeOf(split.start + member * split.stride);
    team = std::make_shared<Team>(std::move(pes));
  }
  const Membership made{
      team, (call.Get(split.mask) & 1) != 0 ? *call.Get<const int*>(split.configuration) : 0};
  if (made.MemberOf(this_rank) >= 0)
    call.self.teams[*call.Get<Word*>(split.output) = ++call.self.latest_handle] = made;
}

}  // namespace

void BarrierAll(Op op) {
  Quiet(world->default_context);
  WaitForAll(world->pes[this_rank].teams.at(world->all), op);
}

void ServeCollective(Call& call) {
  const Membership group = GroupOf(call);
  if (group.team == nullptr) return call.Give(-1);
  if (FamilyOf(call.row.op) == Family::kShmem) Quiet(world->default_context);
  if (call.row.op == Op::kBcast) return Broadcast(call, group);
  if (call.Has(Argument::kObject)) return Exchange(call, group);
  WaitForAll(group, call.row.op);
}

void ServeSplit(Call& call) {
  const bool has_axes = call.Has(Argument::kObject);
  *call.Get<Word*>(Argument::kBuffer) = 0;
  if (has_axes) *call.Get<Word*>(Argument::kObject) = 0;
  const Membership* const parent = call.FindTeam(call.team());
  if (parent == nullptr) return call.Give(1);
  const auto meeting = WaitForAll(*parent, call.row.op);
  const auto members = static_cast<int>(parent->team->pes.size());
  Split split{call.Get<int>(Argument::kStart),
              call.Get<int>(Argument::kSetStride),
              call.Get<int>(Argument::kSetSize),
              Argument::kMask,
              Argument::kValue,
              Argument::kBuffer};
  if (has_axes) {
    const int width = std::min(call.Get<int>(Argument::kInteger), members);
    if (width < 1) return call.Give(1);
    const int column = parent->MemberOf(this_rank) % width;
    MakeTeam(call, *parent, *meeting,
             {column, width, (members - column + width - 1) / width, Argument::kCompares,
              Argument::kCompare, Argument::kObject});
    split.start = parent->MemberOf(this_rank) - column;
    split.stride = 1;
    split.size = std::min(width, members - split.start);
  }
  const std::int64_t last =
      split.start + std::int64_t{split.stride} * (split.size - std::int64_t{1});
  if (split.size < 1 || parent->PeOf(split.start) < 0 || last < 0 || last >= members ||
      (split.size > 1 && split.stride == 0))
    return call.Give(1);
  MakeTeam(call, *parent, *meeting, split);
}

}  // namespace rmacheck::mpilib::shmem
