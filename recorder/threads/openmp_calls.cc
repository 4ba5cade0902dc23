#include "recorder/threads/openmp_hooks.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/accesses/watched_memory.h"
#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"
#include "recorder/threads/openmp.h"

namespace rmacheck::recorder {
namespace {

using instrument::OpenMpCall;
using Role = instrument::OpenMpRole;
using Body = void (*)(void* data);
using Copier = void (*)(void* to, void* from);

// The flags of GOMP_task and GOMP_taskloop.
constexpr Word kFinal = 1 << 1;
constexpr Word kDepend = 1 << 3;
constexpr Word kIf = 1 << 10;
constexpr Word kNoGroup = 1 << 11;
constexpr Word kDetach = 1 << 13;
// In the second word of libomp's ident_t.
constexpr std::int32_t kWorkOfSections = 0x400;

template <typename Action>
auto Unseen(const Action& action) {
  const Unobserved unobserved;
  return action();
}

template <typename Before, typename After>
Word Around(const OpenMpCall& call, const Before& before, const After& after) {
  Unseen(before);
  const Word result = call.Make();
  Unseen(after);
  return result;
}

void Nothing() {}

struct Region {
  Word reductions = 0;  // libgomp looks for them in the first word of a region's data
  Body body;
  void* data;
  std::shared_ptr<openmp::Team> team;
};

void RunRegion(const Region* region) {
  openmp::Task task;
  const auto frame = reinterpret_cast<Word>(__builtin_frame_address(0));
  Unseen([&] { openmp::BeginImplicitTask(task, region->team, frame); });
  region->body(region->data);
  const Unobserved unobserved;
  openmp::ArriveAtBarrier();
  openmp::EndImplicitTask(task);
}

Word Parallel(OpenMpCall& call) {
  Word* arguments = call.arguments;
  Region region{.body = reinterpret_cast<Body>(arguments[0]),
                .data = reinterpret_cast<void*>(arguments[1]),
                .team = Unseen(openmp::Fork)};
  if (call.role == Role::kParallelWithReductions)
    region.reductions = *static_cast<Word*>(region.data);
  arguments[0] = reinterpret_cast<Word>(RunRegion);
  arguments[1] = reinterpret_cast<Word>(&region);
  return Around(call, Nothing, [&] { openmp::Join(*region.team); });
}

std::vector<openmp::Dependence> ReadDependences(Word list) {
  const auto* words = reinterpret_cast<const Word*>(list);
  // The first form counts all, and those that write. The second starts with a zero, and counts all,
  // those that write, those that exclude each other and those that read. The rest are objects.
  const bool first_form = words[0] != 0;
  const Word count = first_form ? words[0] : words[1];
  std::vector<openmp::Dependence> dependences;
  if (count == 0) return dependences;
  const Word writers = first_form ? words[1] : words[2] + words[3];
  const Word direct = first_form ? count : writers + words[4];
  const Word* entries = words + (first_form ? 2 : 5);
  for (Word i = 0; i < count; ++i) {
    dependences.push_back({i < direct ? entries[i] : *reinterpret_cast<const Word*>(entries[i]),
                           i < writers || i >= direct});
  }
  return dependences;
}

// Stands in front of a task's data, which libgomp copies and passes to the task.
struct TaskHeader {
  Word shared[3];         // libgomp reads and writes these first words of the data itself
  std::size_t set_words;  // how many it writes
  Body body;
  Copier copier;
  void* original;
  std::size_t offset;  // of the data, from the header
  std::size_t size;
  openmp::InheritedTaskState* inherited;
  bool owns_inherited;

  [[nodiscard]] char* data() { return reinterpret_cast<char*>(this) + offset; }
};

void CopyTask(TaskHeader* to, TaskHeader* from) {
  *to = *from;
  to->copier(to->data(), to->original);
}

void RunTask(TaskHeader* header) {
  std::memcpy(header->data(), header->shared, header->set_words * sizeof(Word));
  openmp::Task task;
  openmp::Task* suspended = nullptr;
  Strand* suspended_strand = nullptr;
  Unseen([&] {
    task.inherited = *header->inherited;
    if (header->owns_inherited) delete header->inherited;
    suspended = ThreadOrder::OfThisThread().task;
    suspended_strand = this_thread.order->strand;
    openmp::Resume(&task);
  });
  header->body(header->data());
  const Unobserved unobserved;
  const auto data = reinterpret_cast<Word>(header->data());
  EndLifeOf({data, data + header->size}, reinterpret_cast<Word>(header->body) + 1);
  openmp::EndTask();
  this_thread.order->task = suspended;
  SwitchTo(*suspended_strand);
}

// Both functions begin with the body, the data, its copier, its size and its alignment.
Word MakeWithHeader(OpenMpCall& call, openmp::InheritedTaskState* inherited, bool owned,
                    std::size_t set_words) {
  Word* arguments = call.arguments;
  auto* original = reinterpret_cast<void*>(arguments[1]);
  const auto copier = reinterpret_cast<Copier>(arguments[2]);
  const std::size_t size = arguments[3];
  const std::size_t alignment = std::max<std::size_t>(arguments[4], alignof(TaskHeader));
  const std::size_t offset = (sizeof(TaskHeader) + alignment - 1) / alignment * alignment;
  std::vector<char> storage(offset + size + alignment);
  void* start = storage.data();
  std::size_t room = storage.size();
  auto* header = new (std::align(alignment, offset + size, start, room)) TaskHeader{
      {},        set_words, reinterpret_cast<Body>(arguments[0]), copier, original, offset, size,
      inherited, owned};
  if (original != nullptr) {
    std::memcpy(header->shared, original, std::min(size, sizeof header->shared));
    if (copier == nullptr) std::memcpy(header->data(), original, size);
  }
  arguments[0] = reinterpret_cast<Word>(RunTask);
  arguments[1] = reinterpret_cast<Word>(header);
  if (copier != nullptr) arguments[2] = reinterpret_cast<Word>(CopyTask);
  arguments[3] = offset + size;
  arguments[4] = alignment;
  return call.Make();
}

Word Task(OpenMpCall& call) {
  const bool deferred = static_cast<std::uint8_t>(call.arguments[5]) != 0;
  const Word flags = call.arguments[6];
  auto inherited = Unseen([&] { return openmp::CreateTask(!deferred, (flags & kFinal) != 0); });
  if (!inherited) return call.Make();
  if ((flags & kDepend) != 0) inherited->dependences = ReadDependences(call.arguments[7]);
  const bool has_event = (flags & kDetach) != 0 && call.arguments[3] >= sizeof(Word);
  return MakeWithHeader(call, new openmp::InheritedTaskState(std::move(*inherited)), true,
                        has_event ? 1 : 0);
}

Word TaskLoop(OpenMpCall& call) {
  const Word flags = call.arguments[5];
  const bool waits = (flags & kNoGroup) == 0;
  if (waits) Unseen(openmp::BeginGroup);
  auto inherited =
      Unseen([&] { return openmp::CreateTask((flags & kIf) == 0, (flags & kFinal) != 0); });
  if (!inherited) return call.Make();
  // Without the wait, nothing tells when the last of its tasks has started.
  const Word result = MakeWithHeader(
      call, waits ? &*inherited : new openmp::InheritedTaskState(*inherited), false, 2);
  if (waits) Unseen(openmp::EndGroup);
  return result;
}

// libomp has libgomp's functions too.
bool ReportsToTools(const OpenMpCall& call) {
  static const bool kReports = Unseen([&] {
    void* fork = FindVariable("__kmpc_fork_call");
    return ModuleRange(reinterpret_cast<Word>(fork))
        .Contains(reinterpret_cast<Word>(call.function));
  });
  return kReports;
}

Word FollowLibgomp(OpenMpCall& call) {
  static const char kUnnamedCritical = 0;
  const bool unnamed = call.role == Role::kCriticalStart || call.role == Role::kCriticalEnd;
  const Word lock = unnamed ? reinterpret_cast<Word>(&kUnnamedCritical) : call.arguments[0];
  switch (call.role) {
    case Role::kParallel:
    case Role::kParallelWithReductions:
      return Parallel(call);
    case Role::kBarrier:
      return Around(call, openmp::ArriveAtBarrier, openmp::LeaveBarrier);
    case Role::kCriticalStart:
    case Role::kLock:
      return Around(call, Nothing, [&] { Acquire(lock); });
    case Role::kCriticalEnd:
    case Role::kUnlock:
      return Around(
          call, [&] { Release(lock); }, Nothing);
    case Role::kTryLock: {
      const Word taken = call.Make();
      if (static_cast<std::uint32_t>(taken) != 0) Unseen([&] { Acquire(lock); });
      return taken;
    }
    case Role::kOrderedStart:
      return Around(call, Nothing, openmp::BeginOrdered);
    case Role::kOrderedEnd:
      return Around(call, openmp::EndOrdered, Nothing);
    case Role::kTask:
      return Task(call);
    case Role::kTaskLoop:
      return TaskLoop(call);
    case Role::kTaskWait:
      return Around(call, Nothing, openmp::WaitForChildren);
    case Role::kDependenceWait:
      return Around(call, Nothing, [&] { openmp::WaitFor(ReadDependences(call.arguments[0])); });
    case Role::kGroupStart:
      return Around(call, openmp::BeginGroup, Nothing);
    case Role::kGroupEnd:
      return Around(call, Nothing, openmp::EndGroup);
    default:
      return call.Make();
  }
}

// Clang turns a thread's sections into a loop, with no call between two. But the loop's bound is in
// memory that the runtime has seen, so it is loaded again after each section that makes a call.
void BeginStaticLoop(const OpenMpCall& call) {
  if ((reinterpret_cast<const std::int32_t*>(call.arguments[0])[1] & kWorkOfSections) == 0) return;
  const Word bound = call.arguments[5];
  ThreadOrder::OfThisThread().section_bound = bound;
  WatchedMemory::Mark({bound, bound + 1}, 1);
  openmp::NextSection();
}

void EndStaticLoop() {
  const Word bound = std::exchange(ThreadOrder::OfThisThread().section_bound, 0);
  if (bound == 0) return;
  WatchedMemory::Mark({bound, bound + 1}, -1);
  openmp::EndSections();
}

}  // namespace

Word OnOpenMpCall(OpenMpCall& call) {
  if (this_thread.depth > 0 || this_thread.busy || thread_observer.load() == nullptr)
    return call.Make();
  switch (call.role) {
    case Role::kThreadNumber:
      return Around(call, openmp::NoteThreadNumber, Nothing);
    case Role::kStaticStart:
      return Around(call, Nothing, [&] { BeginStaticLoop(call); });
    case Role::kStaticEnd:
      return Around(call, EndStaticLoop, Nothing);
    case Role::kUndeferredTask:
      return Around(
          call, [] { ThreadOrder::OfThisThread().next_task_is_undeferred = true; }, Nothing);
    case Role::kNextSection: {
      const Word number = call.Make();
      Unseen(static_cast<std::uint32_t>(number) != 0 ? openmp::NextSection : openmp::EndSections);
      return number;
    }
    default:
      return ReportsToTools(call) ? call.Make() : FollowLibgomp(call);
  }
}

}  // namespace rmacheck::recorder
