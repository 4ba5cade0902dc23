#include "checker/systems/program/spin_loop_detector.h"

#include <algorithm>

namespace rmacheck::steering {

std::int64_t SpinLoopDetector::Add(std::uint64_t signature) {
  const std::int64_t call = first_ + std::ssize(entries_);
  const auto latest = latest_.try_emplace(signature, -1).first;
  entries_.push_back({.signature = signature, .previous = std::exchange(latest->second, call)});
  return call;
}

SpinLoopDetector::Entry* SpinLoopDetector::Find(std::int64_t call) {
  return call >= first_ ? &entries_[call - first_] : nullptr;
}

void SpinLoopDetector::Forget(std::int64_t end) {
  for (; first_ < end; ++first_) {
    const auto latest = latest_.find(entries_.front().signature);
    if (latest->second == first_) latest_.erase(latest);
    entries_.pop_front();
  }
}

void SpinLoopDetector::Saw(std::int64_t call, const ObservedValue& observed) {
  Entry* const entry = Find(call);
  if (entry == nullptr) return;
  const Entry* const before = Find(entry->previous);
  const std::size_t position = entry->observations.size();
  entry->observations.push_back(observed);
  // The loop may end on this news, however little else has changed.
  if (before != nullptr && position < before->observations.size() &&
      before->observations[position].value != observed.value)
    Forget(call);
}

std::optional<std::int64_t> SpinLoopDetector::RoundBefore(std::int64_t call) const {
  if (call < first_) return std::nullopt;
  const std::int64_t previous = at(call).previous;
  if (previous < first_ || call - previous > kLongestRound) return std::nullopt;
  // A loop that scans takes the same lock in each round, and then asks for something else.
  const std::int64_t length = call - previous;
  const std::int64_t end = std::min(call + length, first_ + std::ssize(entries_));
  return Repeat(call, end, length) ? std::optional(previous) : std::nullopt;
}

bool SpinLoopDetector::Repeat(std::int64_t begin, std::int64_t end, std::int64_t distance) const {
  for (std::int64_t call = begin; call < end; ++call) {
    if (at(call).signature != at(call - distance).signature) return false;
  }
  return true;
}

std::int64_t SpinLoopDetector::CountRoundsBefore(std::int64_t call) {
  std::int64_t rounds = 0;
  for (std::optional<std::int64_t> start = RoundBefore(call); start && at(*start).moved;
       start = RoundBefore(*start)) {
    ++rounds;
    if (at(*start).counted_from != first_) continue;
    rounds += at(*start).rounds;
    break;
  }
  Find(call)->counted_from = first_;
  return Find(call)->rounds = rounds;
}

}  // namespace rmacheck::steering
