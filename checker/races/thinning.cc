#include "checker/races/thinning.h"

#include <algorithm>
#include <tuple>

#include "sim/order/protection.h"

namespace rmacheck {
namespace {

// Each access is compared with this many later ones of its line: the newest, and the next.
constexpr std::size_t kMostCompared = 32;

// Whether it is known how it compares with its repeats. The other roles have rules that turn on
// more than bytes, ends and locks.
bool IsSettled(const PastAccess& past) {
  const sim::AccessKind& kind = past.access.kind;
  switch (kind.role) {
    case sim::Role::kTarget:
      return (past.end || (past.early_end && !kind.writes)) &&
             (!kind.Has(sim::trait::kAtomic) || sim::AtomicKindOf(past.access));
    case sim::Role::kFileData:
      return past.end || past.early_end;
    case sim::Role::kBuffer:
    case sim::Role::kFree:
    case sim::Role::kAttach:
    case sim::Role::kDetach:
      return static_cast<bool>(past.end);
    default:
      return false;
  }
}

bool IsNoLater(sim::Stamp a, sim::Stamp b) { return a && a.rank == b.rank && a.tick <= b.tick; }

// Repeats come together, the newest first.
auto ByLine(const sim::Access& access) {
  return std::tuple(access.place.rank, access.place.site, access.kind.role, access.kind.writes,
                    -access.place.serial, access.bytes.begin());
}

// Cuts off either end, for as long as one of `later` covers it.
ByteRange WhatIsLeft(const PastAccess& old, ByteRange extent,
                     std::span<const PastAccess* const> later) {
  ByteRange left = extent;
  for (bool was_cut = true; std::exchange(was_cut, false);) {
    for (const PastAccess* const newer : later) {
      const ByteSet& bytes = newer->access.bytes;
      const bool has_begin = bytes.begin() <= left.begin && left.begin < bytes.end();
      const bool has_end = bytes.begin() < left.end && left.end <= bytes.end();
      if (!(has_begin || has_end) || !(bytes.contiguous() || bytes == old.access.bytes) ||
          !Outlasts(*newer, old))
        continue;
      if (has_begin && has_end) return {};
      has_begin ? left.begin = bytes.end() : left.end = bytes.begin();
      was_cut = true;
    }
  }
  return old.access.bytes.contiguous() ? left : extent;
}

}  // namespace

bool Outlasts(const PastAccess& newer, const PastAccess& older) {
  const sim::Access& a = newer.access;
  const sim::Access& b = older.access;
  if (!IsRepeat(a, b) || a.place.serial <= b.place.serial || !IsSettled(newer) ||
      !IsSettled(older) || newer.obsolete)
    return false;
  if (a.deliveries.fence != b.deliveries.fence || a.deliveries.signal != 0) return false;
  // These can make a race a warning, or none (A6).
  if (a.epoch.op != b.epoch.op ||
      (a.bytes.size() <= kMaxValueBytes && b.bytes.size() > kMaxValueBytes &&
       a.kind.Has(sim::trait::kAtomic)))
    return false;
  // Those between two syncs of a file start and end together, and so have the same locks.
  if (a.kind.role == sim::Role::kFileData && !newer.end && a.start != b.start) return false;
  const bool ends_in_time =
      newer.end ? IsNoLater(older.end, newer.end) : !older.end && a.completion == b.completion;
  return ends_in_time &&
         (!newer.early_end || IsNoLater(older.early_end, newer.early_end) ||
          IsNoLater(older.end, newer.early_end)) &&
         sim::Covers({b, older.holds.get()}, {a, newer.holds.get()});
}

Thinned Thin(AccessIndex& index, sim::Space space, const ByteSet& bytes,
             const std::function<Fate(AccessIndex::Id)>& fate_of) {
  std::vector<AccessIndex::Id> near = index.ListNear(space, bytes);
  const std::size_t count = near.size();
  std::erase_if(near, [&](AccessIndex::Id id) { return !IsSettled(index[id]); });
  std::ranges::sort(near, {}, [&](AccessIndex::Id id) { return ByLine(index[id].access); });
  std::vector<AccessIndex::Narrowing> narrowings;
  std::vector<const PastAccess*> later;
  for (const AccessIndex::Id id : near) {
    const PastAccess& past = index[id];
    if (!later.empty() && (later.front()->access.place.site != past.access.place.site ||
                           later.front()->access.place.rank != past.access.place.rank))
      later.clear();
    const ByteRange extent = index.ExtentOf(id);
    const Fate fate = fate_of(id);
    const ByteRange left = fate == Fate::kSpent  ? ByteRange()
                           : fate == Fate::kKept ? extent
                                                 : WhatIsLeft(past, extent, later);
    if (left != extent) narrowings.push_back({id, left});
    if (left == ByteRange()) continue;
    if (later.size() == kMostCompared) later.pop_back();
    later.push_back(&past);
  }
  index.Narrow(space, narrowings);
  return {count, narrowings.size()};
}

void DropOutlasted(std::vector<Race>& races) {
  if (std::ranges::count_if(races, IsSettled, &Race::earlier) < 2) return;
  std::ranges::sort(races, {}, [](const Race& race) { return ByLine(race.earlier.access); });
  std::vector<Race> kept;
  std::vector<std::size_t> settled;  // among those, of the current line
  for (Race& race : races) {
    if (!kept.empty() && !IsRepeat(kept.back().earlier.access, race.earlier.access))
      settled.clear();
    if (std::ranges::any_of(settled, [&](std::size_t position) {
          return Outlasts(kept[position].earlier, race.earlier);
        }))
      continue;
    if (IsSettled(race.earlier) && settled.size() < kMostCompared) settled.push_back(kept.size());
    kept.push_back(std::move(race));
  }
  races = std::move(kept);
}

}  // namespace rmacheck
