#include "checker/races/race.h"

#include <algorithm>

#include "sim/files/file_conflict.h"

namespace rmacheck {

namespace {

bool IsOver(const PastAccess& earlier, sim::Ending ending, const sim::StartClocks& past,
            sim::Order order) {
  const auto precedes = [&](sim::Stamp stamp) {
    return order == sim::Order::kForced ? past.Forces(stamp) : past.Observes(stamp);
  };
  if (IsShmem(earlier.access.place.form) &&
      (precedes(earlier.seen) || sim::IsDelivered(earlier.access, precedes)))
    return true;
  switch (ending) {
    case sim::Ending::kFull:
      return precedes(earlier.end);
    case sim::Ending::kEarlyOrFull:
      return precedes(earlier.end) || precedes(earlier.early_end);
    case sim::Ending::kEarlyInProgramOrder:
      return static_cast<bool>(earlier.early_end);
    case sim::Ending::kEarlyBeforeCall:
      return IsOver(earlier, sim::Ending::kEarlyOrFull,
                    {past.call != nullptr ? *past.call : past.issue}, order);
  }
  return false;
}

}  // namespace

void NoteCompletion(PastAccess& access, sim::CompletionGroup completion, sim::Stamp when,
                    const sim::Holds& holds) {
  const bool full = access.access.completion == completion && !access.end;
  const bool early = access.access.early_completion == completion && !access.early_end;
  // A fetch that only reads is over at whichever end comes first.
  const bool reads_target =
      access.access.kind.role == sim::Role::kTarget && !access.access.kind.writes;
  const bool over = reads_target ? (full || early) && !access.end && !access.early_end : full;
  if (over && when.rank == access.access.place.rank) access.holds = holds;
  if (full) access.end = when;
  if (early) access.early_end = when;
}

std::optional<sim::Conflict> FindUnorderedConflict(const PastAccess& earlier,
                                                   const sim::Access& later,
                                                   const sim::StartClocks& past, sim::Order order) {
  std::optional<sim::Conflict> conflict = sim::FindConflict(earlier.access, later);
  if (!conflict || IsOver(earlier, conflict->ending, past, order)) return std::nullopt;
  if (conflict->kind != sim::Kind::kFileRace) return conflict;
  const std::optional<sim::Severity> severity = sim::SeverityGivenOrder(
      earlier.access, later, *conflict,
      IsOver(earlier, sim::Ending::kEarlyBeforeCall, past, sim::Order::kForced),
      past.opened != nullptr && past.opened->Forces(earlier.end));
  if (!severity) return std::nullopt;
  conflict->severity = *severity;
  return conflict;
}

Race MakeRace(const PastAccess& earlier, const sim::Access& later, const sim::Conflict& conflict,
              const sim::StartClocks& past, sim::Order order) {
  const Rank other = earlier.access.place.rank;
  sim::Tick last_order = 0;
  for (const sim::Clock* clock : {&past.issue, past.gate, past.call}) {
    if (clock == nullptr) continue;
    last_order = std::max(
        last_order, order == sim::Order::kForced ? clock->Forced(other) : clock->Observed(other));
  }
  return {earlier, later, conflict, !IsOver(earlier, conflict.ending, past, sim::Order::kLucky),
          last_order};
}

}  // namespace rmacheck
