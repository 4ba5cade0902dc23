#include "checker/library/data/window_blame.h"

#include <algorithm>
#include <set>

namespace rmacheck::bytes {
namespace {

using Doubt = Corruption::Doubt;

constexpr std::int64_t kMostSearches = 2000;
constexpr std::int64_t kSearchReach = 1 << 16;
constexpr std::int64_t kNearby = 64;
constexpr int kMostPlacesTried = 16;

// Unlikely to be anywhere by chance.
bool IsDistinctive(std::string_view bytes) {
  return std::set<char>(bytes.begin(), bytes.end()).size() > 3;
}

class CauseAnalysis {
 public:
  CauseAnalysis(const Circumstances& circumstances, Corruption& corruption)
      : look_(circumstances.look),
        history_(circumstances.history),
        image_(history_.image),
        near_(circumstances.near),
        it_(corruption),
        victim_(circumstances.victim),
        guarded_(circumstances.guarded),
        memory_is_right_(circumstances.memory_is_right),
        parties_{&circumstances.victim} {
    for (const auto* parts : {&circumstances.writes.certain, &circumstances.writes.possible}) {
      for (const AccessPart& part : *parts) parties_.push_back(part.access);
    }
    is_written_ = !it_.fetched || parties_.size() > 1;
    for (const DataAccess* access : parties_) from_ = std::min(from_, access->from);
  }

  bool Run() {
    if (history_.stores_are_known) {
      Search();
      return true;
    }
    // The owner stored to the bytes, and whether it did so in time is for its stores to show.
    const bool is_long = victim_.bytes.size() > kMaxValueBytes;
    const bool was_settled = is_long && image_.Now(it_.range()) == it_.expected;
    if (!is_written_ &&
        image_.HasChangedSince(was_settled ? victim_.steady_from : from_, it_.range()))
      return false;
    // The owner would have had to store other bytes, and then the right ones again, unseen.
    const bool was_watched = look_.call.attention.unseen < from_ && victim_.remote_passive;
    if (it_.fetched && is_long && was_watched && (!is_written_ || memory_is_right_)) {
      Search();
      it_.doubt = it_.elsewhere && IssuedDuringCall() ? Doubt::kNone : Doubt::kStore;
      return true;
    }
    if (!guarded_) return false;
    if (std::ranges::none_of(parties_, &DataAccess::remote_passive)) {
      Search();
      it_.doubt = it_.elsewhere || ChangedInsideCall(it_.range()) ? Doubt::kNone : Doubt::kStore;
      return true;
    }
    return RunForPassiveTarget();
  }

 private:
  // An owner may wait for such a write by polling, and then store to the same bytes.
  bool RunForPassiveTarget() {
    const bool combines = !std::ranges::all_of(
        parties_, [](const DataAccess* access) { return !access->writes() || access->replaces(); });
    const bool untouched = AtEntry(it_.range()) == image_.At(from_, it_.range());
    const bool needs_base = combines || it_.fetched;
    if (IssuedDuringCall() && (untouched || !needs_base)) {
      Search();
      it_.doubt = it_.fetched && !it_.elsewhere ? Doubt::kStore : Doubt::kNone;
      return true;
    }
    Search();
    if (!it_.fetched && !combines && untouched) {
      const std::int64_t went = it_.elsewhere.value_or(it_.address);
      if (ChangedInsideCall({went, went + std::ssize(it_.expected)})) return true;
    }
    it_.doubt = Doubt::kStore;
    if (it_.elsewhere && std::abs(*it_.elsewhere - it_.address) <= kNearby &&
        IsDistinctive(it_.fetched ? it_.actual : it_.expected)) {
      return true;
    }
    return !MayHavePolled() &&
           (it_.fetched ? !combines : !image_.HasChangedSince(from_, it_.range()));
  }

  [[nodiscard]] bool IssuedDuringCall() const {
    return look_.call.entered != 0 && std::ranges::all_of(parties_, [&](const DataAccess* access) {
             return access->payloads.not_before > look_.call.entered;
           });
  }

  [[nodiscard]] bool MayHavePolled() const {
    // A loop that waits for data to replace a mark then puts that mark back everywhere.
    const std::string_view actual = it_.actual;
    const bool may_be_mark = it_.fetched || actual.size() <= kMaxValueBytes ||
                             actual.starts_with(actual.substr(kMaxValueBytes));
    return (look_.call.attention.polling >= from_ && may_be_mark) ||
           std::ranges::any_of(near_, [](DataAccess* access) {
             return access->remote_passive && access->writes() &&
                    access->bytes.size() <= kMaxValueBytes;
           });
  }

  [[nodiscard]] std::string AtEntry(ByteRange range) const {
    if (!look_.call.has_entering_look) return {};
    return image_.At(sim::EnterTick(look_.call.place.index), range);
  }

  [[nodiscard]] bool ChangedInsideCall(ByteRange range) const {
    const std::string at_entry = AtEntry(range);
    return !it_.fetched && !at_entry.empty() && at_entry != image_.Now(range);
  }

  // Nearest first.
  void Search() {
    const std::optional<ByteRange> region = image_.RegionOf(it_.range());
    if (!region || ++history_.searches > kMostSearches) return;
    const ByteRange around{std::max(region->begin, it_.address - kSearchReach),
                           std::min(region->end, it_.address + kSearchReach)};
    const std::string now = image_.Now(around);
    const std::string then = image_.At(from_, around);
    const std::string& wanted = it_.fetched ? it_.actual : it_.expected;
    if (it_.fetched && wanted.find_first_not_of('\0') == std::string::npos) return;
    int tried = 0;
    for (std::int64_t step = 2; step < 2 * kSearchReach && tried < kMostPlacesTried; ++step) {
      const std::int64_t address = it_.address + (step % 2 == 0 ? -step / 2 : step / 2);
      const std::int64_t at = address - around.begin;
      if (at < 0 || at + std::ssize(wanted) > std::ssize(now)) continue;
      if (now.compare(at, wanted.size(), wanted) != 0) continue;
      const bool was_there = then.compare(at, wanted.size(), wanted) == 0;
      if (was_there != it_.fetched) continue;
      ++tried;
      if (!it_.fetched && IsExplained(address, std::string_view(then).substr(at))) continue;
      it_.elsewhere = address;
      return;
    }
  }

  // Whether the writes that belong there account for each byte that has changed.
  [[nodiscard]] bool IsExplained(std::int64_t address, std::string_view old) const {
    for (std::int64_t at = 0; at < std::ssize(it_.expected); ++at) {
      const auto wrote = [&](DataAccess* access) {
        return MayHaveWritten(*access, address + at, it_.expected[at]);
      };
      if (old[at] != it_.expected[at] && std::ranges::none_of(near_, wrote)) return false;
    }
    return true;
  }

  const MemorySnapshot& look_;
  WindowHistory& history_;
  const WindowImage& image_;
  std::span<DataAccess* const> near_;
  Corruption& it_;
  const DataAccess& victim_;
  bool guarded_;
  bool memory_is_right_;
  std::vector<const DataAccess*> parties_;
  bool is_written_;
  sim::Tick from_ = look_.tick();
};

}  // namespace

bool Blame(const Circumstances& circumstances, Corruption& corruption) {
  return CauseAnalysis(circumstances, corruption).Run();
}

bool MayHaveWritten(const DataAccess& access, std::int64_t address, char byte) {
  if (!access.writes() || !FindOverlap(access.bytes, {address, address + 1})) return false;
  const std::string_view sent = access.payloads.sent.At(access.bytes.PositionOf(address), 1);
  return sent.empty() || !access.replaces() || sent[0] == byte;
}

}  // namespace rmacheck::bytes
