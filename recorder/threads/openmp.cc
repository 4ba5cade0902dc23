#include "recorder/threads/openmp.h"

#include <algorithm>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/accesses/watched_memory.h"

namespace rmacheck::recorder::openmp {
namespace {

// With more, all memory that could be private counts as such.
constexpr std::size_t kMostRanges = 256;

Task* Current() { return this_thread.order != nullptr ? this_thread.order->task : nullptr; }
bool IsImplicit(const Task& task) { return task.frame != 0; }

Signal& BarrierOf(const InheritedTaskState& inherited) {
  return inherited.team->barriers[inherited.barriers % 2];
}

// Unlike the addresses of mutexes and atomics, these have a top bit set.
Word WritersOf(Word address) { return address | Word{1} << 63; }
Word ReadersOf(Word address) { return address | Word{1} << 62; }

void EndSection(Task& task) {
  if (!task.section) return;
  const ThreadClock knows = EndStrand();
  task.sections.Join(knows);
  SwitchTo(*task.strand);
  task.section.reset();
  for (const Range range : std::exchange(task.used_by_section, {})) {
    if (task.used_by_sections.size() < kMostRanges) task.used_by_sections.push_back(range);
  }
}

bool AnyOverlaps(const std::vector<Range>& ranges, Range memory) {
  return ranges.size() >= kMostRanges || std::ranges::any_of(ranges, [&](Range range) {
           return range.begin < memory.end && memory.begin < range.end;
         });
}

// It may run while the thread is writing its accesses, and so leaves them where they are.
void FollowThread(Task& task) {
  ThreadOrder& order = *this_thread.order;
  order.strand->knows.Join(order.history);
  order.strand->knows.Join(task.sections);
  order.strand->learned = true;
}

// Any of them may become a buffer after another thread has used it. Only the main thread's stack
// is never given to a thread that is not ordered after this one.
Range SharedVariables() {
  if (Current() != nullptr || this_thread.accesses == nullptr || !IsMainThread()) return {};
  const Frames& frames = this_thread.accesses->frames;
  return {frames.innermost(), frames.stack().end};
}

}  // namespace

std::shared_ptr<Team> Fork() {
  BecomeConcurrent();
  auto team = std::make_shared<Team>();
  team->start = Publish();
  team->shared_variables = SharedVariables();
  WatchedMemory::Add(team->shared_variables, WatchedMemory::Kind::kBuffer);
  return team;
}

void Join(Team& team) {
  WatchedMemory::Remove(team.shared_variables, WatchedMemory::Kind::kBuffer);
  for (Signal& barrier : team.barriers) barrier.Acquire();
}

void BeginImplicitTask(Task& task, std::shared_ptr<Team> team, Word frame) {
  ThreadOrder& order = ThreadOrder::OfThisThread();
  Learn(team->start);
  task.inherited.team = std::move(team);
  task.strand = order.strand;
  task.started = true;
  task.frame = frame;
  task.outer = std::exchange(order.task, &task);
}

void EndImplicitTask(Task& task) { this_thread.order->task = task.outer; }

void ArriveAtBarrier() {
  EndSections();
  if (Task* task = Current()) BarrierOf(task->inherited).Release();
}

void LeaveBarrier() {
  Task* task = Current();
  if (task == nullptr) return;
  BarrierOf(task->inherited).Acquire();
  ++task->inherited.barriers;
}

void BeginOrdered() {
  if (Task* task = Current()) task->inherited.team->ordered.Acquire();
}

void EndOrdered() {
  if (Task* task = Current()) task->inherited.team->ordered.Release();
}

void NextSection() {
  Task* task = Current();
  if (task == nullptr || !IsImplicit(*task)) return;
  EndSection(*task);
  task->section = Strand{.knows = Publish()};
  SwitchTo(*task->section);
  if (task->numbered) FollowThread(*task);
}

void EndSections() {
  Task* task = Current();
  if (task == nullptr || !task->section) return;
  EndSection(*task);
  Learn(std::exchange(task->sections, {}));
  task->used_by_sections.clear();
}

std::optional<InheritedTaskState> CreateTask(bool undeferred, bool final) {
  Task* creator = Current();
  if (creator == nullptr) return std::nullopt;
  if (!creator->children) creator->children = std::make_shared<Signal>();
  const InheritedTaskState& own = creator->inherited;
  return InheritedTaskState{.team = own.team,
                            .barriers = own.barriers,
                            .parent = creator->children,
                            .group = creator->groups.empty() ? own.group : creator->groups.back(),
                            .knows = Publish(),
                            .strand = undeferred || own.final ? this_thread.order->strand : nullptr,
                            .final = final || own.final};
}

void Resume(Task* task) {
  ThreadOrder& order = ThreadOrder::OfThisThread();
  order.task = task;
  if (task == nullptr) return SwitchTo(order.own);
  const bool starts = !std::exchange(task->started, true);
  if (starts && task->inherited.strand != nullptr) task->strand = task->inherited.strand;
  SwitchTo(task->section ? *task->section : *task->strand);
  if (!starts) return;
  Learn(task->inherited.knows);
  WaitFor(task->inherited.dependences);
}

void EndTask() {
  Task& task = *Current();
  const InheritedTaskState& inherited = task.inherited;
  for (const auto [address, writes] : inherited.dependences)
    Release(writes ? WritersOf(address) : ReadersOf(address));
  inherited.parent->Release();
  if (inherited.group) inherited.group->Release();
  BarrierOf(inherited).Release();
  if (inherited.strand == nullptr) this_thread.order->history.Join(EndStrand());
}

void WaitForChildren() {
  Task* task = Current();
  if (task != nullptr && task->children) task->children->Acquire();
}

void WaitFor(const std::vector<Dependence>& dependences) {
  for (const auto [address, writes] : dependences) {
    Acquire(WritersOf(address));
    if (writes) Acquire(ReadersOf(address));
  }
}

void BeginGroup() {
  if (Task* task = Current()) task->groups.push_back(std::make_shared<Signal>());
}

void EndGroup() {
  Task* task = Current();
  if (task == nullptr || task->groups.empty()) return;
  task->groups.back()->Acquire();
  task->groups.pop_back();
}

void NoteThreadNumber() {
  Task* task = Current();
  if (task == nullptr) return;
  if (IsImplicit(*task) && !task->section) {
    task->numbered = true;
  } else {
    FollowThread(*task);
  }
}

void NoteAllocation(Range block) {
  Task* task = Current();
  if (task != nullptr && IsImplicit(*task) && task->allocations.size() < kMostRanges)
    task->allocations.push_back(block);
}

void NoteUse(Range memory) {
  Task* task = Current();
  if (task == nullptr || (IsImplicit(*task) && !task->section)) return;
  ThreadAccesses& thread = ThreadAccesses::OfThisThread();
  if (thread.IsThreadLocal(memory.begin)) return FollowThread(*task);
  if (!task->section) return;
  const bool in_own_frame = Range{thread.frames.stack().begin, task->frame}.Contains(memory.begin);
  if (!in_own_frame && !AnyOverlaps(task->allocations, memory)) return;
  if (AnyOverlaps(task->used_by_sections, memory)) FollowThread(*task);
  if (task->used_by_section.size() < kMostRanges) task->used_by_section.push_back(memory);
}

void NoteEndOfLife(Range variables) {
  if (Task* task = Current())
    std::erase_if(task->used_by_section, [&](Range used) { return variables.Contains(used); });
}

}  // namespace rmacheck::recorder::openmp
