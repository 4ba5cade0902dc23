#include "checker/systems/model/open_accesses.h"
#include "models/interpreter/fingerprint.h"

#include <algorithm>

namespace rmacheck::explore {
namespace {

using sim::Mix;

constexpr std::uint64_t kAccess = 200;

bool IsLoadOrStore(const sim::Access& access) {
  return access.place.op == Op::kLoad || access.place.op == Op::kStore;
}

bool IsFileData(const sim::Access& access) { return sim::IsInFile(access.kind.role); }

bool IsEpoch(const sim::Access& access) {
  return access.kind.role == sim::Role::kLockEpoch || access.kind.role == sim::Role::kExposure;
}

bool IsRepeat(const sim::Access& a, const sim::Access& b) {
  return a.place.site == b.place.site && a.place.rank == b.place.rank && a.kind == b.kind;
}

// For an access and its repeat. Among threads each transfer has a completion group of its own, but
// whatever completes one at its target completes those that its thread issued before.
bool EndsNoLater(const model::ModelState& snapshot, const sim::Access& earlier,
                 const sim::Access& later) {
  return earlier.completion == later.completion ||
         (later.kind.role == sim::Role::kTarget && later.kind.lock != sim::LockMode::kNone &&
          snapshot.state().ProcessOf(later.place.rank).threaded);
}

// A fetch that only reads is over at whichever end comes first.
sim::Stamp EndOf(const PastAccess& past) {
  const bool reads_target = past.access.kind.role == sim::Role::kTarget && !past.access.kind.writes;
  return reads_target && past.early_end ? past.early_end : past.end;
}

std::uint64_t HashOfBytes(const ByteSet& bytes, std::int64_t base) {
  std::uint64_t hash = Mix(bytes.begin() - base, bytes.end() - base, bytes.size());
  if (!bytes.contiguous())
    bytes.ForEachRun([&](ByteRange run) { hash = Mix(hash, run.begin - base, run.end - base); });
  return hash;
}

// `clock` is a Clock or a Past.
template <typename Observer>
bool HasOtherEndBefore(const OpenAccesses::Entry& entry, const Observer& clock,
                       bool early_will_do) {
  return std::ranges::any_of(entry.other_ends, [&](const OpenAccesses::OtherEnd& end) {
    return (end.full || early_will_do) && clock.Observes(end.when);
  });
}

// Which threads' flushes can still end it depends on who knows of its issue.
bool IsTransferOfThread(const OpenAccesses::Entry& entry) {
  return entry.past.access.place.thread >= 0 && entry.watch.transfer.window != sim::kNoContext;
}

constexpr auto kEvery = [](const auto& /*summary*/) { return true; };

}  // namespace

OpenAccesses::Summary::Summary(const Entry& entry)
    : bytes{entry.past.access.bytes.begin(), entry.past.access.bytes.end()},
      last_slot(entry.watch.slot),
      unfinished(
          !entry.past.end || entry.watch.tracking == model::Tracking::kWhileOpen ||
          (entry.past.access.early_completion != sim::kNoCompletion && !entry.past.early_end)) {}

void OpenAccesses::Summary::Add(const Summary& other) {
  bytes = {std::min(bytes.begin, other.bytes.begin), std::max(bytes.end, other.bytes.end)};
  last_slot = std::max(last_slot, other.last_slot);
  unfinished |= other.unfinished;
}

// A loop over an array makes one access of many, as nobody can know of only some of them.
bool OpenAccesses::Extends(const Entry& old, const sim::Access& access) const {
  const sim::Access& earlier = old.past.access;
  return IsLoadOrStore(access) && IsLoadOrStore(earlier) && earlier.place.index >= run_.first &&
         earlier.bytes.begin() <= access.bytes.end() && access.bytes.begin() <= earlier.bytes.end();
}

void OpenAccesses::Began(const model::ModelState& snapshot, const sim::Access& access,
                         const sim::StartClocks& past, const model::Watch& watch, bool keep_past,
                         const std::function<void(const Entry&, const sim::Conflict&)>& race) {
  if (IsLoadOrStore(access)) {
    const std::int64_t index = access.place.index;
    const bool continues = run_.actor == access.place.rank && run_.last + 1 == index;
    run_ = {access.place.rank, continues ? run_.first : index, index};
  }
  // No transfer is half-way out of a backlog while a call's own buffer begins.
  if (entries_.size() >= size_before_tidying_ && access.kind.role == sim::Role::kBuffer) {
    Tidy(snapshot);
    size_before_tidying_ = std::max(size_before_tidying_, 2 * entries_.size());
  }
  const auto touches = [&](const Summary& some) {
    return some.bytes.begin <= access.bytes.end() && access.bytes.begin() <= some.bytes.end;
  };
  std::optional<std::size_t> twin;
  entries_.Scan(touches, [&](std::size_t position) {
    const Entry& old = entries_[position];
    const sim::Access& earlier = old.past.access;
    if (earlier.space != access.space || old.watch.slot != watch.slot ||
        old.watch.arena != watch.arena)
      return;
    const bool over = past.Observes(old.past.end) || HasOtherEndBefore(old, past, false) ||
                      model::FollowsOnWire(snapshot.program(), earlier, access, watch.follows);
    const auto conflict =
        over ? std::nullopt : FindUnorderedConflict(old.past, access, past, sim::Order::kLucky);
    if (conflict && (conflict->ending != sim::Ending::kEarlyOrFull ||
                     !(old.early_end_is_known || HasOtherEndBefore(old, past, true))))
      race(old, *conflict);
    if (!IsRepeat(earlier, access)) return;
    const bool ends_alike =
        !old.past.end && EndsNoLater(snapshot, earlier, access) &&
        (old.past.early_end || earlier.early_completion == access.early_completion);
    if (((over || ends_alike) && earlier.bytes == access.bytes) || (over && Extends(old, access)))
      twin = position;
  });
  Entry entry{.past = {.access = access}, .watch = watch};
  if (keep_past) {
    entry.before = past.issue;
    if (past.gate != nullptr) entry.before.Join(*past.gate);
  }
  if (!twin) return entries_.Append(std::move(entry));
  const ByteSet& old = entries_[*twin].past.access.bytes;
  if (IsLoadOrStore(access)) {
    entry.past.access.bytes = {std::min(old.begin(), access.bytes.begin()),
                               std::max(old.end(), access.bytes.end())};
  }
  entries_.Change(*twin, [&](Entry& replaced) { replaced = std::move(entry); });
}

void OpenAccesses::Completed(sim::CompletionGroup completion, sim::Stamp when) {
  const auto unfinished = [](const Summary& some) { return some.unfinished; };
  entries_.Erase(unfinished, [&](const Entry& entry) {
    return entry.watch.tracking == model::Tracking::kWhileOpen &&
           entry.past.access.completion == completion && entry.past.access.place.rank == when.rank;
  });
  entries_.Scan(unfinished, [&](std::size_t position) {
    const PastAccess& past = entries_[position].past;
    if (past.access.completion == completion || past.access.early_completion == completion)
      entries_.Change(position,
                      [&](Entry& entry) { NoteCompletion(entry.past, completion, when, nullptr); });
  });
}

// Rule 39.
void OpenAccesses::Flushed(const sim::RankState& thread, sim::LockName target, bool remotely) {
  for (std::size_t position = 0; position < entries_.size(); ++position) {
    const Entry& entry = entries_[position];
    const sim::Access& access = entry.past.access;
    const sim::LockName transfer = entry.watch.transfer;
    if (access.place.process != thread.place.process || transfer.window != target.window ||
        (target.target != sim::kAllMembers && target.target != transfer.target) ||
        !thread.clock.Observes(sim::EntryOf(access.place)))
      continue;
    const bool full = remotely || access.kind.role != sim::Role::kTarget;
    const sim::Stamp first = full ? entry.past.end : entry.past.early_end;
    if (!first || thread.clock.Observes(first) || HasOtherEndBefore(entry, thread.clock, !full))
      continue;
    entries_.Change(position, [&](Entry& ended) {
      ended.other_ends.push_back({{thread.place.rank, thread.tick}, full});
    });
  }
}

void OpenAccesses::Forget(Rank arena, std::int32_t slot) {
  const auto reaches_slot = [&](const Summary& some) { return some.last_slot >= slot; };
  entries_.Erase(reaches_slot, [&](const Entry& entry) {
    return entry.watch.arena == arena && entry.watch.slot == slot;
  });
}

void OpenAccesses::Delivered(const model::Program& program, const sim::Access& write,
                             model::Precedence follows, std::int64_t bytes) {
  const std::int64_t left = write.bytes.size() - bytes;
  const auto is_own = [&](const Entry& entry) {
    const sim::Access& access = entry.past.access;
    return access.kind.role == sim::Role::kTarget && access.place.SameCall(write.place);
  };
  entries_.Erase(kEvery, [&](const Entry& entry) {
    return is_own(entry) ? left <= 0
                         : model::FollowsOnWire(program, entry.past.access, write, follows);
  });
  for (std::size_t position = 0; position < entries_.size(); ++position) {
    if (!is_own(entries_[position])) continue;
    entries_.Change(
        position, [&](Entry& entry) { entry.past.access.bytes = write.bytes.Slice(bytes, left); });
  }
}

bool OpenAccesses::Retire(const sim::Clock& clock) {
  bool in_file = false;
  for (std::size_t position = 0; position < entries_.size(); ++position) {
    const Entry& entry = entries_[position];
    if (IsFileData(entry.past.access)) {
      in_file = true;
    } else if (!entry.early_end_is_known && entry.past.early_end &&
               (clock.Observes(entry.past.early_end) || HasOtherEndBefore(entry, clock, true))) {
      entries_.Change(position, [](Entry& known) { known.early_end_is_known = true; });
    }
  }
  entries_.Erase(kEvery, [&](const Entry& entry) {
    return !IsFileData(entry.past.access) &&
           (clock.Observes(EndOf(entry.past)) ||
            HasOtherEndBefore(entry, clock, !entry.past.access.kind.writes));
  });
  return in_file;
}

void OpenAccesses::Tidy(const model::ModelState& snapshot) {
  entries_.Erase(kEvery, [&](const Entry& entry) {
    const sim::Stamp end = EndOf(entry.past);
    return end && model::IsBehindAll(snapshot, end, IsFileData(entry.past.access));
  });
}

void OpenAccesses::MarkMoments(const model::Program& program, sim::SymmetricHash& hasher) const {
  for (const Entry& entry : entries_) {
    hasher.Mark(EndOf(entry.past));
    if (IsTransferOfThread(entry) || (!EndOf(entry.past) && entry.past.access.place.thread >= 0))
      hasher.Mark(sim::EntryOf(entry.past.access.place));
    hasher.Mark(model::PlaceAmongFences(program, entry.past.access));
    for (const OtherEnd& end : entry.other_ends) hasher.Mark(end.when);
    if (!entry.early_end_is_known && !IsFileData(entry.past.access))
      hasher.Mark(entry.past.early_end);
  }
}

void OpenAccesses::AddTo(const model::ModelState& snapshot, sim::SymmetricHash& hasher) const {
  for (const Entry& entry : entries_) {
    const sim::Access& access = entry.past.access;
    const sim::AccessKind& kind = access.kind;
    const sim::Stamp end = EndOf(entry.past);
    const Rank actor = access.place.rank;
    // In a window's epochs, a byte is a rank.
    const bool one_target = IsEpoch(access) && access.bytes.size() == 1;
    const model::Indexing indexing =
        entry.watch.arena < 0 ? model::Indexing()
                              : snapshot.assumptions().symmetry.IndexingOf(entry.watch.variable);
    // A fact has room for three actors, so with a fourth the bytes have to tell entries apart.
    const bool is_renamed = indexing.stride != 0 && (!end || end.rank == actor) &&
                            entry.other_ends.empty() && access.bytes.contiguous() &&
                            access.bytes.size() <= indexing.stride;
    std::uint64_t what =
        Mix(kAccess, access.place.site, entry.watch.variable, entry.watch.slot,
            static_cast<int>(kind.role) << 24 | static_cast<int>(kind.reduction) << 20 |
                static_cast<int>(kind.lock) << 18 | (kind.writes ? 1 << 17 : 0) | kind.traits,
            IsEpoch(access) || is_renamed ? 0 : HashOfBytes(access.bytes, entry.watch.base));
    if (end) {
      what = Mix(what, hasher.OrdinalOf(end),
                 IsTransferOfThread(entry) ? hasher.OrdinalOf(sim::EntryOf(access.place)) : 0);
    } else {
      const sim::Stamp early = entry.past.early_end;
      what = Mix(what, model::RequestOf(snapshot, actor, access.completion),
                 model::RequestOf(snapshot, actor, access.early_completion),
                 entry.early_end_is_known ? -1
                 : !early                 ? -2
                 : IsFileData(access)     ? -3
                                          : hasher.OrdinalOf(early),
                 snapshot.state().ProcessOf(actor).threaded
                     ? hasher.OrdinalOf(sim::EntryOf(access.place))
                     : 0);
    }
    if (const sim::Stamp start = model::PlaceAmongFences(snapshot.program(), access))
      what = Mix(what, hasher.OrdinalOf(start));
    if (IsFileData(access))
      what = Mix(what, kind.size_calls, snapshot.state().files.open.contains(kind.object));
    hasher.Add(what, actor,
               one_target ? static_cast<Rank>(access.bytes.begin()) : entry.watch.arena,
               end ? end.rank : sim::kNobody);
    if (indexing.stride != 0) {
      access.bytes.ForEachRun([&](ByteRange run) {
        indexing.ForEachElement(
            {run.begin - entry.watch.base, run.end - entry.watch.base},
            [&](ByteRange bytes, Rank element) {
              hasher.Add(Mix(what, indexing.Anonymous(bytes.begin), bytes.end - bytes.begin), actor,
                         entry.watch.arena, element);
            });
      });
    }
    for (const OtherEnd& other : entry.other_ends)
      hasher.Add(Mix(what, other.full, hasher.OrdinalOf(other.when)), actor, other.when.rank);
  }
}

}  // namespace rmacheck::explore
