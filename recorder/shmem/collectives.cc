// OpenSHMEM's collective calls, and the teams and contexts that calls are made on.
#include <algorithm>

#include "recorder/process/start.h"
#include "recorder/shmem/call.h"
#include "recorder/shmem/steering.h"

namespace rmacheck::recorder {
namespace {

// Null, with a violation, unless the set lies within the job and holds the caller.
std::shared_ptr<const Team> FindActiveSet(ShmemCall& call) {
  const int start = call.Get<int>(Argument::kStart);
  const int log_stride = call.Get<int>(Argument::kSetStride);
  const int size = call.Get<int>(Argument::kSetSize);
  const auto sync_array = call.Get<Word>(Argument::kSyncArray);
  const Pe::ActiveSet key(start, log_stride, size, sync_array);
  Pe& pe = call.pe;
  if (const auto known = pe.active_sets.find(key); known != pe.active_sets.end())
    return known->second;
  Team team{.pes = MembersOfActiveSet(start, log_stride, size, pe.pes)};
  if (std::ranges::count(team.pes, pe.number) > 0)
    return pe.active_sets[key] = JoinTeam(call, std::move(team), sync_array);
  call.Violates(Violation::kInvalidValue,
                "start of an active set that lies in the job and holds the caller", start);
  return nullptr;
}

void DescribeArrays(ShmemCall& call, const Team& team) {
  Event& event = call.event;
  const std::int64_t members = team.pes.empty() ? call.pe.pes : std::ssize(team.pes);
  const auto count = static_cast<Word>(call.count());
  const auto send = [&](Word elements) {
    event.address = call.Get(Argument::kBuffer);
    std::tie(event.type, event.count) =
        call.Elements(static_cast<std::int64_t>(elements), call.StrideOf(Argument::kBufferStride));
  };
  const auto receive = [&](Word elements) {
    event.result_address = call.Get(Argument::kObject);
    std::tie(event.result_type, event.result_count) =
        call.Elements(static_cast<std::int64_t>(elements), call.StrideOf(Argument::kObjectStride));
  };
  if (event.op == Op::kBcast) {
    event.peer = call.Get<int>(Argument::kPe);
    const bool is_root = call.PeIn(team) == call.pe.number;
    if (is_root) send(count);
    // Only a team's root gets a copy.
    if (!is_root || call.Has(Argument::kTeam)) receive(count);
    return;
  }
  event.reduction = static_cast<std::int64_t>(call.row.reduction);
  send(event.op == Op::kAlltoall ? count * members : count);
  // How much shmem_collect brings follows from the other PEs' calls.
  receive(event.op == Op::kCollect ? 0 : Reduces(event.op) ? count : count * members);
}

// The output is null for a PE that is left out.
void WriteTeam(ShmemCall& call, const Team& parent, Argument output) {
  const Word handle = *call.Get<const Word*>(output);
  Event split{.op = Op::kCommCreate, .form = Form::kShmem, .object = parent.number};
  if (handle != 0 && static_cast<int>(call.invocation.result) == 0) {
    const auto team = std::make_shared<const Team>(
        Team{next_handle++, MembersOfTeam(call.pe, handle), parent.of_shared_team});
    call.pe.teams[handle] = team;
    split.created = team->number;
    split.details = std::make_shared<const Details>(Details{.group = team->pes});
  }
  if (output != Argument::kBuffer) return call.WriteCreation(split);
  call.event.created = split.created;
  call.event.details = split.details;
  TellOfShmemCreation(split);
}

void EndContext(ShmemCall& call, ShmemContext& context) {
  context.alive = false;
  CompleteFetches(call, context);
  TellOfShmemCreation({.op = Op::kContextDestroy, .form = Form::kShmem, .object = context.number});
}

}  // namespace

std::vector<std::int64_t> MembersOfTeam(const Pe& pe, Word team) {
  const auto translate = ShmemFunctionNamed<int(Word, int, Word)>("shmem_team_translate_pe");
  std::vector<std::int64_t> members(
      std::max(ShmemFunctionNamed<int(Word)>("shmem_team_n_pes")(team), 0));
  for (int member = 0; member < std::ssize(members); ++member)
    members[member] = translate(team, member, pe.world_handle);
  return members;
}

std::shared_ptr<const Team> JoinTeam(ShmemCall& call, Team team, Word sync_array) {
  team.number = next_handle++;
  call.WriteCreation({.op = Op::kTeamJoin,
                      .form = Form::kShmem,
                      .created = team.number,
                      .offset = static_cast<std::int64_t>(sync_array),
                      .details = std::make_shared<const Details>(Details{.group = team.pes})});
  return std::make_shared<const Team>(std::move(team));
}

void RecordCollective(ShmemCall& call) {
  const std::shared_ptr<const Team> team =
      call.Has(Argument::kStart) ? FindActiveSet(call) : call.FindTeam();
  if (team == nullptr) return call.Forward();
  call.event.object = team->number;
  call.event.offset = call.Get(Argument::kSyncArray);
  if (call.Has(Argument::kObject)) DescribeArrays(call, *team);
  const bool quiets = FamilyOf(call.row.op) == Family::kShmem;
  if (quiets) call.TakeEntryTime();
  call.Make();
  if (quiets) CompleteFetches(call, call.pe.default_context);
}

// A call on SHMEM_TEAM_INVALID gives an invalid handle in its turn.
void RecordSplit(ShmemCall& call) {
  const std::shared_ptr<const Team> parent =
      call.Get(Argument::kTeam) != 0 ? call.FindTeam() : nullptr;
  if (parent == nullptr) return call.Forward();
  call.event.object = parent->number;
  call.Make();
  WriteTeam(call, *parent, Argument::kBuffer);
  if (call.Has(Argument::kObject)) WriteTeam(call, *parent, Argument::kObject);
}

void RecordTeamDestruction(ShmemCall& call) {
  const std::shared_ptr<const Team> team =
      call.Get(Argument::kTeam) != 0 ? call.FindTeam() : nullptr;
  if (team == nullptr) return call.Forward();
  // Its contexts go with it.
  std::map<Handle, ShmemContext*> contexts;
  for (auto& [handle, context] : call.pe.contexts) {
    if (context.alive && context.team == team) contexts[context.number] = &context;
  }
  call.event.object = team->number;
  call.Make();
  for (const auto& [number, context] : contexts) {
    call.Write({.op = Op::kContextDestroy, .form = Form::kShmem, .object = number});
    EndContext(call, *context);
  }
}

void RecordContextCreation(ShmemCall& call) {
  const bool is_invalid = call.Has(Argument::kTeam) && call.Get(Argument::kTeam) == 0;
  const std::shared_ptr<const Team> team = is_invalid ? nullptr : call.FindTeam();
  call.Forward();
  if (team == nullptr || static_cast<int>(call.invocation.result) != 0) return;
  call.event.created = next_handle++;
  if (team->of_shared_team) call.event.flags |= flag::kOfSharedTeam;
  call.pe.contexts.insert_or_assign(*call.Get<const Word*>(Argument::kBuffer),
                                    ShmemContext{call.event.created, team});
  call.WriteCreation(call.event);
}

void RecordContextDestruction(ShmemCall& call) {
  ShmemContext* const context = call.Get(Argument::kContext) != 0 ? call.FindContext() : nullptr;
  if (context == nullptr) return call.Forward();
  call.event.object = context->number;
  call.TakeEntryTime();
  call.Make();
  EndContext(call, *context);
}

}  // namespace rmacheck::recorder
