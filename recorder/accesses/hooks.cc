#include "recorder/accesses/hooks.h"

#include <algorithm>
#include <array>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/files/file_calls.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "recorder/threads/openmp.h"
#include "recorder/threads/openmp_hooks.h"
#include "recorder/threads/synchronisation.h"

namespace rmacheck::recorder {
namespace {

constinit std::array<Range, 64> modules;
constinit std::atomic<std::size_t> module_count = 0;

// What MPI runs, such as a reduction operator, works on MPI's behalf.
bool IsProgramRunning() {
  return this_thread.depth == 0 && !this_thread.busy && Recording::Current() != nullptr;
}

// The loop waits for another rank, which may need this one to make way.
void YieldIfSpinning(AccessBuffer& buffer, Word place) {
  if (!buffer.TakeSpin() || (spin_listener == nullptr && settings.simulator == nullptr)) return;
  const Unobserved unobserved;
  if (spin_listener == nullptr) return settings.simulator->yield();
  spin_listener({place, reinterpret_cast<Word>(__builtin_frame_address(0))});
}

[[gnu::noinline]] void TouchSlowly(Range access, Word key, std::int64_t flags) {
  ThreadAccesses* thread = this_thread.accesses;
  if (thread != nullptr && thread->buffer.Absorb(access, key))
    return YieldIfSpinning(thread->buffer, AccessBuffer::PlaceOf(key));
  if (!IsProgramRunning()) return;
  const Unobserved unobserved;
  if (this_thread.order != nullptr && this_thread.order->section_bound == access.begin)
    return openmp::NextSection();
  AccessBuffer& buffer = ThreadAccesses::OfThisThread().buffer;
  buffer.Add(access, key, flags);
  if (buffer.IsFull()) FlushAccesses();
}

template <bool kWrites, std::int64_t kFlags = 0>
void Touch(Word address, Word size, Word place) {
  if (!WatchedMemory::MayHold(address)) return;
  const Word key = AccessBuffer::KeyOf(place, kWrites);
  ThreadAccesses* thread = this_thread.accesses;
  if (thread != nullptr && thread->buffer.Extend(address, size, key)) return;
  TouchSlowly({address, address + size}, key, kFlags);
}

template <bool kWrites, std::int64_t kFlags = 0>
void TouchRange(Word address, Word size, Word place) {
  if (size == 0 || !WatchedMemory::MayHold({address, address + size})) return;
  const Word key = AccessBuffer::KeyOf(place, kWrites);
  ThreadAccesses* thread = this_thread.accesses;
  if (thread != nullptr && thread->buffer.Extend(address, size, key)) return;
  TouchSlowly({address, address + size}, key, kFlags);
}

// Fewer runs are cheaper to take one by one.
constexpr Word kFewestRepeatsAtOnce = 8;

template <bool kWrites>
void TouchSpan(const Span& span, Word place) {
  if (!WatchedMemory::MayHold(span.hull())) return;
  if (span.repeats >= kFewestRepeatsAtOnce) {
    if (!IsProgramRunning()) return;
    const Unobserved unobserved;
    AccessBuffer& buffer = ThreadAccesses::OfThisThread().buffer;
    if (buffer.Add(span, AccessBuffer::KeyOf(place, kWrites))) {
      if (buffer.IsFull()) FlushAccesses();
      return;
    }
  }
  for (Word run = 0; run <= span.repeats; ++run)
    TouchRange<kWrites>(span.begin + run * span.stride, span.size, place);
}

void TouchInLoop(const instrument::LoopAccesses& loop, bool writes, Word place) {
  if (loop.size == 0 || loop.count == 0 || loop.outer_count == 0) return;
  const auto touch = writes ? TouchSpan<true> : TouchSpan<false>;
  const Span inner = Span::Of(loop.address, loop.size, loop.step, loop.count);
  if (inner.repeats == 0)
    return touch(Span::Of(inner.begin, inner.size, loop.outer_step, loop.outer_count), place);
  // The loops may go down the columns of an array.
  const Span outer = Span::Of(loop.address, loop.size, loop.outer_step, loop.outer_count);
  if (outer.repeats == 0)
    return touch(Span::Of(outer.begin, outer.size, loop.step, loop.count), place);
  for (Word round = 0; round < loop.outer_count; ++round)
    touch({inner.begin + round * loop.outer_step, inner.size, inner.repeats, inner.stride}, place);
}

void Enter(Word stack_pointer, Word return_address, Word place) {
  if (this_thread.accesses == nullptr && (this_thread.busy || thread_observer.load() == nullptr))
    return;
  ThreadAccesses::OfThisThread().frames.Enter(stack_pointer, return_address, place);
}

[[gnu::noinline]] void EndFrame(Frames& frames, Word place) {
  const Word end = frames.EndOfLeftFrame();
  if (!frames.HasBufferBelow(end) || !IsProgramRunning()) return;
  const Unobserved unobserved;
  const RecordingLock recording;
  const std::optional<Word> lowest = recording ? frames.DropBuffers(end) : std::nullopt;
  if (lowest && (IsConcurrent() || WatchedMemory::HasBufferIn({*lowest, end}) ||
                 WatchedMemory::HasWindowIn({*lowest, end})))
    recording->accesses->EndScope({*lowest, end}, place);
}

void Leave(Word place) {
  ThreadAccesses* thread = this_thread.accesses;
  if (thread != nullptr && thread->frames.Leave(reinterpret_cast<Word>(__builtin_frame_address(0))))
    EndFrame(thread->frames, place);
}

bool IsWatched(Word address) {
  return WatchedMemory::MayHold(address) &&
         WatchedMemory::Find(address).kind <= WatchedMemory::Kind::kBuffer;
}

// False if the thread has just done the same, as one that spins does.
bool IsNew(std::array<ThreadAccesses::Atomic, 8>& latest, Word address, Word value) {
  const ThreadAccesses::Atomic& entry = latest[address / sizeof(int) % latest.size()];
  return entry.address != address || entry.value != value;
}

void WriteAtomic(Op op, Range word, Word value, std::int64_t flags, Word place) {
  WriteFileEvents();
  const RecordingLock recording;
  if (!recording) return;
  recording->accesses->WriteAtomic(op, word, flags,
                                   {place, reinterpret_cast<Word>(__builtin_frame_address(0))});
  auto& latest =
      op == Op::kLoad ? this_thread.accesses->atomic_loads : this_thread.accesses->atomic_stores;
  latest[word.begin / sizeof(int) % latest.size()] = {word.begin, value};
}

void BeforeAtomicStore(Word address, Word size, int order, Word place) {
  if ((!IsConcurrent() && !WatchedMemory::MayHold(address)) || !IsProgramRunning()) return;
  const Unobserved unobserved;
  if (IsWatched(address)) {
    ThreadAccesses& thread = ThreadAccesses::OfThisThread();
    const std::int64_t flags = flag::kAtomic | (Releases(order) ? 0 : flag::kRelaxed);
    if (IsNew(thread.atomic_stores, address, flags) || !thread.buffer.HasOnlyPolled())
      WriteAtomic(Op::kStore, {address, address + size}, flags, flags, place);
  }
  if (IsConcurrent()) OrderAtomicStore(address, order);
}

void AfterAtomicLoad(Word address, Word size, int order, Word value, Word place) {
  if ((!IsConcurrent() && !WatchedMemory::MayHold(address)) || !IsProgramRunning()) return;
  const Unobserved unobserved;
  if (IsConcurrent()) OrderAtomicLoad(address, order);
  if (!IsWatched(address)) return;
  ThreadAccesses& thread = ThreadAccesses::OfThisThread();
  const Range word{address, address + size};
  const std::int64_t flags =
      flag::kAtomic | flag::kPolling | (Acquires(order) ? 0 : flag::kRelaxed);
  if (IsNew(thread.atomic_loads, address, value) || !thread.buffer.HasOnlyPolled())
    return WriteAtomic(Op::kLoad, word, value, flags, place);
  // Others may have changed the word and changed it back, so the latest such load is written too.
  const Word key = AccessBuffer::KeyOf(place, false);
  if (!thread.buffer.Absorb(word, key)) thread.buffer.Add(word, key, flags);
  YieldIfSpinning(thread.buffer, place);
}

void Fence(int order) {
  if ((!IsConcurrent() && !AccessRecorder::SharesMemory()) || !IsProgramRunning()) return;
  const Unobserved unobserved;
  if (AccessRecorder::SharesMemory()) {
    const RecordingLock recording;
    if (recording) recording->accesses->WriteFence(Releases(order), Acquires(order));
  }
  if (IsConcurrent()) OrderFence(order);
}

constexpr instrument::Hooks kHooks{.load = Touch<false>,
                                   .store = Touch<true>,
                                   .volatile_load = Touch<false, flag::kVolatile>,
                                   .load_range = TouchRange<false, kInBulk>,
                                   .store_range = TouchRange<true>,
                                   .enter = Enter,
                                   .leave = Leave,
                                   .before_atomic_store = BeforeAtomicStore,
                                   .after_atomic_load = AfterAtomicLoad,
                                   .fence = Fence,
                                   .openmp = OnOpenMpCall,
                                   .loop = TouchInLoop};

}  // namespace

const instrument::Hooks* AttachModule(Word address) {
  const Unobserved unobserved;
  if (!settings.instrumented) {
    if (Recording::Current() != nullptr) return nullptr;
    settings.instrumented = true;
    ObserveThreads(OpenMpTool());
  }
  settings.sees_thread_order |= ExecutableRange().Contains(address);
  if (const std::size_t position = module_count; position < modules.size()) {
    modules[position] = ModuleRange(address);
    module_count = position + 1;
  }
  return &kHooks;
}

bool IsInstrumented(Word address) {
  return std::any_of(modules.begin(), modules.begin() + module_count,
                     [&](Range module) { return module.Contains(address); });
}

}  // namespace rmacheck::recorder
