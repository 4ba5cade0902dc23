#include "checker/library/data/window_snapshot.h"

#include <algorithm>

#include "checker/library/data/window_blame.h"

namespace rmacheck::bytes {
namespace {

using Kind = Judgement::Kind;

// More pairs of a read and a write on one segment than this are not compared.
constexpr std::size_t kMostPairs = 1 << 16;

class Comparison {
 public:
  Comparison(const Look& look, WindowHistory& history, Tally& tally)
      : look_(look), history_(history), image_(history.image), tally_(tally) {}

  void Run() {
    const sim::Tick entry = sim::EnterTick(look_.call.place.index);
    if (history_.stores_are_known) Anchor(0, look_.tick());
    image_.Update(look_.events, look_.tick());
    for (const std::shared_ptr<Touch>& touch : history_.touches) {
      if (touch->from < look_.tick()) near_.push_back(touch.get());
    }
    const bool ends_any = std::ranges::any_of(near_, [&](Touch* touch) { return Ends(*touch); });
    if (ends_any) CompareSegments();
    if (history_.stores_are_known) FindStrayChanges();
    std::erase_if(history_.touches, [&](const auto& touch) { return Ends(*touch); });
    if (!history_.stores_are_known && look_.entering) Anchor(entry, entry + 2);
    sim::Tick oldest = std::min(entry, look_.tick());
    for (const auto& touch : history_.touches) oldest = std::min(oldest, touch->from);
    image_.ForgetBefore(oldest);
  }

 private:
  [[nodiscard]] bool Ends(const Touch& touch) const { return look_.clock.Forces(touch.completed); }

  // Notes what the touches that start from these ticks will find.
  void Anchor(sim::Tick first, sim::Tick end) {
    for (const std::shared_ptr<Touch>& touch : history_.touches) {
      if (touch->from < first || touch->from >= end || std::exchange(touch->anchored, true))
        continue;
      const std::size_t kept =
          std::max(touch->cargo.sent.all().size(), touch->cargo.got.all().size());
      const bool needs_it = !touch->cargo.got.empty() || !touch->replaces();
      if (needs_it && touch->bytes.size() <= kMostAnchored + static_cast<std::int64_t>(kept)) {
        touch->before = image_.Now(touch->bytes);
      }
    }
  }

  // Whether no legal store can have come between its start and this look.
  [[nodiscard]] bool IsGuarded(const Touch& touch) const {
    if (history_.stores_are_known) return true;
    if (look_.entering || look_.call.entry.Forces(touch.completed)) return false;
    const Attention& attention = look_.call.attention;
    const bool exclusive = touch.manner.lock == sim::LockMode::kExclusive;
    return !touch.remote_passive ||
           touch.from >= std::max(attention.to_all, exclusive ? attention.to_exclusive : 0);
  }

  void CompareSegments() {
    Sweep sweep;
    for (Touch* touch : near_) tally_.AddTo(sweep, *touch);
    sweep.ForEachSegment(
        [&](ByteRange segment, std::span<const Share> shares) { Compare(segment, shares); });
    for (Touch* touch : murky_) touch->murky = true;
    for (Touch* touch : unanchored_) touch->before.clear();
  }

  // What the segment held before all of these.
  static std::string_view Base(std::span<const Share> shares, std::int64_t length) {
    sim::Tick earliest = shares.front().touch->from;
    for (const Share& share : shares) earliest = std::min(earliest, share.touch->from);
    for (const Share& share : shares) {
      if (share.touch->from <= earliest + 1 && !share.Before(length).empty()) {
        return share.Before(length);
      }
    }
    return {};
  }

  void Compare(ByteRange segment, std::span<const Share> shares) {
    const std::int64_t length = segment.end - segment.begin;
    writes_.length = length;
    writes_.certain.clear();
    writes_.possible.clear();
    bool guarded = true;
    bool has_data = false;
    for (const Share& share : shares) {
      const Touch& touch = *share.touch;
      if (Ends(touch)) guarded &= IsGuarded(touch);
      if (touch.writes()) (Ends(touch) ? writes_.certain : writes_.possible).push_back(share);
      has_data |= !share.Sent(length).empty() || !share.Got(length).empty();
    }
    writes_.base = Base(shares, length);
    const std::string actual = has_data ? image_.Now(segment) : "";
    if (guarded && has_data) {
      CompareReads(segment, shares);
      if (!writes_.certain.empty()) CompareMemory(segment, actual);
    }
    if (!writes_.certain.empty()) HandOver(shares, guarded, actual);
  }

  void CompareMemory(ByteRange segment, std::string_view actual) {
    const Judgement judgement = Judge(writes_, actual);
    if (judgement.kind == Kind::kUnknown) return;
    if (judgement.kind == Kind::kIllegal) {
      Corruption corruption{.call = look_.call.place, .evidence = look_.place};
      if (!Report(corruption, judgement, segment, actual, writes_, *writes_.certain.back().touch)) {
        return;
      }
    }
    for (const Share& share : writes_.certain) tally_.Count(*share.touch);
  }

  void CompareReads(ByteRange segment, std::span<const Share> shares) {
    if (shares.size() * (writes_.certain.size() + writes_.possible.size()) > kMostPairs) return;
    for (const Share& read : shares) {
      Touch& touch = *read.touch;
      const std::string_view actual = read.Got(writes_.length);
      if (actual.empty() || !Ends(touch) || touch.murky) continue;
      Writes seen{.length = writes_.length, .base = writes_.base, .reader = read};
      for (const Share& write : shares) {
        if (!write.touch->writes() || write.touch == &touch || Precedes(touch, *write.touch))
          continue;
        (Precedes(*write.touch, touch) ? seen.certain : seen.possible).push_back(write);
      }
      const Judgement judgement = Judge(seen, actual);
      Corruption corruption{
          .fetched = true, .call = touch.place, .evidence = touch.place, .position = read.position};
      if (judgement.kind == Kind::kLegal ||
          (judgement.kind == Kind::kIllegal &&
           Report(corruption, judgement, segment, actual, seen, touch))) {
        tally_.Count(touch);
      }
    }
  }

  // False if a store that cannot be seen is as likely a cause.
  bool Report(Corruption& corruption, const Judgement& judgement, ByteRange segment,
              std::string_view actual, const Writes& writes, const Touch& victim) {
    if (&victim == latest_victim_) return true;
    corruption.owner = history_.owner;
    corruption.base = victim.base;
    Describe(judgement, segment, actual, corruption);
    if (!Blame({look_, history_, near_, writes, victim}, corruption)) return false;
    latest_victim_ = &victim;
    tally_.report(std::move(corruption));
    return true;
  }

  // The writes that end here are about to be forgotten, so the touches that go on learn the result.
  void HandOver(std::span<const Share> shares, bool guarded, const std::string& actual) {
    std::optional<std::string> settled;
    for (const Share& share : shares) {
      Touch& touch = *share.touch;
      if (Ends(touch)) continue;
      const auto precedes = [&](const Share& write) { return Precedes(*write.touch, touch); };
      if (!std::ranges::all_of(writes_.certain, precedes)) murky_.push_back(&touch);
      if (share.Before(writes_.length).empty()) continue;
      if (!settled) settled = !guarded ? "" : writes_.possible.empty() ? actual : Settle(writes_);
      if (settled->empty()) {
        unanchored_.push_back(&touch);
      } else {
        settled->copy(&touch.before[share.position], settled->size());
      }
    }
  }

  void FindStrayChanges() {
    for (const WindowImage::Change& change : image_.changes()) {
      if (change.when != look_.tick()) continue;
      const ByteRange range{change.address, change.address + std::ssize(change.old)};
      const std::string now = image_.Now(range);
      if (now.empty() || now == change.old) continue;
      std::string expected = change.old;
      Sweep sweep;
      for (Touch* touch : near_) {
        if (touch->writes()) tally_.AddTo(sweep, *touch);
      }
      sweep.ForEachSegment([&](ByteRange segment, std::span<const Share> /*shares*/) {
        const std::int64_t begin = std::max(segment.begin, range.begin) - range.begin;
        const std::int64_t end = std::min(segment.end, range.end) - range.begin;
        if (begin < end) now.copy(&expected[begin], end - begin, begin);
      });
      // Bytes that were lost have been reported together with where they went.
      if (now == expected || latest_victim_ != nullptr) continue;
      const std::int64_t first = std::ranges::mismatch(now, expected).in1 - now.begin();
      Corruption corruption{.owner = history_.owner,
                            .call = look_.call.place,
                            .evidence = look_.place,
                            .base = image_.RegionOf(range).value_or(range).begin};
      Describe({Kind::kIllegal, first, std::move(expected)}, range, now, corruption);
      return tally_.report(std::move(corruption));
    }
  }

  // A witness keeps only part of a long call's data.
  static constexpr std::int64_t kMostAnchored = 1 << 28;

  const Look& look_;
  WindowHistory& history_;
  WindowImage& image_;
  Tally& tally_;
  std::vector<Touch*> near_;  // those that may have started before the look
  std::vector<Touch*> murky_;
  std::vector<Touch*> unanchored_;
  Writes writes_;
  const Touch* latest_victim_ = nullptr;
};

}  // namespace

void CompareLook(const Look& look, WindowHistory& history, Tally& tally) {
  Comparison(look, history, tally).Run();
}

}  // namespace rmacheck::bytes
