#include "sim/order/protection.h"
#include <vector>

// In one lock_all epoch a rank may come to hold a lock at every other, so nothing here compares
// each lock of one list with each of another unless it has to.
namespace rmacheck::sim {
namespace {

struct HeldLock {
  LockName lock;
  LockMode mode = LockMode::kNone;
  ByteRange bytes = {0, 1};
};

HeldLock LockOfOwnEpoch(const Access& access) {
  const AccessKind& kind = access.kind;
  if (kind.role != Role::kTarget && kind.role != Role::kPublicCopy) return {};
  return {{kind.object, kind.target}, kind.lock};
}

template <typename Predicate>
bool AnyLock(const Protection& protection, const Predicate& predicate) {
  const HeldLock own = LockOfOwnEpoch(protection.access);
  if (own.mode != LockMode::kNone && predicate(own)) return true;
  for (const Hold* hold = protection.holds; hold != nullptr; hold = hold->next.get()) {
    if (hold->since <= protection.access.start &&
        predicate(HeldLock{hold->lock, hold->mode, hold->bytes}))
      return true;
  }
  return false;
}

bool ShutsOut(const Protection& holder, const Protection& other) {
  return AnyLock(holder, [&](HeldLock held) {
    return held.mode == LockMode::kExclusive && AnyLock(other, [&](HeldLock others) {
             return others.lock == held.lock && others.bytes.Overlaps(held.bytes);
           });
  });
}

const Hold* HoldsAtStart(const Protection& protection) {
  const Hold* hold = protection.holds;
  while (hold != nullptr && hold->since > protection.access.start) hold = hold->next.get();
  return hold;
}

std::int32_t LengthOf(const Hold* holds) { return holds != nullptr ? holds->length : 0; }

// Each search goes on where the last ended, as a loop takes its locks in the same order each time.
class LockFinder {
 public:
  explicit LockFinder(const Protection& protection)
      : own_(LockOfOwnEpoch(protection.access)),
        start_(protection.access.start),
        first_(HoldsAtStart(protection)),
        cursor_(first_) {}

  [[nodiscard]] const Hold* first() const { return first_; }
  [[nodiscard]] std::int32_t most() const {
    return LengthOf(first_) + (own_.mode != LockMode::kNone ? 1 : 0);
  }

  bool Has(HeldLock wanted) {
    if (own_.lock == wanted.lock && own_.mode >= wanted.mode) return true;
    for (std::int32_t left = LengthOf(first_); left > 0; --left) {
      const Hold& hold = *cursor_;
      cursor_ = hold.next ? hold.next.get() : first_;
      if (hold.lock == wanted.lock && hold.mode >= wanted.mode && hold.since <= start_ &&
          hold.bytes.begin <= wanted.bytes.begin && wanted.bytes.end <= hold.bytes.end)
        return true;
    }
    return false;
  }

 private:
  HeldLock own_;
  Tick start_;
  const Hold* first_;
  const Hold* cursor_;
};

}  // namespace

bool ExcludeEachOther(const Protection& a, const Protection& b) {
  return a.access.place.process != b.access.place.process && (ShutsOut(a, b) || ShutsOut(b, a));
}

Holds Without(const Holds& holds, LockName lock) {
  std::vector<const Hold*> above;
  const Hold* hold = holds.get();
  for (; hold != nullptr && hold->lock != lock; hold = hold->next.get()) above.push_back(hold);
  if (hold == nullptr) return holds;
  Holds rest = hold->next;
  for (auto kept = above.rbegin(); kept != above.rend(); ++kept) {
    rest = std::make_shared<const Hold>(
        Hold{(*kept)->lock, (*kept)->mode, (*kept)->since, rest, (*kept)->bytes});
  }
  return rest;
}

bool Covers(const Protection& outer, const Protection& inner) {
  LockFinder finder(outer);
  const Hold* hold = HoldsAtStart(inner);
  if (LengthOf(hold) > finder.most()) return false;
  const HeldLock own = LockOfOwnEpoch(inner.access);
  if (own.mode != LockMode::kNone && !finder.Has(own)) return false;
  for (; hold != nullptr && hold != finder.first(); hold = hold->next.get()) {
    if (hold->since <= inner.access.start && !finder.Has({hold->lock, hold->mode, hold->bytes}))
      return false;
  }
  return true;
}

}  // namespace rmacheck::sim
