#include "sim/core/state.h"

namespace rmacheck::sim {

CompletionGroup State::OpenCompletion() {
  if (completions.unused.empty()) {
    completions.learned.emplace_back();
    return static_cast<CompletionGroup>(completions.learned.size() - 1);
  }
  const CompletionGroup completion = completions.unused.back();
  completions.unused.pop_back();
  return completion;
}

std::vector<Tick> State::Frontier(bool from_syncs) const {
  std::vector<const Clock*> clocks;
  const auto lower = [&](const Clock& clock) { clocks.push_back(&clock); };
  for (const RankState& rank : ranks) lower(rank.clock);
  // These accesses have yet to begin, and will do so from an older clock.
  for (const auto& [id, window] : windows) ForEachBacklogClock(window, lower);
  for (const auto& [id, open] : files.open) {
    for (const FileHandle& handle : open.handles) {
      if (from_syncs && handle.opened) lower(handle.synced);
    }
  }
  for (const auto& [number, descriptor] : files.descriptors) {
    if (from_syncs && StartsAtSync(ModelOfPlainAccess(*this))) lower(descriptor.synced);
    if (from_syncs && descriptor.filled) lower(*descriptor.filled);
  }
  for (const auto& [id, window] : windows) {
    for (const WindowMember& side : window.sides) {
      if (from_syncs && (window.shared() ? instrumented : window.separate))
        lower(
            (window.shared() ? processes[side.rank].shared_windows : side.private_copy).refreshed);
    }
  }
  return Clock::ForcedByAll(clocks, static_cast<Rank>(ranks.size()));
}

}  // namespace rmacheck::sim
