#include "traces/binary/reading/readers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

namespace rmacheck::binary {
namespace {

// Over all ranks.
constexpr std::size_t kMostWaitingEvents = 1 << 16;
constexpr std::size_t kFewestWaitingEvents = 256;

}  // namespace

// Reads a rank's events, and keeps those of each thread that has joined until it asks for them.
class ThreadReaders::Sorter {
 public:
  Sorter(OpenRank open_rank, std::size_t room) : open_rank_(std::move(open_rank)), room_(room) {}

  bool Join(std::int32_t number) {
    const std::lock_guard guard(mutex_);
    return batches_ == 0 && tracks_.try_emplace(number).second;
  }

  void Leave(std::int32_t number) {
    const std::lock_guard guard(mutex_);
    if (const auto track = tracks_.extract(number)) waiting_ -= track.mapped().events.size();
  }

  // Fills the empty `events`. If the thread's next lie too far ahead of those of the others, it
  // instead returns a sorter for it alone, which goes on from here.
  std::shared_ptr<Sorter> Read(std::int32_t number, std::vector<Event>& events) {
    const std::lock_guard guard(mutex_);
    Track& track = tracks_.at(number);
    while (track.events.empty() && !has_ended_) {
      if (waiting_ > room_) return Detach(number);
      SortBatch();
    }
    waiting_ -= track.events.size();
    events.swap(track.events);
    return nullptr;
  }

 private:
  struct Track {
    std::vector<Event> events;
    std::optional<Event> interrupted;
  };

  std::shared_ptr<Sorter> Detach(std::int32_t number) {
    auto own = std::make_shared<Sorter>(open_rank_, room_);
    own->rank_ = open_rank_();
    for (; own->batches_ < batches_; ++own->batches_) own->rank_->Read();
    own->current_ = current_;
    own->tracks_.insert(tracks_.extract(number));
    return own;
  }

  void SortBatch() {
    if (batches_++ == 0) rank_ = open_rank_();
    const std::span<const Event> batch = rank_->Read();
    auto track = tracks_.find(current_);
    for (const Event& event : batch) {
      if (event.op == Op::kThread) {
        track = tracks_.find(current_ = event.thread);
      } else if (event.op == Op::kCut) {
        for (auto& [number, each] : tracks_) Take(event, each);
      } else if (track != tracks_.end()) {
        Take(event, track->second);
      }
    }
    if (!batch.empty()) return;
    for (auto& [number, each] : tracks_) {
      if (each.interrupted) Keep(*each.interrupted, each);
    }
    has_ended_ = true;
    rank_.reset();
  }

  // A call that another thread's events interrupted is written again when it returns.
  void Take(const Event& event, Track& track) {
    track.interrupted.reset();
    if (event.Has(flag::kUnfinished)) {
      track.interrupted = event;
    } else {
      Keep(event, track);
    }
  }

  void Keep(const Event& event, Track& track) {
    track.events.push_back(event);
    ++waiting_;
  }

  const OpenRank open_rank_;
  const std::size_t room_;
  std::mutex mutex_;
  std::unique_ptr<EventReader> rank_;
  std::map<std::int64_t, Track> tracks_;
  std::int64_t current_ = 0;
  std::size_t batches_ = 0;
  std::size_t waiting_ = 0;
  bool has_ended_ = false;
};

class ThreadReaders::Reader final : public EventReader {
 public:
  Reader(std::shared_ptr<Sorter> sorter, std::int32_t number, Rank actor)
      : sorter_(std::move(sorter)), number_(number), actor_(actor) {}
  ~Reader() override { sorter_->Leave(number_); }

  std::span<const Event> Read() override {
    // Each thread would otherwise keep the room that its longest wait took.
    if (events_.capacity() > kFewestWaitingEvents) events_ = std::vector<Event>();
    events_.clear();
    while (std::shared_ptr<Sorter> own = sorter_->Read(number_, events_)) sorter_ = std::move(own);
    for (Event& event : events_) event.rank = actor_;
    return events_;
  }

 private:
  std::shared_ptr<Sorter> sorter_;
  std::int32_t number_;
  Rank actor_;
  std::vector<Event> events_;
};

std::unique_ptr<EventReader> ThreadReaders::Open(OpenRank open_rank, std::int32_t number,
                                                 Rank actor, Rank ranks) {
  const std::lock_guard guard(mutex_);
  std::shared_ptr<Sorter> sorter = latest_.lock();
  if (sorter == nullptr || !sorter->Join(number)) {
    latest_ = sorter = std::make_shared<Sorter>(
        std::move(open_rank), std::max(kMostWaitingEvents / ranks, kFewestWaitingEvents));
    sorter->Join(number);
  }
  return std::make_unique<Reader>(std::move(sorter), number, actor);
}

}  // namespace rmacheck::binary
