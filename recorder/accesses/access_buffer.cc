#include "recorder/accesses/access_buffer.h"

#include <algorithm>
#include <utility>

#include "recorder/process/recording.h"

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostSpans = 1 << 16;
constexpr std::size_t kMostPolledWords = 4;

bool Matters(const WatchedMemory::Stretch& stretch, Word key) {
  return stretch.kind != WatchedMemory::Kind::kUnwatched &&
         (stretch.kind != WatchedMemory::Kind::kBlank || (key & 1) == 0);
}

}  // namespace

void AccessBuffer::Restart(Run& run, Range access) {
  if (run.group->writes()) ++stores_;
  run.begin = access.begin;
  run.end = access.end;
}

bool AccessBuffer::Absorb(Range access, Word key) {
  Run& run = RunOf(key);
  if (run.key != key || access.begin < run.floor || access.end > run.limit) return false;
  if (run.group == nullptr) return run.generation == WatchedMemory::generation();
  if (access.end == run.begin) {
    run.begin = access.begin;
    return true;
  }
  AccessGroup& group = *run.group;
  // In one comparison, since scattered accesses defeat the prediction of either half.
  if (std::max(access.end, run.end) - std::min(access.begin, run.begin) != run.end - run.begin) {
    if (!group.spans.Mark({run.begin, run.end})) return false;
    Restart(run, access);
    return true;
  }
  if (group.writes()) {
    ++stores_;
    return true;
  }
  // The same word again, and it is volatile or the MPI calls in between found nothing. A loop that
  // stores too is working, not waiting.
  const bool waits = (group.flags & flag::kVolatile) != 0 || group.calls != calls_;
  const bool idle = std::exchange(group.stores, stores_) == stores_;
  if (idle && waits) group.flags |= flag::kPolling;
  rereads_ =
      idle && (group.flags & flag::kPolling) != 0 ? std::min(rereads_ + 1, kRereadsOfSpin) : 0;
  return true;
}

void AccessBuffer::Add(Range access, Word key, std::int64_t flags) {
  Run& run = RunOf(key);
  if (run.key == key && run.group != nullptr && Range{run.floor, run.limit}.Contains(access)) {
    spans_ += run.group->spans.Add(Range{run.begin, run.end}) ? 1 : 0;
    run.group->spans.ConsiderMarking({run.floor, run.limit});
    return Restart(run, access);
  }
  while (access.begin < access.end) {
    const std::uint32_t generation = WatchedMemory::generation();
    const WatchedMemory::Stretch stretch = WatchedMemory::Find(access.begin);
    const Range part{access.begin, std::min(access.end, stretch.range.end)};
    const bool was_open = run.group != nullptr;
    if (Matters(stretch, key)) {
      if (was_open) End(run);
      if (!was_open) open_.push_back(&run);
      run = {.key = key,
             .end = part.end,
             .limit = stretch.range.end,
             .begin = part.begin,
             .floor = stretch.range.begin,
             .group = &GroupOf(key, stretch, flags)};
    } else if (!was_open) {
      run = {.key = key,
             .limit = stretch.range.end,
             .floor = stretch.range.begin,
             .generation = generation};
    }
    access.begin = part.end;
  }
}

bool AccessBuffer::Add(const Span& span, Word key) {
  const WatchedMemory::Stretch stretch = WatchedMemory::Find(span.begin);
  if (!stretch.range.Contains(span.hull())) return false;
  if (Matters(stretch, key)) spans_ += GroupOf(key, stretch, 0).spans.Add(span) ? 1 : 0;
  return true;
}

AccessGroup& AccessBuffer::GroupOf(Word key, const WatchedMemory::Stretch& stretch,
                                   std::int64_t flags) {
  AccessGroup*& group = by_key_and_stretch_[{key, stretch.range.begin}];
  if (group == nullptr) {
    const Origin origin{key >> 1, reinterpret_cast<Word>(__builtin_frame_address(0))};
    group = &groups_.emplace_back(AccessGroup{.key = key,
                                              .stretch = stretch,
                                              .stack = StackCache::OfThisThread().Capture(origin),
                                              .flags = flags,
                                              .calls = calls_,
                                              .stores = stores_});
    is_outside_ |= stretch.kind == WatchedMemory::Kind::kOutside;
    const Recording* recording = Recording::Current();
    if (group->writes() && recording != nullptr) group->time = recording->log.Now();
  }
  if (group->writes()) ++stores_;
  return *group;
}

void AccessBuffer::End(Run& run) {
  spans_ += run.group->spans.Add(Range{run.begin, run.end}) ? 1 : 0;
  run = {};
}

void AccessBuffer::EndAll() {
  for (Run* run : open_) End(*run);
  open_.clear();
  spans_ = 0;
  for (AccessGroup& group : groups_) {
    group.spans.Compact();
    spans_ += group.spans.all().size();
  }
}

bool AccessBuffer::IsFull() {
  if (is_outside_) return true;
  if (spans_ < kMostSpans) return false;
  EndAll();
  return spans_ > kMostSpans / 2;
}

bool AccessBuffer::HasOnlyPolled() {
  return groups_.size() <= kMostPolledWords && open_.size() == groups_.size() &&
         std::ranges::all_of(open_, [](const Run* run) {
           return !run->group->writes() && run->group->spans.all().empty() &&
                  run->end - run->begin <= kMaxValueBytes;
         });
}

std::deque<AccessGroup> AccessBuffer::Take() {
  EndAll();
  spans_ = 0;
  is_outside_ = false;
  by_key_and_stretch_.clear();
  return std::exchange(groups_, {});
}

}  // namespace rmacheck::recorder
