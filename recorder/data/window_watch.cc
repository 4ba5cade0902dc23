#include "recorder/data/window_watch.h"

#include <algorithm>
#include <cstring>

namespace rmacheck::recorder {
namespace {

// Larger memory is watched in parts, each of which fits in an event.
constexpr Word kLargestRegion = 64 << 20;
constexpr Word kPage = 4096;
constexpr Word kLine = 64;

// Nanoseconds. Looks come in long bursts, since a check needs one on each side of an operation.
constexpr std::int64_t kFullCredit = 250'000'000;
constexpr std::int64_t kCreditToResume = 25'000'000;
constexpr std::int64_t kTimeForEachCredit = 5;

bool Receives(const Event& call) {
  if (FamilyOf(call.op) == Family::kCompletion) return call.op != Op::kStart;
  return call.form == Form::kPlain &&
         IsAnyOf(call.op, {Op::kRecv, Op::kSendrecv, Op::kSendrecvReplace, Op::kMrecv, Op::kProbe,
                           Op::kMprobe});
}

void NoteChange(Details& changes, const char* copy, Word offset, Word size) {
  const auto begin = static_cast<std::int64_t>(offset);
  if (changes.lengths.empty() || changes.displacements.back() + changes.lengths.back() != begin) {
    changes.displacements.push_back(begin);
    changes.lengths.push_back(0);
  }
  changes.lengths.back() += static_cast<std::int64_t>(size);
  changes.data.append(copy + offset, size);
}

// Other ranks may be writing, so what is noted is taken from the copy.
void UpdateCopy(const char* memory, char* copy, Word size, Details& changes) {
  const auto differs = [&](Word at, Word length) {
    return std::memcmp(memory + at, copy + at, std::min(length, size - at)) != 0;
  };
  for (Word page = 0; page < size; page += kPage) {
    if (!differs(page, kPage)) continue;
    const Word end = std::min(page + kPage, size);
    for (Word line = page; line < end; line += kLine) {
      const Word first = line;
      while (line < end && differs(line, kLine)) line += kLine;
      if (line == first) continue;
      const Word length = std::min(line, end) - first;
      std::memcpy(copy + first, memory + first, length);
      NoteChange(changes, copy, first, length);
    }
  }
}

}  // namespace

void WindowWatch::Entering(const Event& call) {
  const bool publishes = MayPublishStores(call.op) || IsOwnLock(call);
  if (publishes && call.form != Form::kPersistent) Look(call, flag::kEntering);
}

// There is no look after MPI_Win_sync, which lasts until the rank's next event.
void WindowWatch::Left(const Event& call, int member) {
  const auto window = windows_.find(call.object);
  const auto address = static_cast<Word>(call.address);
  bool lends = true;
  if (CreatesWindow(call.op) && call.op != Op::kWinAllocateShared) {
    Window& created = windows_[call.created] = {member, call.op == Op::kWinAllocate};
    Lend(created, address, call.size);
  } else if (call.op == Op::kWinAttach && window != windows_.end()) {
    Lend(window->second, address, call.size);
  } else {
    lends = false;
  }
  if (call.op == Op::kWinDetach && window != windows_.end()) {
    if (const auto lent = window->second.lent.extract(address)) TakeBack(address, lent.mapped());
  }
  if (call.op == Op::kWinFree && window != windows_.end() && window->second.owns_memory) {
    return Drop(call.object);
  }
  const bool learns = Receives(call) || IsOwnLock(call) ||
                      (FamilyOf(call.op) == Family::kCollective && call.form == Form::kPlain) ||
                      CompletesIncoming(call.op) || call.op == Op::kWinFree;
  if (lends || learns) Look(call, 0);
  if (call.op == Op::kWinFree) Drop(call.object);
}

void WindowWatch::Lend(Window& window, Word address, Word size) {
  if (!window.lent.emplace(address, size).second) return;
  for (Word part = address; part < address + size; part += kLargestRegion) {
    ++regions_[{part, std::min(part + kLargestRegion, address + size)}].windows;
  }
}

void WindowWatch::TakeBack(Word address, Word size) {
  for (Word part = address; part < address + size; part += kLargestRegion) {
    const auto region = regions_.find({part, std::min(part + kLargestRegion, address + size)});
    if (--region->second.windows == 0) regions_.erase(region);
  }
}

void WindowWatch::Drop(Handle window) {
  const auto dropped = windows_.extract(window);
  if (!dropped) return;
  for (const auto& [address, size] : dropped.mapped().lent) TakeBack(address, size);
}

bool WindowWatch::IsOwnLock(const Event& call) const {
  if (!Locks(call.op) && !Unlocks(call.op)) return false;
  if (!NamesTarget(call.op)) return true;
  const auto window = windows_.find(call.object);
  return window != windows_.end() && window->second.member == call.peer;
}

void WindowWatch::Look(const Event& call, std::int64_t flags) {
  if (regions_.empty()) return;
  const std::int64_t start = log_.Now();
  credit_ = std::min(kFullCredit, credit_ + (start - credited_at_) / kTimeForEachCredit);
  credited_at_ = start;
  resting_ = credit_ < (resting_ ? kCreditToResume : 0);
  if (resting_) return;
  for (auto& [range, region] : regions_) {
    LookAt({range.first, range.second}, region,
           {.op = Op::kHolds, .site = call.site, .flags = flags});
  }
  credit_ -= log_.Now() - start;
}

void WindowWatch::LookAt(Range range, Region& region, Event look) {
  const char* memory = reinterpret_cast<const char*>(range.begin);
  if (!blocks_.IsPlain(range)) {
    if (scratch_.size() < range.size()) scratch_.resize(range.size());
    if (!blocks_.Read(range.begin, scratch_.data(), range.size())) return;
    memory = scratch_.data();
  }
  if (region.copy == nullptr) {
    // Its pages take up no memory for as long as they stay zero.
    region.copy.reset(static_cast<char*>(std::calloc(range.size(), 1)));
    if (region.copy == nullptr) return;
    look.flags |= flag::kFresh;
  }
  Details changes;
  UpdateCopy(memory, region.copy.get(), range.size(), changes);
  look.address = static_cast<std::int64_t>(range.begin);
  look.size = static_cast<std::int64_t>(range.size());
  if (!changes.data.empty()) look.details = std::make_shared<Details>(std::move(changes));
  log_.WriteLook(look);
}

}  // namespace rmacheck::recorder
