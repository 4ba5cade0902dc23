#include "checker/races/race_detector.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "sim/memory/intent.h"
#include "sim/order/protection.h"

namespace rmacheck {
namespace {

using sim::Access;

constexpr std::size_t kLeastIndexed = 1 << 16;
// An irregular layout of up to this many blocks is filed block by block, as its extent says little.
constexpr std::size_t kMostPieces = 256;
// The recorder takes any few runs of one size for a column, each with a stride of its own.
constexpr std::size_t kMostChanceRepeats = 4;

// Over all ranks. Filing folds repeats, so it bounds the memory of an epoch that never ends.
constexpr std::size_t kMostUnfiled = 1 << 16;
constexpr std::size_t kRepeatsPerRun = sizeof(Access) / sizeof(std::int64_t);

// Whether all that could race with `old` from now on would also race with `access`.
bool Supersedes(const Access& access, const sim::StartClocks& past, const sim::Holds& holds,
                const PastAccess& old) {
  if (old.obsolete) return true;
  if (!past.Forces(old.end)) return false;
  return !holds || sim::Covers({old.access, old.holds.get()}, {access, holds.get()});
}

bool EndsWith(const Access& access, const PastAccess& old) {
  return !old.end && old.access.completion == access.completion &&
         old.access.deliveries.signal == access.deliveries.signal &&
         (old.early_end || old.access.early_completion == access.early_completion);
}

}  // namespace

RaceDetector::RaceDetector(const sim::State& state, const AddressShard& shard,
                           std::int64_t calls_before_thinning,
                           std::function<void(const Race&)> report)
    : state_(state),
      shard_(shard),
      report_(std::move(report)),
      index_(static_cast<Rank>(state.ranks.size()), state.ranks.size() > state.processes.size()),
      unfiled_(state.processes.size()),
      // Forgetting looks at every rank's clock.
      size_before_forgetting_(std::max(kLeastIndexed, 16 * state.ranks.size())),
      calls_before_thinning_(calls_before_thinning) {}

void RaceDetector::Began(const Access& access, const sim::StartClocks& past,
                         const sim::Holds& holds) {
  if (access.bytes.contiguous()) return Add(access, past, holds);
  const auto blocks = !access.bytes.AsComb() ? access.bytes.Blocks(kMostPieces)
                      : access.kind.Has(sim::trait::kRecorded)
                          ? access.bytes.Blocks(kMostChanceRepeats)
                          : std::nullopt;
  if (!blocks || access.bytes.OverlapsItself()) {
    Add(access, past, holds);
  } else {
    Access piece = access;
    for (const ByteRange& block : *blocks) {
      piece.bytes = {block.begin, block.end};
      Add(piece, past, holds);
    }
  }
}

// Only a window, a thread or a trace's own accesses can reach a buffer from outside its rank's
// order.
bool RaceDetector::IsOfSoleActor(const Access& access) const {
  return access.space == access.place.rank && !state_.has_accesses &&
         !state_.ProcessOf(access.place.rank).threaded;
}

bool RaceDetector::MayBeExposed(Rank rank, ByteRange range) const {
  return std::ranges::any_of(state_.processes[rank].memory.loans, [&](const sim::Loan& loan) {
    if (loan.range.begin != loan.range.end) return loan.range.Overlaps(range);
    const sim::Window& window = state_.windows.at(loan.window);
    return window.symmetric() ? sim::Exposes(window.sides[loan.member], {range.begin, range.end})
                              : window.has_regions();
  });
}

bool RaceDetector::IsSpent(const PastAccess& past) const {
  const Access& access = past.access;
  const bool is_local =
      access.kind.role == sim::Role::kBuffer || access.kind.role == sim::Role::kFree;
  return past.obsolete ||
         (is_local && past.end && past.end.rank == access.place.rank && IsOfSoleActor(access) &&
          !MayBeExposed(access.space, {access.bytes.begin(), access.bytes.end()}));
}

bool RaceDetector::CanStayUnfiled(const Access& access) const {
  return !access.kind.writes && access.kind.role == sim::Role::kBuffer &&
         FamilyOf(access.place.op) == Family::kOneSided && access.place.form == Form::kPlain &&
         IsOfSoleActor(access);
}

void RaceDetector::SetAside(const Access& read, std::span<const std::int64_t> repeats,
                            ByteRange extent) {
  UnfiledReads& reads = unfiled_[read.space];
  if (!reads.runs.empty() &&
      (reads.runs.back().first.completion != read.completion ||
       (reads.runs.size() + reads.repeats.size() / kRepeatsPerRun) * unfiled_.size() >=
           kMostUnfiled)) {
    File(reads);
  }
  if (reads.runs.empty()) reads.extent = extent;
  reads.extent = {std::min(reads.extent.begin, extent.begin),
                  std::max(reads.extent.end, extent.end)};
  reads.runs.push_back({read, repeats.size()});
  reads.repeats.insert(reads.repeats.end(), repeats.begin(), repeats.end());
}

void RaceDetector::File(UnfiledReads& reads) {
  auto repeat = reads.repeats.begin();
  for (auto& [read, repeats] : reads.runs) {
    const sim::RankState& rank = state_.ranks[read.place.rank];
    while (true) {
      if (shard_.Meets(read)) Remember(read, {rank.clock}, rank.holds);
      if (repeats-- == 0) break;
      replay::MoveAlongSeries(read, 1, *repeat++);
    }
  }
  reads.Clear();
}

void RaceDetector::FileReadsNear(sim::Space space, ByteRange written) {
  if (space >= std::ssize(unfiled_)) return;
  UnfiledReads& reads = unfiled_[space];
  if (reads.extent.Overlaps(written)) File(reads);
}

void RaceDetector::EndUnfiled(Rank rank, sim::CompletionGroup completion) {
  if (rank >= std::ssize(unfiled_)) return;
  UnfiledReads& reads = unfiled_[rank];
  if (reads.runs.empty() || reads.runs.back().first.completion != completion) return;
  if (MayBeExposed(rank, reads.extent)) File(reads);
  reads.Clear();
}

void RaceDetector::Add(const Access& access, const sim::StartClocks& past,
                       const sim::Holds& holds) {
  if (!shard_.Meets(access)) return;
  const ByteRange extent{access.bytes.begin(), access.bytes.end()};
  if (access.kind.writes) FileReadsNear(access.space, extent);
  NoteSearch(access, index_.ForEachNear(access, [&](const PastAccess& earlier) {
    if (!past.Forces(earlier.end) && !earlier.obsolete) Compare(earlier, access, past);
  }));
  if (!found_.empty()) return ReportOrSuspect(access, past, holds);
  if (CanStayUnfiled(access)) return SetAside(access, {}, extent);
  Remember(access, past, holds);
}

void RaceDetector::ReportOrSuspect(const Access& later, const sim::StartClocks& past,
                                   const sim::Holds& holds) {
  if (state_.calls > calls_before_thinning_) DropOutlasted(found_);
  // The order of the index depends on the share, and the report must not.
  order_.resize(found_.size());
  std::ranges::transform(found_, order_.begin(), [](Race& race) { return &race; });
  std::ranges::sort(order_, std::greater(), [](const Race* race) {
    const Access& earlier = race->earlier.access;
    return std::tuple(earlier.place.serial, -earlier.bytes.begin(), earlier.kind.role,
                      earlier.kind.writes);
  });
  const AccessIndex::Id id = Remember(later, past, holds);
  for (Race* const each : order_) {
    Race& race = *each;
    if (!sim::ExcludeEachOther({race.earlier.access, race.earlier.holds.get()},
                               {later, holds.get()})) {
      report_(race);
      continue;
    }
    std::vector<Race>& suspects = suspects_[id];
    const auto repeats = [&](const Race& other) {
      return IsRepeat(other.earlier.access, race.earlier.access);
    };
    if (std::ranges::none_of(suspects, repeats)) suspects.push_back(std::move(race));
  }
  found_.clear();
}

void RaceDetector::Compare(const PastAccess& earlier, const Access& later,
                           const sim::StartClocks& past) {
  if (sim::ExcludeEachOther({earlier.access, earlier.holds.get()}, {later, nullptr})) return;
  const auto conflict = FindUnorderedConflict(earlier, later, past, sim::Order::kForced);
  if (!conflict) return;
  if (earlier.seen_by == later.place.process && later.kind.Has(sim::trait::kRecorded)) return;
  if (sim::IsIntended(state_, later.space, conflict->overlap)) return;

  found_.push_back(MakeRace(earlier, later, *conflict, past, sim::Order::kForced));
}

AccessIndex::Id RaceDetector::Remember(const Access& access, const sim::StartClocks& past,
                                       const sim::Holds& holds) {
  const auto is_duplicate = [&](const PastAccess& old) {
    return IsRepeat(old.access, access) &&
           (EndsWith(access, old) || Supersedes(access, past, holds, old));
  };
  bool added = false;
  const AccessIndex::Id id = index_.FindOrAdd(access, is_duplicate, added);
  PastAccess& entry = index_[id];
  if (added) {
    // Reads pile up without a search, and those of single words find their duplicates.
    if (access.bytes.end() - access.bytes.begin() > kMaxValueBytes) NoteEffort(access, 2);
    Enlist(access.completion, id);
    Enlist(access.early_completion, id);
  } else if (entry.end) {
    Reuse(id, access);
  } else if (IsShmem(access.place.form)) {
    // Whatever shows that this one is over shows it of the duplicate too.
    entry.access = access;
    entry.seen = {};
  } else if (entry.early_end) {
    // The duplicate started sooner and ends with this one, so it stands for both.
    entry.early_end = {};
    entry.holds.reset();
    entry.access.place = access.place;
    entry.access.early_completion = access.early_completion;
    Enlist(access.early_completion, id);
  } else if (access.start < entry.access.start) {
    entry.access = access;  // a read that was set aside
  }
  return id;
}

void RaceDetector::Completed(sim::CompletionGroup completion, sim::Stamp when,
                             const sim::Holds& holds) {
  EndUnfiled(when.rank, completion);
  if (completion >= std::ssize(pending_)) return;
  // One by one, that pays only for a few accesses and windows.
  const bool erases = pending_[completion].size() <= kLargestGroup &&
                      state_.ProcessOf(when.rank).memory.loans.size() <= kLargestGroup;
  for (const AccessIndex::Id id : pending_[completion]) {
    PastAccess& entry = index_[id];
    NoteCompletion(entry, completion, when, holds);
    if (!suspects_.empty() && (entry.end || entry.holds)) {
      if (const auto node = suspects_.extract(id)) Judge(node.mapped(), entry.holds);
    }
    if (erases && entry.access.kind.writes && entry.access.completion == completion &&
        IsSpent(entry))
      index_.Erase(id);
  }
  pending_[completion].clear();
}

void RaceDetector::Renewed(sim::Space space, ByteRange range) {
  const Access all{.bytes = {range.begin, range.end}, .space = space, .kind = {.writes = true}};
  index_.ForEachNear(all, [](const PastAccess& earlier) {
    if (earlier.end && earlier.access.kind.role != sim::Role::kTarget) earlier.obsolete = true;
  });
}

// Rule 52.
void RaceDetector::SawInShmem(const Access& fetch, const sim::Clock& updates) {
  if (fetch.place.form == Form::kShmemNbi) return;
  index_.ForEachNear({.bytes = fetch.bytes, .space = fetch.space}, [&](const PastAccess& earlier) {
    const Access& write = earlier.access;
    // Only the owner can go on to load or store the word.
    if ((!earlier.seen || fetch.space == fetch.place.process) &&
        !fetch.place.SameCall(write.place) && write.kind.role == sim::Role::kTarget &&
        fetch.bytes.begin() <= write.bytes.begin() && write.bytes.end() <= fetch.bytes.end() &&
        updates.Forces(sim::EntryOf(write.place)) &&
        (!earlier.seen || state_.ProcessOf(earlier.seen.rank).rank != fetch.space))
      earlier.seen = {fetch.place.rank, sim::LeaveTick(fetch.place.index)};
  });
}

void RaceDetector::Saw(const Access& fetch, const sim::Clock& updates) {
  if (IsShmem(fetch.place.form)) return SawInShmem(fetch, updates);
  // Only a process that has the word in its own memory can go on to load or store it.
  const Rank process = fetch.place.process;
  if (fetch.space != process && fetch.space < std::ssize(state_.processes)) return;
  // As a plain read, since a search for an atomic passes over the atomics that it wants.
  const Access plain_read{.bytes = fetch.bytes, .space = fetch.space};
  index_.ForEachNear(plain_read, [&](const PastAccess& earlier) {
    const Access& update = earlier.access;
    if (update.kind.writes && update.kind.Has(sim::trait::kAtomic) && update.bytes == fetch.bytes &&
        updates.Forces({update.place.rank, sim::EnterTick(update.place.index)})) {
      earlier.seen_by = process;
    }
  });
}

// A load that was not seen to wait may be half of an increment, which loses the update that it
// reads. So it takes a write that sets the word, as one sets a flag.
void RaceDetector::Polled(const Access& load, bool waited) {
  index_.ForEachNear({.bytes = load.bytes, .space = load.space}, [&](const PastAccess& earlier) {
    const sim::AccessKind& write = earlier.access.kind;
    if (write.writes && earlier.access.bytes == load.bytes &&
        (waited || write.reduction == Reduction::kReplace)) {
      earlier.seen_by = load.place.process;
    }
  });
}

void RaceDetector::Judge(const std::vector<Race>& suspects, const sim::Holds& holds) {
  for (const Race& race : suspects) {
    if (!sim::ExcludeEachOther({race.earlier.access, race.earlier.holds.get()},
                               {race.later, holds.get()})) {
      report_(race);
    }
  }
}

void RaceDetector::Finish() {
  std::vector<std::vector<Race>> open;
  for (auto& [id, suspects] : std::exchange(suspects_, {})) open.push_back(std::move(suspects));
  std::ranges::sort(open, {}, [](const std::vector<Race>& suspects) {
    const Access& later = suspects.front().later;
    return std::tuple(later.place.serial, later.space, later.bytes.begin());
  });
  for (const std::vector<Race>& suspects : open)
    Judge(suspects, state_.ranks[suspects.front().later.place.rank].holds);
}

void RaceDetector::NoteEffort(const Access& access, std::size_t effort) {
  effort_since_forgetting_ += effort;
  effort_before_thinning_ -= static_cast<std::int64_t>(effort);
  if (effort_before_thinning_ < 0 && !crowd_) crowd_ = {access.space, access.bytes};
}

void RaceDetector::ThinCrowd() {
  const Crowd crowd = *std::exchange(crowd_, std::nullopt);
  const auto fate_of = [&](AccessIndex::Id id) {
    return suspects_.contains(id) ? Fate::kKept : IsSpent(index_[id]) ? Fate::kSpent : Fate::kOpen;
  };
  const Thinned thinned = state_.calls > calls_before_thinning_
                              ? Thin(index_, crowd.space, crowd.bytes, fate_of)
                              : Thinned();
  const bool was_worth_it = 4 * thinned.narrowed > thinned.near;
  effort_before_thinning_ =
      static_cast<std::int64_t>((was_worth_it ? 4 : 64) * (thinned.near + kLargestGroup));
  if (effort_since_forgetting_ > 32 * (index_.size() + 16 * state_.ranks.size())) ForgetThePast();
}

void RaceDetector::ForgetThePast() {
  effort_since_forgetting_ = 0;
  const std::vector<sim::Tick> memory = state_.Frontier(false);
  const std::vector<sim::Tick> synced = state_.Frontier(true);
  index_.EraseIf([&](const PastAccess& entry) {
    const sim::Role role = entry.access.kind.role;
    const bool from_sync = sim::IsInFile(role) || sim::IsCopy(role);
    return IsSpent(entry) ||
           (entry.end && entry.end.tick <= (from_sync ? synced : memory)[entry.end.rank]);
  });
  size_before_forgetting_ = std::max(size_before_forgetting_, 2 * index_.size());
}

}  // namespace rmacheck
