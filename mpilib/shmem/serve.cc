#include "mpilib/shmem/serve.h"

#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <numeric>

#include "mpilib/shmem/world.h"
#include "traces/launchers.h"

namespace rmacheck::mpilib::shmem {

constinit World* world = nullptr;

namespace {

// Above the predefined handles that this library makes up, and below any address.
constexpr Word kFirstHandle = 16;

// The real library is never started, so a handle that it would set then needs a value.
Word PredefinedHandle(const char* variable, Word otherwise) {
  auto* const handle = static_cast<Word*>(FindMpiSymbol(variable));
  if (handle != nullptr && *handle == 0) *handle = otherwise;
  return handle != nullptr ? *handle : otherwise;
}

// The executable comes first.
int FindStatics(dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
  world->image.begin = INT64_MAX;
  std::int64_t read_only_end = 0;
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const auto begin = static_cast<std::int64_t>(module->dlpi_addr + segment.p_vaddr);
    const std::int64_t end = begin + static_cast<std::int64_t>(segment.p_memsz);
    if (segment.p_type == PT_GNU_RELRO) read_only_end = end;
    if (segment.p_type != PT_LOAD) continue;
    world->image = {std::min(world->image.begin, begin), end};
    if ((segment.p_flags & PF_W) != 0)
      world->variables = {world->variables.end != 0 ? world->variables.begin : begin, end};
  }
  world->variables.begin = std::max(world->variables.begin, read_only_end);
  return 1;
}

void Finalize() {
  Pe& self = world->pes[this_rank];
  if (self.process != getpid() || self.finalized) return;
  for (const auto& [context, team] : self.teams_of_contexts) Quiet(context);
  BarrierAll(Op::kFinalize);
  job->finalized[this_rank] = self.finalized = true;
}

void Init(Call& call) {
  if (call.self.process == 0) {
    call.self.process = getpid();
    call.self.thread_level = call.Get<int>(Argument::kInteger);
    on_exit(
        [](int status, void* /*data*/) {
          if (status != 0 || world->pes[this_rank].process != getpid()) return;
          const InsideLibrary inside;
          Finalize();
        },
        nullptr);
    // A PE's static variables may be out of reach until it has begun.
    BarrierAll(Op::kInit);
  }
  if (auto* const provided = call.Get<int*>(Argument::kBuffer)) *provided = call.self.thread_level;
}

void CreateContext(Call& call) {
  Word& handle = *call.Get<Word*>(Argument::kBuffer) = 0;
  if (call.FindTeam(call.team()) == nullptr) return call.Give(1);
  handle = ++call.self.latest_handle;
  call.self.teams_of_contexts[handle] = call.team();
}

void DestroyTeam(Call& call) {
  if (call.team() == world->all) return;
  std::erase_if(call.self.teams_of_contexts, [&](const auto& context) {
    if (context.second == call.team()) Quiet(context.first);
    return context.second == call.team();
  });
  call.self.teams.erase(call.team());
}

void AskAboutTeam(const Call& call) {
  const Membership* const team = call.FindTeam(call.team());
  if (team == nullptr) return call.Give(-1);
  if (call.row.routine == Routine::kOwnNumber) return call.Give(team->MemberOf(this_rank));
  if (call.row.routine == Routine::kTeamSize) return call.Give(std::ssize(team->team->pes));
  if (call.row.routine == Routine::kTeamConfig) {
    if ((call.Get(Argument::kValue) & 1) != 0) *call.Get<int*>(Argument::kMask) = team->contexts;
    return;
  }
  const Rank pe = team->PeOf(call.Get<int>(Argument::kPe));
  if (call.row.routine == Routine::kTranslate) {
    const Membership* const other = call.FindTeam(call.Get<Word>(Argument::kCompare));
    return call.Give(other != nullptr ? other->MemberOf(pe) : -1);
  }
  const Place place = PlaceOf(call.Get(Argument::kObject));
  call.Give(pe >= 0 && (!call.Has(Argument::kObject) ||
                        AddressAt(pe, place, {0, 1}, /*writes=*/false) != 0)
                ? 1
                : 0);
}

void GetTeamOfContext(const Call& call) {
  const auto found = call.self.teams_of_contexts.find(call.context());
  const bool is_valid = found != call.self.teams_of_contexts.end();
  *call.Get<Word*>(Argument::kBuffer) = is_valid ? found->second : 0;
  call.Give(is_valid ? 0 : 1);
}

void Dispatch(Call& call) {
  switch (call.row.routine) {
    case Routine::kOperation:
      return ServeOperation(call);
    case Routine::kOrdering:
      return ServeOrdering(call);
    case Routine::kOneWord:
    case Routine::kAllWords:
    case Routine::kAnyWord:
    case Routine::kSomeWords:
    case Routine::kSignal:
      return ServeWait(call);
    case Routine::kCollective:
      return ServeCollective(call);
    case Routine::kLock:
      return ServeLock(call);
    case Routine::kInit:
      return Init(call);
    case Routine::kFinalize:
      return Finalize();
    case Routine::kExit:
      job->scheduler.End(this_rank, call.Get<int>(Argument::kInteger) & 0xff, /*failed=*/true);
      EndRank(call.Get<int>(Argument::kInteger));
    case Routine::kHeap:
      return ServeHeapCall(call);
    case Routine::kPointer:
      return ServePointer(call);
    case Routine::kCreateContext:
      return CreateContext(call);
    case Routine::kDestroyContext:
      Quiet(call.context());
      if (call.context() != world->default_context)
        call.self.teams_of_contexts.erase(call.context());
      return;
    case Routine::kSplit:
      return ServeSplit(call);
    case Routine::kDestroyTeam:
      return DestroyTeam(call);
    case Routine::kOwnNumber:
    case Routine::kTeamSize:
    case Routine::kTranslate:
    case Routine::kTeamConfig:
    case Routine::kAccessible:
      return AskAboutTeam(call);
    case Routine::kTeamOfContext:
      return GetTeamOfContext(call);
    case Routine::kThreadLevel:
      *call.Get<int*>(Argument::kBuffer) = call.self.thread_level;
      return;
    case Routine::kVersion:
      *call.Get<int*>(Argument::kObject) = 1;
      *call.Get<int*>(Argument::kBuffer) = world->abi.world[0] != '\0' ? 5 : 4;
      return;
    case Routine::kName:
      std::memcpy(call.Get<char*>(Argument::kBuffer), kOwnLibrary, sizeof kOwnLibrary);
      return;
    case Routine::kUnmodelled:
    case Routine::kNothing:
      return;
  }
}

}  // namespace

void Prepare() {
  const ShmemAbi* const abi = IdentifyShmemAbi(FindMpiSymbol);
  if (abi == nullptr) return;
  world =
      new World{*abi, PredefinedHandle(abi->default_context, 1), PredefinedHandle(abi->world, 1)};
  dl_iterate_phdr(FindStatics, nullptr);
  std::vector<std::int64_t> all(job->scheduler.ranks());
  std::iota(all.begin(), all.end(), 0);
  world->pes.assign(all.size(),
                    {.latest_handle = kFirstHandle,
                     .teams = {{world->all, {std::make_shared<Team>(all)}},
                               {PredefinedHandle(abi->shared, 2), {std::make_shared<Team>(all)}}},
                     .teams_of_contexts = {{world->default_context, world->all}}});
  job->scheduler.at_end_of_round.push_back(LandSomeOperations);
}

bool Serve(recorder::ShmemInvocation& invocation) {
  if (world == nullptr) return false;
  const InsideLibrary inside;
  Call call(invocation);
  Dispatch(call);
  return true;
}

}  // namespace rmacheck::mpilib::shmem
