#include "sim/files/file_locks.h"

#include <algorithm>

#include "sim/core/step.h"
#include "sim/files/file_conflict.h"
#include "sim/order/protection.h"

namespace rmacheck::sim {
namespace {

using Released = FileLocks::Released;

// Below the numbers of all windows.
LockName NameOf(Space file, bool by_flock) { return {kNoContext - 1 - file, by_flock ? 1 : 0}; }

bool KeepsOut(const FileLock& a, const FileLock& b) {
  return a.name == b.name && a.bytes.Overlaps(b.bytes) && Excludes(a.mode, b.mode);
}

void AddHold(State& state, FileLocks::OfProcess& own, const FileLock& lock) {
  own.held.push_back(lock);
  Holds& holds = state.ranks[lock.taken.rank].holds;
  holds =
      std::make_shared<const Hold>(Hold{lock.name, lock.mode, lock.taken.tick, holds, lock.bytes});
}

void Publish(FileLocks& locks, Space file, ByteRange bytes,
             const std::shared_ptr<const Released>& under) {
  auto& written = locks.written;
  const auto split = [&](std::int64_t at) {
    const auto next = written.lower_bound({file, at});
    if (next == written.begin()) return next;
    auto& [key, before] = *std::prev(next);
    if (key.first != file || before.end <= at) return next;
    return written.emplace_hint(next, std::pair(file, at),
                                FileLocks::Written{std::exchange(before.end, at), before.under});
  };
  const auto last = split(bytes.end);
  written.erase(split(bytes.begin), last);
  written[{file, bytes.begin}] = {bytes.end, under};
}

// Gives up those parts of the process's locks that `part` covers.
void GiveUp(Step& step, const FileLock& part) {
  FileLocks& locks = step.state.files.locks;
  FileLocks::OfProcess& own = locks.by_process[step.process.rank];
  const std::vector<FileLock> held = std::exchange(own.held, {});
  for (auto lock = held.rbegin(); lock != held.rend(); ++lock) {
    Holds& holds = step.state.ranks[lock->taken.rank].holds;
    holds = Without(holds, lock->name);
  }
  for (const FileLock& lock : held) {
    if (lock.name != part.name || lock.owner != part.owner || !lock.bytes.Overlaps(part.bytes)) {
      AddHold(step.state, own, lock);
      continue;
    }
    Released released{lock, step.self.clock};
    released.lock.bytes = {std::max(lock.bytes.begin, part.bytes.begin),
                           std::min(lock.bytes.end, part.bytes.end)};
    const auto& shared = locks.latest[lock.name][step.process.rank] =
        std::make_shared<const Released>(std::move(released));
    for (const auto& [file, bytes] : own.written) {
      if (lock.mode == LockMode::kExclusive) Publish(locks, file, bytes, shared);
    }
    for (const ByteRange rest : {ByteRange{lock.bytes.begin, part.bytes.begin},
                                 ByteRange{part.bytes.end, lock.bytes.end}}) {
      if (rest.begin < rest.end)
        AddHold(step.state, own, {lock.name, rest, lock.mode, lock.owner, lock.taken});
    }
  }
  if (std::ranges::count(own.held, LockMode::kExclusive, &FileLock::mode) == 0) own.written.clear();
}

}  // namespace

void ChangeFileLock(Step& step, Space file) {
  const Event& event = step.event;
  FileLock lock{.name = NameOf(file, event.Has(flag::kFlock)),
                .bytes = CheckedRange(event.offset, event.size != 0 ? event.size : kWholeFile),
                .mode = event.Has(flag::kExclusive) ? LockMode::kExclusive : LockMode::kShared,
                .owner = event.Has(flag::kOfDescriptor | flag::kFlock) ? event.descriptor : kAny,
                .taken = step.now()};
  FileLocks& locks = step.state.files.locks;
  FileLocks::OfProcess& own = locks.by_process[step.process.rank];
  GiveUp(step, lock);
  if (event.op == Op::kUnlockFile) return;
  // A lock that is known to have been taken earlier had to be released first.
  for (const auto& [process, released] : locks.latest[lock.name]) {
    if (KeepsOut(released->lock, lock) && step.self.clock.Forces(released->lock.taken))
      step.self.clock.Join(released->clock);
  }
  AddHold(step.state, own, lock);
}

void DropFileLocks(Step& step, Space file) {
  if (!step.state.files.locks.by_process.contains(step.process.rank)) return;
  const ByteRange all{0, 4 * kWholeFile};
  // POSIX: the process loses its locks, whichever descriptor it took them through.
  GiveUp(step, {.name = NameOf(file, false), .bytes = all, .owner = kAny});
  for (const bool by_flock : {false, true})
    GiveUp(step, {.name = NameOf(file, by_flock), .bytes = all, .owner = step.event.descriptor});
}

void AccessUnderFileLocks(Step& step, Space file, ByteRange bytes, bool writes) {
  FileLocks& locks = step.state.files.locks;
  const auto found = locks.by_process.find(step.process.rank);
  if (found == locks.by_process.end() || found->second.held.empty()) return;
  FileLocks::OfProcess& own = found->second;
  if (writes) {
    if (std::ranges::count(own.held, LockMode::kExclusive, &FileLock::mode) > 0)
      own.written.emplace_back(file, bytes);
    return;
  }
  // As in rule 17: it reads what an epoch wrote that its own lock excluded.
  for (auto next = locks.written.lower_bound({file, bytes.end}); next != locks.written.begin();) {
    const auto& [key, written] = *--next;
    if (key.first != file || written.end <= bytes.begin) break;
    const Released& released = *written.under;
    if (std::ranges::any_of(own.held,
                            [&](const FileLock& lock) { return KeepsOut(released.lock, lock); }))
      step.self.clock.Join(released.clock);
  }
}

}  // namespace rmacheck::sim
