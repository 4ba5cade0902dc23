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
  Comparison(const MemorySnapshot& look, WindowHistory& history, Tally& tally)
      : look_(look), history_(history), image_(history.image), tally_(tally) {}

  void Run() {
    const sim::Tick entry = sim::EnterTick(look_.call.place.index);
    if (history_.stores_are_known) Anchor(0, look_.tick());
    image_.Update(look_.events, look_.tick());
    for (const std::shared_ptr<DataAccess>& moved : history_.accesses) {
      if (moved->from < look_.tick()) near_.push_back(moved.get());
    }
    const bool ends_any =
        std::ranges::any_of(near_, [&](DataAccess* moved) { return Ends(*moved); });
    if (ends_any) CompareSegments();
    if (history_.stores_are_known) FindStrayChanges();
    std::erase_if(history_.accesses, [&](const auto& moved) { return Ends(*moved); });
    if (!history_.stores_are_known && look_.entering) Anchor(entry, entry + 2);
    sim::Tick oldest = std::min(entry, look_.tick());
    for (const auto& moved : history_.accesses) oldest = std::min(oldest, moved->from);
    image_.ForgetBefore(oldest);
  }

 private:
  [[nodiscard]] bool Ends(const DataAccess& moved) const {
    return look_.clock.Forces(moved.completed);
  }

  // Notes what the touches that start from these ticks will find.
  void Anchor(sim::Tick first, sim::Tick end) {
    for (const std::shared_ptr<DataAccess>& moved : history_.accesses) {
      if (moved->from < first || moved->from >= end || std::exchange(moved->anchored, true))
        continue;
      const std::size_t kept =
          std::max(moved->payloads.sent.all().size(), moved->payloads.got.all().size());
      const bool needs_it = !moved->payloads.got.empty() || !moved->replaces();
      if (needs_it && moved->bytes.size() <= kMostAnchored + static_cast<std::int64_t>(kept)) {
        moved->before = image_.Now(moved->bytes);
      }
    }
  }

  // Whether no legal store can have come between its start and this look.
  [[nodiscard]] bool IsGuarded(const DataAccess& moved) const {
    if (history_.stores_are_known) return true;
    if (look_.entering || look_.call.entry.Forces(moved.completed)) return false;
    const Attention& attention = look_.call.attention;
    const bool exclusive = moved.kind.lock == sim::LockMode::kExclusive;
    return !moved.remote_passive ||
           moved.from >= std::max(attention.to_all, exclusive ? attention.to_exclusive : 0);
  }

  void CompareSegments() {
    Sweep sweep;
    for (DataAccess* moved : near_) tally_.AddTo(sweep, *moved);
    sweep.ForEachSegment(
        [&](ByteRange segment, std::span<const AccessPart> shares) { Compare(segment, shares); });
    for (DataAccess* moved : may_be_overwritten_) moved->may_be_overwritten = true;
    for (DataAccess* moved : unanchored_) moved->before.clear();
  }

  // What the segment held before all of these.
  static std::string_view Base(std::span<const AccessPart> shares, std::int64_t length) {
    sim::Tick earliest = shares.front().moved->from;
    for (const AccessPart& part : shares) earliest = std::min(earliest, part.moved->from);
    for (const AccessPart& part : shares) {
      if (part.moved->from <= earliest + 1 && !part.Before(length).empty()) {
        return part.Before(length);
      }
    }
    return {};
  }

  void Compare(ByteRange segment, std::span<const AccessPart> shares) {
    const std::int64_t length = segment.end - segment.begin;
    writes_.length = length;
    writes_.certain.clear();
    writes_.possible.clear();
    bool guarded = true;
    bool has_data = false;
    for (const AccessPart& part : shares) {
      const DataAccess& moved = *part.moved;
      if (Ends(moved)) guarded &= IsGuarded(moved);
      if (moved.writes()) (Ends(moved) ? writes_.certain : writes_.possible).push_back(part);
      has_data |= !part.Sent(length).empty() || !part.Got(length).empty();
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
      if (!Report(corruption, judgement, segment, actual, writes_, *writes_.certain.back().moved)) {
        return;
      }
    }
    for (const AccessPart& part : writes_.certain) tally_.Count(*part.moved);
  }

  void CompareReads(ByteRange segment, std::span<const AccessPart> shares) {
    if (shares.size() * (writes_.certain.size() + writes_.possible.size()) > kMostPairs) return;
    for (const AccessPart& read : shares) {
      DataAccess& moved = *read.moved;
      const std::string_view actual = read.Got(writes_.length);
      if (actual.empty() || !Ends(moved) || moved.may_be_overwritten) continue;
      Writes seen{.length = writes_.length, .base = writes_.base, .reader = read};
      for (const AccessPart& write : shares) {
        if (!write.moved->writes() || write.moved == &moved || Precedes(moved, *write.moved))
          continue;
        (Precedes(*write.moved, moved) ? seen.certain : seen.possible).push_back(write);
      }
      const Judgement judgement = Judge(seen, actual);
      Corruption corruption{
          .fetched = true, .call = moved.place, .evidence = moved.place, .position = read.position};
      if (judgement.kind == Kind::kLegal ||
          (judgement.kind == Kind::kIllegal &&
           Report(corruption, judgement, segment, actual, seen, moved))) {
        tally_.Count(moved);
      }
    }
  }

  // False if a store that cannot be seen is as likely a cause.
  bool Report(Corruption& corruption, const Judgement& judgement, ByteRange segment,
              std::string_view actual, const Writes& writes, const DataAccess& victim) {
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
  void HandOver(std::span<const AccessPart> shares, bool guarded, const std::string& actual) {
    std::optional<std::string> settled;
    for (const AccessPart& part : shares) {
      DataAccess& moved = *part.moved;
      if (Ends(moved)) continue;
      const auto precedes = [&](const AccessPart& write) { return Precedes(*write.moved, moved); };
      if (!std::ranges::all_of(writes_.certain, precedes)) may_be_overwritten_.push_back(&moved);
      if (part.Before(writes_.length).empty()) continue;
      if (!settled) settled = !guarded ? "" : writes_.possible.empty() ? actual : Settle(writes_);
      if (settled->empty()) {
        unanchored_.push_back(&moved);
      } else {
        settled->copy(&moved.before[part.position], settled->size());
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
      for (DataAccess* moved : near_) {
        if (moved->writes()) tally_.AddTo(sweep, *moved);
      }
      sweep.ForEachSegment([&](ByteRange segment, std::span<const AccessPart> /*shares*/) {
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

  const MemorySnapshot& look_;
  WindowHistory& history_;
  WindowImage& image_;
  Tally& tally_;
  std::vector<DataAccess*> near_;  // those that may have started before the look
  std::vector<DataAccess*> may_be_overwritten_;
  std::vector<DataAccess*> unanchored_;
  Writes writes_;
  const DataAccess* latest_victim_ = nullptr;
};

}  // namespace

void CompareLook(const MemorySnapshot& look, WindowHistory& history, Tally& tally) {
  Comparison(look, history, tally).Run();
}

}  // namespace rmacheck::bytes
