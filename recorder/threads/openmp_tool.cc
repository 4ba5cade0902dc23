#include "recorder/threads/openmp_hooks.h"

#include <sched.h>

#include <chrono>
#include <map>
#include <mutex>
#include <span>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/process/unobserved.h"
#include "recorder/threads/openmp.h"
#include "recorder/threads/synchronisation.h"

namespace rmacheck::recorder {
namespace {

using openmp::Task;

// The numbers and layouts are those of the OpenMP specification, so building needs no omp-tools.h.
using Data = void*;
using Lookup = void* (*)(const char* name);
enum Callback : int {
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskCreate = 5,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kMutexReleased = 17,
  kDependences = 18,
  kSyncRegion = 23,
  kMutexAcquired = 27,
  kFlush = 29,
};
constexpr int kBegin = 1;
constexpr int kInitialTask = 0x1;
constexpr int kFinalTask = 0x20000000;
enum Status : int {
  kComplete = 1,
  kCancel = 3,
  kDetach,
  kEarlyFulfill,
  kLateFulfill,
  kTaskWaitComplete = 8
};
enum RegionKind : int { kTaskWait = 5, kTaskGroup, kReduction };
enum DependenceType : int { kIn = 1, kSource = 5, kSink };
struct ToolDependence {
  Word variable;
  int type;
};

int (*get_task_memory)(void** address, std::size_t* size, int block);

// libomp reports a release after the next thread may have got the mutex, which has to wait for
// that.
class Handovers {
 public:
  void Take(Word mutex) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (Exchange(mutex, true) && std::chrono::steady_clock::now() < deadline) sched_yield();
  }
  void Give(Word mutex) { Exchange(mutex, false); }

 private:
  bool Exchange(Word mutex, bool held) {
    const std::lock_guard guard(lock_);
    return std::exchange(held_[mutex], held);
  }

  SpinLock lock_;
  std::map<Word, bool> held_;
};
Handovers& handovers = *new Handovers;

Task* TaskOf(const Data* data) { return data != nullptr ? static_cast<Task*>(*data) : nullptr; }

void ParallelBegin(Data*, const void*, Data* parallel) {
  *parallel = new std::shared_ptr<openmp::Team>(openmp::Fork());
}

void ParallelEnd(Data* parallel) {
  const std::unique_ptr<std::shared_ptr<openmp::Team>> team(
      static_cast<std::shared_ptr<openmp::Team>*>(std::exchange(*parallel, nullptr)));
  if (team) openmp::Join(**team);
}

void ImplicitTask(int endpoint, Data* parallel, Data* data, unsigned, unsigned, int flags) {
  if ((flags & kInitialTask) != 0) return;
  if (endpoint == kBegin) {
    *data = nullptr;
    if (*parallel == nullptr) return;
    *data = new Task;
    // The runtime's frames above this one hold no buffers.
    const Word frame = ThreadAccesses::OfThisThread().frames.innermost();
    openmp::BeginImplicitTask(*TaskOf(data),
                              *static_cast<std::shared_ptr<openmp::Team>*>(*parallel), frame);
  } else if (const std::unique_ptr<Task> task{TaskOf(data)}) {
    *data = nullptr;
    // A team of one has no closing barrier.
    openmp::ArriveAtBarrier();
    openmp::EndImplicitTask(*task);
  }
}

void SyncRegion(int kind, int endpoint) {
  const bool begins = endpoint == kBegin;
  if (kind == kTaskWait) {
    if (!begins) openmp::WaitForChildren();
  } else if (kind == kTaskGroup) {
    begins ? openmp::BeginGroup() : openmp::EndGroup();
  } else if (kind != kReduction) {
    begins ? openmp::ArriveAtBarrier() : openmp::LeaveBarrier();
  }
}

// libomp calls every task undeferred that it runs at once, as all are in a team of one.
void TaskCreate(Data*, const void*, Data* data, int flags) {
  const bool undeferred = std::exchange(ThreadOrder::OfThisThread().next_task_is_undeferred, false);
  std::optional<openmp::InheritedTaskState> inherited =
      openmp::CreateTask(undeferred, (flags & kFinalTask) != 0);
  *data = inherited ? new Task{.inherited = std::move(*inherited)} : nullptr;
}

void Dependences(Data* data, const ToolDependence* dependences, int count) {
  for (const ToolDependence& dependence : std::span(dependences, count)) {
    if (dependence.type == kSource) return openmp::EndOrdered();
    if (dependence.type == kSink) return openmp::BeginOrdered();
    if (Task* task = TaskOf(data))
      task->inherited.dependences.push_back({dependence.variable, dependence.type != kIn});
  }
}

void TaskSchedule(Data* prior, int status, Data* next) {
  if (status == kEarlyFulfill || status == kLateFulfill) return;
  const bool ends =
      status == kComplete || status == kCancel || status == kDetach || status == kTaskWaitComplete;
  const std::unique_ptr<Task> ended(ends ? TaskOf(prior) : nullptr);
  if (ended) *prior = nullptr;
  if (status == kTaskWaitComplete) {
    if (ended) openmp::WaitFor(ended->inherited.dependences);
    return;
  }
  if (ended) {
    openmp::Resume(ended.get());
    void* memory = nullptr;
    std::size_t size = 0;
    // The runtime gives a task's own variables to the next, without malloc.
    if (get_task_memory != nullptr) get_task_memory(&memory, &size, 0);
    EndLifeOf({reinterpret_cast<Word>(memory), reinterpret_cast<Word>(memory) + size}, 0);
    openmp::EndTask();
  }
  openmp::Resume(TaskOf(next));
}

void MutexAcquired(int, Word mutex) {
  handovers.Take(mutex);
  Acquire(mutex);
}

void MutexReleased(int, Word mutex) {
  Release(mutex);
  handovers.Give(mutex);
}

void Flush() { OrderFence(__ATOMIC_SEQ_CST); }

template <auto kFunction>
struct Guarded;

template <typename... Parameters, void (*kFunction)(Parameters...)>
struct Guarded<kFunction> {
  static void Run(Parameters... parameters) {
    if (thread_observer.load() == nullptr) return;
    const Unobserved unobserved;
    kFunction(parameters...);
  }
};

int Initialize(Lookup lookup, int, Data*) {
  const Unobserved unobserved;
  IgnoreSyncsOf(ModuleRange(reinterpret_cast<Word>(lookup)));
  get_task_memory = reinterpret_cast<decltype(get_task_memory)>(lookup("ompt_get_task_memory"));
  const auto set = reinterpret_cast<int (*)(Callback, Word)>(lookup("ompt_set_callback"));
  const auto follow = [&](Callback callback, auto* function) {
    set(callback, reinterpret_cast<Word>(function));
  };
  follow(kParallelBegin, Guarded<ParallelBegin>::Run);
  follow(kParallelEnd, Guarded<ParallelEnd>::Run);
  follow(kImplicitTask, Guarded<ImplicitTask>::Run);
  follow(kSyncRegion, Guarded<SyncRegion>::Run);
  follow(kTaskCreate, Guarded<TaskCreate>::Run);
  follow(kDependences, Guarded<Dependences>::Run);
  follow(kTaskSchedule, Guarded<TaskSchedule>::Run);
  follow(kMutexAcquired, Guarded<MutexAcquired>::Run);
  follow(kMutexReleased, Guarded<MutexReleased>::Run);
  follow(kFlush, Guarded<Flush>::Run);
  return 1;
}

}  // namespace

void* OpenMpTool() {
  static struct {
    decltype(&Initialize) initialize = Initialize;
    void (*finalize)(Data*) = [](Data*) {};
    Data data = nullptr;
  } tool;
  return &tool;
}

}  // namespace rmacheck::recorder
