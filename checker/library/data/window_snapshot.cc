#include "checker/library/data/window_snapshot.h"

#include <algorithm>
#include <map>

#include "checker/library/data/window_blame.h"

namespace rmacheck::bytes {
namespace {

using Kind = Judgement::Kind;

// More pairs of a read and a write on one segment than this are not compared.
constexpr std::size_t kMostPairs = 1 << 16;
constexpr std::size_t kMostLingering = 64;
constexpr std::int32_t kMostLooksOutlived = 256;

class Comparison {
 public:
  Comparison(const MemorySnapshot& look, WindowHistory& history, Tally& tally)
      : look_(look), history_(history), image_(history.image), tally_(tally) {}

  void Run() {
    const sim::Tick entry = sim::EnterTick(look_.call.place.index);
    if (history_.stores_are_known) Anchor(0, look_.tick());
    image_.Update(look_.events, look_.tick());
    for (const std::shared_ptr<DataAccess>& access : history_.accesses) {
      if (access->from >= look_.tick()) continue;
      near_.push_back(access.get());
      ++access->looks;
      if (!look_.entering && access->from >= entry && access->from < entry + 2)
        access->steady_from = look_.tick();
    }
    const bool ends_any =
        std::ranges::any_of(near_, [&](DataAccess* access) { return Ends(*access); });
    if (ends_any) CompareSegments();
    if (history_.stores_are_known) FindStrayChanges();
    std::erase_if(history_.accesses, [&](const auto& access) { return Ends(*access); });
    if (!history_.stores_are_known) JoinUnguarded();
    if (!history_.stores_are_known && look_.entering) Anchor(entry, entry + 2);
    sim::Tick oldest = std::min(entry, look_.tick());
    for (const auto& access : history_.accesses) oldest = std::min(oldest, access->from);
    image_.ForgetBefore(oldest);
  }

 private:
  [[nodiscard]] bool Ends(const DataAccess& access) const {
    return look_.clock.Forces(access.completed);
  }

  // If the owner does not hear of their end, accesses would pile up. So after a while, one write of
  // unknown bytes stands for those of each origin.
  void JoinUnguarded() {
    if (near_.size() <= kMostLingering) return;
    std::map<std::pair<Rank, Rank>, DataAccess*> firsts;
    std::erase_if(history_.accesses, [&](const std::shared_ptr<DataAccess>& access) {
      if (!access->remote_passive || !access->completed || access.use_count() > 1 ||
          access->looks < kMostLooksOutlived)
        return false;
      if (!access->writes()) return true;
      DataAccess*& first = firsts[{access->place.rank, access->completed.rank}];
      if (first == nullptr) first = access.get();
      first->bytes = {std::min(first->bytes.begin(), access->bytes.begin()),
                      std::max(first->bytes.end(), access->bytes.end())};
      first->from = std::min(first->from, access->from);
      first->completed.tick = std::max(first->completed.tick, access->completed.tick);
      first->Forget();
      return first != access.get();
    });
  }

  // Notes what the accesses that start from these ticks will find.
  void Anchor(sim::Tick first, sim::Tick end) {
    for (const std::shared_ptr<DataAccess>& access : history_.accesses) {
      if (access->from < first || access->from >= end || std::exchange(access->anchored, true))
        continue;
      const std::size_t kept =
          std::max(access->payloads.sent.all().size(), access->payloads.got.all().size());
      const bool needs_it = !access->payloads.got.empty() || !access->replaces();
      if (needs_it && access->bytes.size() <= kMostAnchored + static_cast<std::int64_t>(kept)) {
        access->before = image_.Now(access->bytes);
      }
    }
  }

  // Whether no legal store can have come between its start and this look.
  [[nodiscard]] bool IsGuarded(const DataAccess& access) const {
    if (history_.stores_are_known) return true;
    if (look_.entering || look_.call.entry.Forces(access.completed)) return false;
    const Attention& attention = look_.call.attention;
    const bool exclusive = access.kind.lock == sim::LockMode::kExclusive;
    if (!access.remote_passive) return true;
    if (access.from < std::max(attention.to_all, exclusive ? attention.to_exclusive : 0))
      return false;
    if (access.from >= attention.to_told) return true;
    // A word may be a flag that tells of itself.
    const sim::Tick told = access.told != nullptr ? *access.told : 1;
    return access.bytes.size() > kMaxValueBytes &&
           (told == 0 || told >= look_.clock.Forced(access.completed.rank));
  }

  void CompareSegments() {
    Sweep sweep;
    for (DataAccess* access : near_) tally_.AddTo(sweep, *access);
    sweep.ForEachSegment(
        [&](ByteRange segment, std::span<const AccessPart> parts) { Compare(segment, parts); });
    for (DataAccess* access : may_be_overwritten_) access->may_be_overwritten = true;
    for (DataAccess* access : unanchored_) access->before.clear();
  }

  // What the segment held before all of these.
  static std::string_view Base(std::span<const AccessPart> parts, std::int64_t length) {
    sim::Tick earliest = parts.front().access->from;
    for (const AccessPart& part : parts) earliest = std::min(earliest, part.access->from);
    for (const AccessPart& part : parts) {
      if (part.access->from <= earliest + 1 && !part.Before(length).empty()) {
        return part.Before(length);
      }
    }
    return {};
  }

  void Compare(ByteRange segment, std::span<const AccessPart> parts) {
    const std::int64_t length = segment.end - segment.begin;
    writes_.length = length;
    writes_.certain.clear();
    writes_.possible.clear();
    guarded_ = true;
    bool has_data = false;
    for (const AccessPart& part : parts) {
      const DataAccess& access = *part.access;
      if (Ends(access)) guarded_ &= IsGuarded(access);
      if (access.writes()) (Ends(access) ? writes_.certain : writes_.possible).push_back(part);
      has_data |= !part.Sent(length).empty() || !part.Got(length).empty();
    }
    writes_.base = Base(parts, length);
    const std::string actual = has_data ? image_.Now(segment) : "";
    const bool is_written = !writes_.certain.empty();
    const Judgement memory =
        has_data && is_written ? Judge(writes_, actual) : Judgement{Kind::kUnknown};
    memory_is_right_ = memory.kind == Kind::kLegal;
    if (has_data) CompareReads(segment, parts);
    CompareMemory(memory, segment, actual);
    if (is_written)
      HandOver(parts, guarded_ || (memory_is_right_ && writes_.possible.empty()), actual);
  }

  void CompareMemory(const Judgement& judgement, ByteRange segment, std::string_view actual) {
    if (judgement.kind == Kind::kUnknown) return;
    if (judgement.kind == Kind::kIllegal) {
      Corruption corruption{.call = look_.call.place, .evidence = look_.place};
      if (!Report(corruption, judgement, segment, actual, writes_,
                  *writes_.certain.back().access)) {
        return;
      }
    }
    for (const AccessPart& part : writes_.certain) tally_.Count(*part.access);
  }

  void CompareReads(ByteRange segment, std::span<const AccessPart> parts) {
    if (parts.size() * (writes_.certain.size() + writes_.possible.size()) > kMostPairs) return;
    for (const AccessPart& read : parts) {
      DataAccess& access = *read.access;
      const std::string_view actual = read.Got(writes_.length);
      if (actual.empty() || !Ends(access) || access.may_be_overwritten) continue;
      Writes seen{.length = writes_.length, .base = writes_.base, .reader = read};
      for (const AccessPart& write : parts) {
        if (!write.access->writes() || write.access == &access || Precedes(access, *write.access))
          continue;
        (Precedes(*write.access, access) ? seen.certain : seen.possible).push_back(write);
      }
      const Judgement judgement = Judge(seen, actual);
      Corruption corruption{.fetched = true,
                            .call = access.place,
                            .evidence = access.place,
                            .position = read.position};
      if (judgement.kind == Kind::kLegal ||
          (judgement.kind == Kind::kIllegal &&
           Report(corruption, judgement, segment, actual, seen, access))) {
        tally_.Count(access);
      }
    }
  }

  // False if a store that cannot be seen is as likely a cause.
  bool Report(Corruption& corruption, const Judgement& judgement, ByteRange segment,
              std::string_view actual, const Writes& writes, const DataAccess& victim) {
    if (&victim == latest_victim_) return true;
    const bool only_reads = writes.certain.empty() && writes.possible.empty();
    if (!guarded_ && !(only_reads && victim.remote_passive && victim.bytes.size() > kMaxValueBytes))
      return false;
    corruption.owner = history_.owner;
    corruption.base = victim.base;
    Describe(judgement, segment, actual, corruption);
    if (!Blame({look_, history_, near_, writes, victim, guarded_, memory_is_right_}, corruption))
      return false;
    latest_victim_ = &victim;
    tally_.report(std::move(corruption));
    return true;
  }

  // The writes that end here are about to be forgotten, so the accesses that go on learn the
  // result.
  void HandOver(std::span<const AccessPart> parts, bool guarded, const std::string& actual) {
    std::optional<std::string> settled;
    for (const AccessPart& part : parts) {
      DataAccess& access = *part.access;
      if (Ends(access)) continue;
      const auto precedes = [&](const AccessPart& write) {
        return Precedes(*write.access, access);
      };
      if (!std::ranges::all_of(writes_.certain, precedes)) may_be_overwritten_.push_back(&access);
      if (part.Before(writes_.length).empty()) continue;
      if (!settled) settled = !guarded ? "" : writes_.possible.empty() ? actual : Settle(writes_);
      if (settled->empty()) {
        unanchored_.push_back(&access);
      } else {
        settled->copy(&access.before[part.position], settled->size());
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
      for (DataAccess* access : near_) {
        if (access->writes()) tally_.AddTo(sweep, *access);
      }
      sweep.ForEachSegment([&](ByteRange segment, std::span<const AccessPart> /*parts*/) {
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
  // Of the current segment.
  Writes writes_;
  bool guarded_ = true;
  bool memory_is_right_ = false;
  const DataAccess* latest_victim_ = nullptr;
};

}  // namespace

void CompareLook(const MemorySnapshot& look, WindowHistory& history, Tally& tally) {
  Comparison(look, history, tally).Run();
}

}  // namespace rmacheck::bytes
