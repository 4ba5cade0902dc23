#include "checker/systems/program/memory_watch.h"

#include <algorithm>

#include "checker/systems/program/polls.h"

namespace rmacheck::steering {

namespace {

// Of more memory, only the landings are counted.
constexpr std::int64_t kMostBytesCompared = 256 << 10;

}  // namespace

std::int64_t MemoryWatch::Progress() const {
  std::int64_t progress = 0;
  for (const Actor& actor : ranks_) progress += actor.loops.first();
  return progress;
}

std::uint64_t MemoryWatch::ValueOf(const MemoryRange& memory) const {
  const std::int64_t size = memory.bytes.end - memory.bytes.begin;
  const std::uint64_t changes = ranks_[memory.rank].changes;
  if (size < 0 || size > kMostBytesCompared) return changes;
  const std::uint64_t hash = channel_.HashOfMemory(memory.rank, memory.bytes);
  return hash != 0 ? hash : changes;
}

void MemoryWatch::Look(Rank rank, std::int64_t call, const std::vector<MemoryRange>& memory) {
  SpinLoopDetector& loops = ranks_[rank].loops;
  if (loops.Find(call) == nullptr) return;
  loops.Find(call)->looked = true;
  for (const MemoryRange& range : memory) loops.Saw(call, {range, ValueOf(range)});
}

bool MemoryWatch::MayReadWindow(Rank rank, std::int64_t number) const {
  const Actor& actor = ranks_[rank];
  const Op op = shadow_.Current(rank).op;
  if (op == Op::kWinSync) return true;
  const std::optional<std::int64_t> start = actor.loops.RoundBefore(number);
  if (!IsPassiveTarget(op) || !start || actor.loops.at(number).moved) return false;
  // So may any loop that does nothing else, such as one of empty flushes.
  const bool did_before = actor.loops.at(*start).looked;
  for (std::int64_t call = *start + (did_before ? 1 : 0); call < number; ++call) {
    const SpinLoopDetector::Entry& entry = actor.loops.at(call);
    if (entry.looked || entry.pending || !entry.observations.empty()) return false;
  }
  return true;
}

void MemoryWatch::NoteMoved(Rank rank, std::int64_t call) {
  if (SpinLoopDetector::Entry* entry = ranks_[rank].loops.Find(call)) entry->moved = true;
}

// A round is in vain if it changed nothing, and all that it saw is still the same.
void MemoryWatch::CountRounds(Option& option, std::int64_t call, const Message& current) {
  Actor& actor = ranks_[option.move.actor];
  const std::optional<std::int64_t> start = actor.loops.RoundBefore(call);
  if (!start || !actor.loops.at(*start).moved) return;
  bool looked = false;
  bool same = true;
  sim::Footprints watched;
  for (std::int64_t earlier = *start; earlier < call; ++earlier) {
    const SpinLoopDetector::Entry& entry = actor.loops.at(earlier);
    if (entry.pending) return;
    looked |= entry.looked;
    for (const SpinLoopDetector::ObservedValue& observed : entry.observations) {
      same &= ValueOf(observed.memory) == observed.value;
      watched.push_back({observed.memory.rank, 0, observed.memory.bytes, false});
    }
    if (entry.failed_poll && earlier != *start)
      same &= Poll(shadow_, *entry.failed_poll).Findings().empty();
  }
  if (!looked) return;
  option.move.awaited = true;
  option.footprints.insert(option.footprints.end(), watched.begin(), watched.end());
  const bool declines_again =
      option.move.kind == Move::Kind::kPoll && !Poll(shadow_, current).Findings().empty();
  if (!same && !declines_again) return;
  option.rounds = actor.loops.CountRoundsBefore(call);
  option.round_length = call - *start;
}

std::vector<Event> MemoryWatch::UpdatesSeenBy(Rank rank, std::int64_t latest_call) const {
  const Actor& actor = ranks_[rank];
  std::map<std::int64_t, Event> seen;
  for (std::int64_t call =
           std::max(actor.loops.first(), latest_call - SpinLoopDetector::kLongestRound);
       call <= latest_call; ++call) {
    for (const auto& [memory, value] : actor.loops.at(call).observations) {
      for (const auto& [bytes, updates] : ranks_[memory.rank].updates) {
        if (bytes.begin >= memory.bytes.end || memory.bytes.begin >= bytes.end) continue;
        for (const Update& update : updates) seen.emplace(update.number, update.call);
      }
    }
  }
  std::vector<Event> calls;
  calls.reserve(seen.size());
  for (const auto& [number, call] : seen) calls.push_back(call);
  return calls;
}

bool MemoryWatch::WatchLanding(const Transfer& transfer, const std::function<void()>& land) {
  SpinLoopDetector& loops = of(transfer.origin());
  const std::uint64_t before = ValueOf(transfer.target);
  if (SpinLoopDetector::Entry* entry = loops.Find(transfer.call)) {
    entry->pending = false;
    entry->looked = transfer.fetches();
    loops.Saw(transfer.call, {transfer.target, before});
  }
  land();
  if (!transfer.footprint.writes) return false;
  Actor& target = ranks_[transfer.target.rank];
  ++target.changes;
  if (ValueOf(transfer.target) == before) {
    --target.changes;
    return false;
  }
  std::vector<Update>& updates = target.updates[transfer.target.bytes];
  if (updates.size() == 2) updates.erase(updates.begin());
  updates.push_back({updates_++, transfer.event()});
  loops.Acted(transfer.call);
  return true;
}

}  // namespace rmacheck::steering
