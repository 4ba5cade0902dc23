#include "recorder/accesses/thread_accesses.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>

#include "recorder/process/recording.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

constinit SpinLock threads_lock;
auto& threads = *new std::vector<ThreadAccesses*>;

void Destroy(void* pointer) {
  auto* thread = static_cast<ThreadAccesses*>(pointer);
  const Unobserved unobserved;
  if (thread_observer.load() == nullptr) return;
  // Whoever joins the thread comes after these accesses too.
  if (this_thread.order != nullptr || ThreadAccesses::AnyUnwritten())
    Release(static_cast<Word>(pthread_self()));
  this_thread.accesses = nullptr;
  const std::lock_guard guard(threads_lock);
  std::erase(threads, thread);
  delete thread;
}

}  // namespace

ThreadAccesses& ThreadAccesses::Create() {
  const Unobserved unobserved;
  static const pthread_key_t key = [] {
    pthread_key_t key;
    pthread_key_create(&key, Destroy);
    return key;
  }();
  auto* thread = new ThreadAccesses;
  pthread_setspecific(key, thread);
  const std::lock_guard guard(threads_lock);
  threads.push_back(thread);
  return *(this_thread.accesses = thread);
}

void ThreadAccesses::AddStackBuffer(Word address) {
  const std::lock_guard guard(threads_lock);
  for (ThreadAccesses* thread : threads) {
    if (thread->frames.stack().Contains(address)) return thread->frames.AddBuffer(address);
  }
}

bool ThreadAccesses::IsThreadLocal(Word address) {
  if (!thread_locals_) thread_locals_ = ThreadLocalRanges();
  return std::ranges::any_of(*thread_locals_, [&](Range range) { return range.Contains(address); });
}

void FlushAccesses() {
  if (!ThreadAccesses::AnyUnwritten()) return;
  if (const RecordingLock recording; recording) {
    recording->accesses->Flush();
  } else {
    this_thread.accesses->buffer.Take();
  }
}

void EndLifeOf(Range variables, Word place) {
  if (variables.size() == 0 || !WatchedMemory::MayHold(variables) ||
      !WatchedMemory::HasBufferIn(variables))
    return;
  if (const RecordingLock recording; recording) recording->accesses->EndScope(variables, place);
}

}  // namespace rmacheck::recorder
