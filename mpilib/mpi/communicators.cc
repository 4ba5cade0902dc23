#include "mpilib/mpi/communicators.h"

#include <algorithm>
#include <numeric>

#include "mpilib/mpi/attributes.h"

namespace rmacheck::mpilib {

Context::Context(Ptr<Group> first, Ptr<Group> second, Handle number)
    : Meetings(first->size() + (second != nullptr ? second->size() : 0)),
      sides{std::move(first), std::move(second)},
      number(number) {}

Ptr<Context> Context::ForMessages(const Ptr<Group>& first, const Ptr<Group>& second) {
  return std::make_shared<Context>(
      first, second,
      world->rules.AddCommunicator(first->ranks,
                                   second != nullptr ? second->ranks : std::span<const Rank>()));
}

Context::~Context() {
  for (const Ptr<Group>& side : sides) {
    if (side != nullptr && number >= kFirstUserHandle)
      world->rules.MakeTogether(Op::kCommFree, number, side->ranks);
  }
}

void PredefineCommunicators(World& fresh) {
  std::vector<Rank> ranks(fresh.processes.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  fresh.everyone = std::make_shared<Context>(std::make_shared<Group>(ranks), nullptr, kCommWorld);
  fresh.predefined.Predefine(MPI_GROUP_EMPTY, std::make_shared<Group>(std::vector<Rank>()));
  fresh.predefined.Predefine(
      MPI_INFO_ENV, std::make_shared<Info>(Info{{{"maxprocs", std::to_string(ranks.size())}}}));
  for (Process& process : fresh.processes) {
    const auto alone = std::make_shared<Context>(std::make_shared<Group>(std::vector{process.rank}),
                                                 nullptr, kCommSelf);
    process.handles.Predefine(
        MPI_COMM_WORLD,
        std::make_shared<Comm>(
            Comm{{"MPI_COMM_WORLD"}, fresh.everyone, 0, process.rank, MPI_ERRORS_ARE_FATAL}));
    process.handles.Predefine(
        MPI_COMM_SELF,
        std::make_shared<Comm>(Comm{{"MPI_COMM_SELF"}, alone, 0, 0, MPI_ERRORS_ARE_FATAL}));
  }
}

namespace {

Ptr<Comm> NewComm(Call& call, const Comm& parent, const Ptr<Context>& context) {
  if (context == nullptr) return nullptr;
  const int side = context->sides[0]->PositionOf(call.self.rank) != MPI_UNDEFINED ? 0 : 1;
  return std::make_shared<Comm>(
      Comm{{}, context, side, context->sides[side]->PositionOf(call.self.rank), parent.handler});
}

using ContextsByColor = std::map<Count, Ptr<Context>>;

// Each member's numbers are its color and its key.
Ptr<ContextsByColor> SplitByColor(const Comm& parent, const Meeting& meeting) {
  std::map<Count, std::array<std::vector<std::pair<Count, int>>, 2>> colors;
  for (int member = 0; member < std::ssize(meeting.contributions); ++member) {
    const std::vector<Count>& numbers = meeting.NumbersOf(member);
    const int side = member < parent.FirstOf(1) ? 0 : 1;
    if (numbers[0] != MPI_UNDEFINED)
      colors[numbers[0]][side].emplace_back(numbers[1], member - parent.FirstOf(side));
  }
  auto contexts = std::make_shared<ContextsByColor>();
  for (auto& [color, sides] : colors) {
    if (parent.inter() && (sides[0].empty() || sides[1].empty())) continue;
    Ptr<Group> groups[2];
    for (int side = 0; side < (parent.inter() ? 2 : 1); ++side) {
      std::ranges::sort(sides[side]);
      std::vector<Rank> ranks;
      for (const auto& [key, position] : sides[side])
        ranks.push_back(parent.context->sides[side]->ranks[position]);
      groups[side] = std::make_shared<Group>(std::move(ranks));
    }
    (*contexts)[color] = Context::ForMessages(groups[0], groups[1]);
  }
  return contexts;
}

}  // namespace

Ptr<Comm> Split(Call& call, const Comm& parent, Count color, Count key) {
  const auto contexts =
      Agree(*parent.context, parent.member(), Op::kCommSplit, {.numbers = {color, key}},
            [&](const Meeting& meeting) { return SplitByColor(parent, meeting); });
  const auto found = contexts->find(color);
  return found != contexts->end() ? NewComm(call, parent, found->second) : nullptr;
}

namespace {

void Give(Call& call, Ptr<Comm> comm) {
  Slot<Comm>(call, call.Last<MPI_Comm*>()).Set(std::move(comm));
}

Starter DuplicateWith(Call& call, MPI_Comm raw, const Info& hints) {
  const Ptr<Comm> parent = call.Find<Comm>(raw);
  const Slot<Comm> slot(call, call.Last<MPI_Comm*>(call.function.form == Form::kRequest ? 1 : 0));
  const Ptr<Meeting> meeting =
      parent->context->Join(parent->member(), Op::kCommDup, call.function.form, {});
  if (!meeting->result.has_value() && !meeting->disputed)
    meeting->result = Context::ForMessages(parent->context->sides[0], parent->context->sides[1]);
  job->Await([&] { return !meeting->disputed; });
  const Ptr<Comm> copy = NewComm(call, *parent, std::any_cast<Ptr<Context>>(meeting->result));
  copy->topology = parent->topology;
  copy->hints.UpdateKnown(hints);
  slot.Set(nullptr);
  CopyAttributes(call, ToWord(raw), *parent, *copy);
  slot.Set(copy);
  return [meeting] { return Operation{[meeting] { return meeting->IsFull(); }}; };
}

Starter Duplicate(Call& call, MPI_Comm raw) { return DuplicateWith(call, raw, {}); }
Starter DuplicateWithInfo(Call& call, MPI_Comm raw, MPI_Info info) {
  return DuplicateWith(call, raw, Info::Of(call, info));
}

void SplitComm(Call& call, const Ptr<Comm>& parent, int color, int key) {
  Require(color >= 0 || color == MPI_UNDEFINED);
  Give(call, Split(call, *parent, color, key));
}

// All ranks can share memory, and nothing divides them further.
void SplitByType(Call& call, const Ptr<Comm>& parent, int type, int key) {
  Give(call, Split(call, *parent, type == MPI_COMM_TYPE_SHARED ? 0 : MPI_UNDEFINED, key));
}

void Create(Call& call, const Ptr<Comm>& parent, const Ptr<Group>& group) {
  const int position = group->PositionOf(call.self.rank);
  const Count color = position == MPI_UNDEFINED ? MPI_UNDEFINED
                      : parent->inter()         ? 0
                                                : group->ranks[0];
  Give(call, Split(call, *parent, color, position));
}

// The same context for all ranks that give the same group and `key`.
Context& Rendezvous(const Ptr<Group>& group, std::vector<Count> key) {
  key.insert(key.end(), group->ranks.begin(), group->ranks.end());
  Ptr<Context>& context = world->rendezvous[key];
  if (context == nullptr) context = std::make_shared<Context>(group, nullptr);
  return *context;
}

void CreateOfGroup(Call& call, const Ptr<Comm>& parent, const Ptr<Group>& group, int tag) {
  const int position = group->PositionOf(call.self.rank);
  if (position == MPI_UNDEFINED) return Give(call, nullptr);
  Give(call, NewComm(call, *parent,
                     Agree(Rendezvous(group, {0, parent->context->number, tag}), position,
                           Op::kCommCreateGroup, {},
                           [&](const Meeting&) { return Context::ForMessages(group); })));
}

void CreateInter(Call& call, const Ptr<Comm>& local, int leader, MPI_Comm raw_bridge, int other,
                 int tag) {
  Require(leader >= 0 && leader < local->group()->size(), MPI_ERR_RANK);
  Contribution news;
  if (local->rank == leader) {
    const Ptr<Comm> bridge = call.Find<Comm>(raw_bridge);
    Require(other >= 0 && other < bridge->peers()->size() &&
                bridge->peers()->ranks[other] != call.self.rank,
            MPI_ERR_RANK);
    const auto [low, high] = std::minmax(call.self.rank, bridge->peers()->ranks[other]);
    news.object = Agree(Rendezvous(std::make_shared<Group>(std::vector{low, high}),
                                   {1, bridge->context->number, tag}),
                        call.self.rank == low ? 0 : 1, Op::kIntercommCreate,
                        {.object = local->group()}, [](const Meeting& leaders) {
                          return Context::ForMessages(leaders.ObjectOf<Ptr<Group>>(0),
                                                      leaders.ObjectOf<Ptr<Group>>(1));
                        });
  }
  Give(call,
       NewComm(call, *local,
               Agree(*local->context, local->member(), Op::kIntercommCreate, std::move(news),
                     [&](const Meeting& all) { return all.ObjectOf<Ptr<Context>>(leader); })));
}

void GiveFromGroups(Call& call, const Ptr<Context>& context) {
  call.errors = {call.Last<MPI_Errhandler>(1), ToWord(MPI_COMM_NULL)};
  Give(call, NewComm(call, {.handler = call.errors->handler}, context));
}

Count NumberOfTag(const char* tag) {
  Require(tag != nullptr);
  return static_cast<Count>(std::hash<std::string_view>()(tag));
}

[[maybe_unused]] void CreateFromGroup(Call& call, const Ptr<Group>& group, const char* tag) {
  const int position = group->PositionOf(call.self.rank);
  if (position == MPI_UNDEFINED) return Give(call, nullptr);
  GiveFromGroups(call,
                 Agree(Rendezvous(group, {2, NumberOfTag(tag)}), position, Op::kCommCreateGroup, {},
                       [&](const Meeting&) { return Context::ForMessages(group); }));
}

[[maybe_unused]] void CreateFromGroups(Call& call, const Ptr<Group>& local, int,
                                       const Ptr<Group>& remote, int, const char* tag) {
  if (local->size() == 0 || remote->size() == 0) return Give(call, nullptr);
  std::vector<Rank> ranks = local->ranks;
  std::ranges::copy(remote->ranks, std::back_inserter(ranks));
  std::ranges::sort(ranks);
  const auto all = std::make_shared<Group>(std::move(ranks));
  const int position = all->PositionOf(call.self.rank);
  Require(position != MPI_UNDEFINED, MPI_ERR_GROUP);
  GiveFromGroups(call,
                 Agree(Rendezvous(all, {3, NumberOfTag(tag)}), position, Op::kIntercommCreate, {},
                       [&](const Meeting&) { return Context::ForMessages(local, remote); }));
}

void Merge(Call& call, const Ptr<Comm>& inter, int high) {
  Require(inter->inter(), MPI_ERR_COMM);
  const auto merge = [&](const Meeting& meeting) {
    const int low = meeting.NumbersOf(0)[0] > meeting.NumbersOf(inter->FirstOf(1))[0] ? 1 : 0;
    std::vector<Rank> ranks = inter->context->sides[low]->ranks;
    std::ranges::copy(inter->context->sides[1 - low]->ranks, std::back_inserter(ranks));
    return Context::ForMessages(std::make_shared<Group>(std::move(ranks)));
  };
  Give(call, NewComm(call, *inter,
                     Agree(*inter->context, inter->member(), Op::kIntercommMerge,
                           {.numbers = {high != 0 ? 1 : 0}}, merge)));
}

void Free(Call& call, Slot<Comm> slot) {
  const Ptr<Comm> comm = slot.Get();
  Require(comm->context->number >= kFirstUserHandle, MPI_ERR_COMM);
  DeleteAttributes(call, ToWord(slot.raw()), *comm);
  slot.Free();
}

void OwnRank(Call&, const Ptr<Comm>& comm, int& rank) { rank = comm->rank; }
void Size(Call&, const Ptr<Comm>& comm, int& size) { size = comm->group()->size(); }
void IsInter(Call&, const Ptr<Comm>& comm, int& inter) { inter = comm->inter(); }
void LocalGroup(Call& call, const Ptr<Comm>& comm, MPI_Group* group) {
  GiveGroup(comm->group(), group, call);
}
void Parent(Call&, MPI_Comm& parent) { parent = MPI_COMM_NULL; }
void SetInfo(Call& call, const Ptr<Comm>& comm, MPI_Info info) {
  comm->hints.UpdateKnown(Info::Of(call, info));
}
void GetInfo(Call&, const Ptr<Comm>& comm, Slot<Info> info) {
  info.Set(std::make_shared<Info>(comm->hints));
}

void RemoteSize(Call&, const Ptr<Comm>& comm, int& size) {
  Require(comm->inter(), MPI_ERR_COMM);
  size = comm->peers()->size();
}

void RemoteGroup(Call& call, const Ptr<Comm>& comm, MPI_Group* group) {
  Require(comm->inter(), MPI_ERR_COMM);
  GiveGroup(comm->peers(), group, call);
}

void Compare(Call&, const Ptr<Comm>& first, const Ptr<Comm>& second, int& result) {
  const int own = first->group()->Compare(*second->group());
  const int remote = first->peers()->Compare(*second->peers());
  if (own == MPI_UNEQUAL || remote == MPI_UNEQUAL) {
    result = MPI_UNEQUAL;
  } else if (own == MPI_SIMILAR || remote == MPI_SIMILAR) {
    result = MPI_SIMILAR;
  } else {
    result = first == second ? MPI_IDENT : MPI_CONGRUENT;
  }
}

const Functions kFunctions{SERVE(MPI_Comm_dup, Duplicate),
                           FORM(MPI_Comm_idup, Duplicate, kCommDup, kRequest),
                           SERVE(MPI_Comm_dup_with_info, DuplicateWithInfo),
                           FORM(MPI_Comm_idup_with_info, DuplicateWithInfo, kCommDup, kRequest),
                           SERVE(MPI_Comm_split, SplitComm),
                           SERVE(MPI_Comm_split_type, SplitByType),
                           SERVE(MPI_Comm_create, Create),
                           SERVE(MPI_Comm_create_group, CreateOfGroup),
                           SERVE(MPI_Intercomm_create, CreateInter),
                           SERVE(MPI_Comm_create_from_group, CreateFromGroup),
                           SERVE(MPI_Intercomm_create_from_groups, CreateFromGroups),
                           SERVE(MPI_Intercomm_merge, Merge),
                           SERVE(MPI_Comm_free, Free),
                           SERVE(MPI_Comm_disconnect, Free),
                           SERVE(MPI_Comm_rank, OwnRank),
                           SERVE(MPI_Comm_size, Size),
                           SERVE(MPI_Comm_test_inter, IsInter),
                           SERVE(MPI_Comm_group, LocalGroup),
                           SERVE(MPI_Comm_get_parent, Parent),
                           SERVE(MPI_Comm_remote_size, RemoteSize),
                           SERVE(MPI_Comm_remote_group, RemoteGroup),
                           SERVE(MPI_Comm_compare, Compare),
                           SERVE(MPI_Comm_set_info, SetInfo),
                           SERVE(MPI_Comm_get_info, GetInfo)};

}  // namespace

}  // namespace rmacheck::mpilib
