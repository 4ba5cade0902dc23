#include "recorder/threads/strand.h"

#include <pthread.h>

#include <array>
#include <mutex>
#include <unordered_map>

#include "recorder/accesses/thread_accesses.h"
#include "recorder/files/file_calls.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

constinit std::atomic<bool> concurrent = false;

// Nothing says when an atomic word dies, so past a limit, objects share a Signal. That adds order.
class Signals {
 public:
  // Null if it has never been released, unless `create`.
  Signal* Find(Word object, bool create) {
    Shard& shard = shards_[object / sizeof(Word) % shards_.size()];
    const std::lock_guard guard(shard.lock);
    if (const auto found = shard.signals.find(object); found != shard.signals.end())
      return &found->second;
    if (shard.signals.size() == kMostInShard) return &shard.overflow;
    return create ? &shard.signals[object] : nullptr;
  }

 private:
  static constexpr std::size_t kMostInShard = 4096;

  struct Shard {
    SpinLock lock;
    std::unordered_map<Word, Signal> signals;
    Signal overflow;
  };

  std::array<Shard, 61> shards_;
};

Signals& AllSignals() {
  static auto* const signals = new Signals;
  return *signals;
}

void EndThread(void* order) {
  const Unobserved unobserved;
  if (Recording::Current() != nullptr) {
    Release(static_cast<Word>(pthread_self()));
    EndStrand();
  }
  this_thread.order = nullptr;
  delete static_cast<ThreadOrder*>(order);
}

}  // namespace

bool ThreadClock::Includes(const ThreadClock& other) const {
  for (std::size_t lane = 0; lane < other.releases_.size(); ++lane) {
    if (Of(lane) < other.releases_[lane]) return false;
  }
  return true;
}

void ThreadClock::Set(std::size_t lane, std::uint32_t releases) {
  if (lane >= releases_.size()) releases_.resize(lane + 1);
  releases_[lane] = releases;
}

void ThreadClock::Join(const ThreadClock& other) {
  for (std::size_t lane = other.releases_.size(); lane-- > 0;) {
    if (Of(lane) < other.releases_[lane]) Set(lane, other.releases_[lane]);
  }
}

ThreadOrder& ThreadOrder::Create() {
  static const pthread_key_t key = [] {
    pthread_key_t key;
    pthread_key_create(&key, EndThread);
    return key;
  }();
  this_thread.order = new ThreadOrder;
  pthread_setspecific(key, this_thread.order);
  return *this_thread.order;
}

void Signal::Release() {
  const ThreadClock& knows = Publish();
  const std::lock_guard guard(lock_);
  knows_.Join(knows);
}

void Signal::Acquire() {
  ThreadClock news;
  {
    const std::lock_guard guard(lock_);
    if (ThreadOrder::OfThisThread().strand->knows.Includes(knows_)) return;
    news = knows_;
  }
  Learn(news);
}

bool IsConcurrent() { return concurrent.load(std::memory_order_relaxed); }
void BecomeConcurrent() { concurrent = true; }

void Release(Word object) {
  if (!Publish().empty()) AllSignals().Find(object, /*create=*/true)->Release();
}

void Acquire(Word object) {
  if (Signal* signal = AllSignals().Find(object, /*create=*/false)) signal->Acquire();
}

const ThreadClock& Publish() {
  WriteFileEvents();
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  if (!strand.wrote && !ThreadAccesses::AnyUnwritten()) return strand.knows;
  if (const RecordingLock recording; recording) {
    if (recording->accesses) recording->accesses->Flush();
    recording->lanes->Release();
  }
  return strand.knows;
}

void Learn(const ThreadClock& news) {
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  if (strand.knows.Includes(news)) return;
  WriteFileEvents();
  FlushAccesses();
  strand.knows.Join(news);
  strand.learned = true;
}

void SwitchTo(Strand& strand) {
  WriteFileEvents();
  FlushAccesses();
  ThreadOrder::OfThisThread().strand = &strand;
}

ThreadClock EndStrand() {
  WriteFileEvents();
  Strand& strand = *ThreadOrder::OfThisThread().strand;
  if (strand.lane < 0 && !ThreadAccesses::AnyUnwritten()) return strand.knows;
  if (const RecordingLock recording; recording) {
    if (recording->accesses) recording->accesses->Flush();
    recording->lanes->Release();
    recording->lanes->GiveUp();
  }
  return strand.knows;
}

}  // namespace rmacheck::recorder
