#include "traces/binary/reading/readers.h"

#include <algorithm>
#include <optional>

#include "traces/binary/reading/amendment_lookahead.h"
#include "traces/binary/reading/chunk_prefetcher.h"
#include "traces/binary/reading/decoder.h"

namespace rmacheck::binary {
namespace {

// What the readers of all ranks share between them.
constexpr std::size_t kTotalBatchEvents = 1 << 14;
constexpr std::size_t kTotalLookaheadEvents = 1 << 16;
constexpr Rank kMaxPrefetchedRanks = 256;

// The batch should stay in the first-level cache, and must span the near amendments.
std::size_t BatchSize(Rank ranks) {
  return std::clamp<std::size_t>(kTotalBatchEvents / ranks, kNearDistance + 8, 64);
}

class RankReader final : public EventReader {
 public:
  RankReader(const RankChunks& events, std::span<const SiteId> sites, Rank rank, Rank ranks)
      : events_(events),
        sites_(sites),
        rank_(rank),
        ranks_(ranks),
        prefetcher_(events, ranks <= kMaxPrefetchedRanks),
        decoder_(rank, sites),
        batch_(BatchSize(ranks)),
        promised_(batch_.size()) {}

  std::span<const Event> Read() override {
    DropDelivered();
    if (!ended_) {
      try {
        Fill();
      } catch (const Damage& damage) {
        End(events_.PathOf(next_chunk_ - 1) + ": " + damage.what());
      }
    }
    delivered_ = Settle();
    return {batch_.data(), delivered_};
  }

 private:
  void DropDelivered() {
    std::move(batch_.begin() + delivered_, batch_.begin() + size_, batch_.begin());
    std::copy(promised_.begin() + delivered_, promised_.begin() + size_, promised_.begin());
    size_ -= delivered_;
    first_call_ += delivered_;
  }

  // Stops right after a call, which may yet be revised, or at the end.
  void Fill() {
    while (size_ < batch_.size()) {
      Event& event = batch_[size_];
      const Record record = decoder_.Next(event);
      switch (record.kind) {
        case Record::Kind::kCall:
          promised_[size_++] = false;
          break;
        case Record::Kind::kPromisedCall:
          promised_[size_++] = true;
          ++open_promises_;
          break;
        case Record::Kind::kReturn:
          Latest() = std::move(event);
          break;
        case Record::Kind::kReturnTime:
          Latest().returned = event.returned;
          break;
        case Record::Kind::kAmendment:
          AmendNearby(record.distance, event);
          break;
        case Record::Kind::kEndOfChunk:
          if (!StartNextChunk()) return End(events_.cut);
      }
    }
  }

  Event& Latest() {
    if (size_ == 0) throw Damage("a call returns that was never made");
    return batch_[size_ - 1];
  }

  void AmendNearby(std::uint64_t distance, Event& event) {
    if (distance > std::min<std::uint64_t>(kNearDistance, size_)) return;
    const std::size_t position = size_ - distance;
    if (Resolve(position)) batch_[position] = std::move(event);
  }

  bool Resolve(std::size_t position) {
    if (!promised_[position]) return false;
    promised_[position] = false;
    --open_promises_;
    return true;
  }

  bool StartNextChunk() {
    if (next_chunk_ > 0) in_call_ = events_.chunks[next_chunk_ - 1].header.in_call;
    if (next_chunk_ == events_.chunks.size()) return false;
    if (events_.chunks[next_chunk_].first_call != first_call_ + size_) {
      throw Damage("a chunk does not hold as many calls as it says");
    }
    payload_ = prefetcher_.Load(next_chunk_++);
    decoder_.Start(payload_);
    in_call_ = true;  // as far as is known, until the chunk has been decoded to its end
    return true;
  }

  void End(const std::string& cut) {
    ended_ = true;
    payload_ = std::string();
    in_call_ = in_call_ && size_ > 0;
    if (cut.empty()) return;
    // The call may have returned in the part that was lost, so it is neither whole nor unfinished.
    if (std::exchange(in_call_, false)) Resolve(--size_);
    promised_[size_] = false;
    batch_[size_++] = CutEvent(rank_, cut);
  }

  // Returns how many events, from the first, are final.
  std::size_t Settle() {
    const std::size_t candidates = ended_ ? size_ : size_ - 1;
    for (std::size_t position = 0; open_promises_ > 0 && position < candidates; ++position) {
      if (!promised_[position]) continue;
      if (!ended_ && size_ - position <= kNearDistance) return position;
      Resolve(position);
      if (!lookahead_) {
        lookahead_.emplace(events_, rank_, sites_,
                           std::max<std::size_t>(kTotalLookaheadEvents / ranks_, kNearDistance));
      }
      lookahead_->Amend(first_call_ + position, batch_[position]);
    }
    if (ended_ && std::exchange(in_call_, false)) batch_[size_ - 1].flags |= flag::kUnfinished;
    return candidates;
  }

  const RankChunks& events_;
  std::span<const SiteId> sites_;
  Rank rank_;
  Rank ranks_;

  ChunkPrefetcher prefetcher_;
  std::size_t next_chunk_ = 0;
  std::string payload_;
  Decoder decoder_;
  std::optional<AmendmentLookahead> lookahead_;
  bool in_call_ = false;
  bool ended_ = false;

  std::vector<Event> batch_;
  std::vector<std::uint16_t>
      promised_;  // by position in the batch; not bytes, which alias all else
  std::size_t open_promises_ = 0;
  std::size_t size_ = 0;
  std::size_t delivered_ = 0;
  std::uint64_t first_call_ = 0;  // the index of batch_[0]
};

}  // namespace

std::unique_ptr<EventReader> ReadRank(const RankChunks& events, std::span<const SiteId> sites,
                                      Rank rank, Rank ranks) {
  return std::make_unique<RankReader>(events, sites, rank, ranks);
}

}  // namespace rmacheck::binary
