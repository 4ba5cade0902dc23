#include "recorder/process/pending_fetches.h"

#include <algorithm>

#include "recorder/heap/known_blocks.h"

namespace rmacheck::recorder {

void PendingFetches::Add(std::uint64_t index, const Event& event, Word first, std::int64_t bytes) {
  if (event.peer >= std::ssize(queues_)) queues_.resize(event.peer + 1);
  Queue& queue = queues_[event.peer];
  if (queue.fetches.empty()) {
    queue.busy_position = busy_targets_.size();
    busy_targets_.push_back(event.peer);
  }
  queue.fetches.push_back({{index, event}, first, bytes});
}

void PendingFetches::Complete(Recording& recording, Fetch& fetch) {
  if (fetch.bytes == 0) return;
  if (const auto value = ReadValue(recording.blocks, fetch.first, fetch.bytes)) {
    fetch.promise.event.fetched = *value;
    fetch.promise.event.flags |= flag::kHasFetched;
  }
  recording.log.Keep(fetch.promise);
  fetch.bytes = 0;
}

void PendingFetches::Clear(Queue& queue) {
  queue.fetches.clear();
  queue.complete = 0;
  busy_targets_[queue.busy_position] = busy_targets_.back();
  queues_[busy_targets_.back()].busy_position = queue.busy_position;
  busy_targets_.pop_back();
}

void PendingFetches::CompleteOne(Recording& recording, std::int64_t target, std::uint64_t index) {
  if (target >= std::ssize(queues_)) return;
  Queue& queue = queues_[target];
  const auto fetch = std::ranges::lower_bound(
      queue.fetches, index, {}, [](const Fetch& fetch) { return fetch.promise.index; });
  if (fetch == queue.fetches.end() || fetch->promise.index != index || fetch->bytes == 0) return;
  Complete(recording, *fetch);
  if (++queue.complete == queue.fetches.size()) return Clear(queue);
  // Swept in batches, so that completing many requests one by one stays linear.
  if (queue.complete > queue.fetches.size() / 2) {
    std::erase_if(queue.fetches, [](const Fetch& fetch) { return fetch.bytes == 0; });
    queue.complete = 0;
  }
}

void PendingFetches::CompleteTargetSlowly(Recording& recording, std::int64_t target) {
  if (target < 0 || target >= std::ssize(queues_) || queues_[target].fetches.empty()) return;
  for (Fetch& fetch : queues_[target].fetches) Complete(recording, fetch);
  Clear(queues_[target]);
}

void PendingFetches::CompleteAll(Recording& recording) {
  while (!busy_targets_.empty()) CompleteTargetSlowly(recording, busy_targets_.back());
}

}  // namespace rmacheck::recorder
