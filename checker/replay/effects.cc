#include "checker/replay/effects.h"

#include <algorithm>

#include "checker/replay/landing_search.h"
#include "checker/replay/lock_evidence.h"
#include "checker/replay/written_bytes.h"
#include "sim/core/hash.h"
#include "sim/rma/reduction.h"

namespace rmacheck::replay {
namespace {

void Store(Cell& cell, std::int64_t begin, std::int64_t position, const Value& value) {
  cell.value = value ? Value(LowBytes(*value >> (8 * position), cell.end - begin)) : std::nullopt;
}

class Effect {
 public:
  Effect(const Step& step, Values& values, const Transfer& transfer, LandingConditions conditions)
      : step_(step),
        state_(step.state),
        values_(values),
        transfer_(transfer),
        access_(transfer.access),
        conditions_(conditions) {}

  void Apply() {
    const Value& fetched = transfer_.fetched;
    Value value = conditions_.peeks ? fetched : values_.cells.Load(access_.bytes);
    const bool surprising = fetched && fetched != value;
    contradicted_ = surprising && value;
    if (contradicted_) doubt_ = DoubtOnOrder();
    if (transfer_.fetches() && access_.place.op != Op::kWordHolds) Read(value);
    if (surprising) value = fetched;
    const bool fails =
        IsCompareAndSwap(transfer_) && value && transfer_.compare && value != transfer_.compare;
    const bool writes = access_.kind.writes && !fails;
    if (conditions_.peeks || (doubt_ && !writes)) return;
    if (surprising) Believe();
    if (writes) Write(value, After(transfer_, value, state_.big_endian));
  }

 private:
  // Calls visit(begin, cell, its position in the transfer) for cells that cover just its bytes.
  template <typename Visit>
  void ForEachOwnCell(const Visit& visit) {
    ForEachBlock(access_.bytes, [&](ByteRange block, std::int64_t position) {
      for (auto& [begin, cell] : values_.cells.Carve(block))
        visit(begin, cell, position + begin - block.begin);
    });
  }

  // Whether the transfer may have landed before the cell's latest change.
  [[nodiscard]] bool Overlaps(const Cell& cell) const {
    return transfer_.entered != 0 && transfer_.entered < cell.unlock_returned;
  }

  // Whether the order of landings may be what contradicts the fetch, and not an unseen store.
  std::optional<Doubt> DoubtOnOrder() {
    std::optional<Doubt> doubt;
    if (conditions_.early || conditions_.inexact || access_.place.serial < values_.overlooked)
      doubt = Doubt::kLimit;
    values_.cells.ForEachIn(access_.bytes, [&](std::int64_t, const Cell& cell) {
      if (cell.landed_early || cell.out_of_order) doubt = Doubt::kLimit;
      const Stamp unlock = Overlaps(cell) ? cell.unlock : cell.overtaken;
      if (!unlock) return;
      step_.observer.UnlockedTooSoon(unlock);
      doubt = Doubt::kUnknownValue;
    });
    return doubt;
  }

  Order OrderOf(const Cell& cell, bool explained) {
    if ((doubt_ || cell.out_of_order) && !step_.evidence.Assumes(doubt_.value_or(Doubt::kLimit)))
      return Order::kLucky;
    if (!explained || cell.stored) return conditions_.order;
    step_.evidence.reliance.on_values |=
        !cell.updates.empty() || !cell.exclusive_unlocks.empty() ||
        (access_.kind.lock == LockMode::kExclusive && !cell.shared_unlocks.empty());
    return step_.evidence.premises.fetches_bind ? Order::kForced : Order::kLucky;
  }

  void Read(const Value& current) {
    const AccessKind& kind = access_.kind;
    const bool explained = transfer_.fetched && current == transfer_.fetched;
    Clock& learned = state_.completions.learned[access_.early_completion];
    std::uint64_t writers = 0;
    std::int64_t touched = current ? state_.calls : 0;
    ForEachHistory(values_, access_.bytes, [&](Cell& cell) {
      const Order order = OrderOf(cell, explained);
      // A plain read never orders the write that it races with.
      if (transfer_.atomic()) learned.Join(contradicted_ ? cell.all_updates : cell.updates, order);
      if (Excludes(ModeOf(access_), LockMode::kExclusive))
        learned.Join(cell.exclusive_unlocks, order);
      if (Excludes(kind.lock, LockMode::kShared)) learned.Join(cell.shared_unlocks, order);
      if (cell.writers != 0) writers = Hash(writers, cell.writers);
      touched = std::min(touched, cell.touched);
      cell.fetched = true;
      if (explained) cell.overtaken = {};
      cell.landed_early &= !explained || conditions_.early;
    });
    if (!explained &&
        (!doubt_ || (doubt_ == Doubt::kUnknownValue && step_.evidence.premises.assumes))) {
      LearnOfStores(step_, values_, access_, contradicted_, touched, stores_);
      learned.Join(stores_);
    }
    if (transfer_.atomic() && (doubt_ || (conditions_.early && !explained)))
      values_.landed_too_soon[access_.early_completion] = {kind.object, kind.target};
    const bool guessed =
        conditions_.order == Order::kLucky || (doubt_ && !step_.evidence.premises.assumes);
    const bool untouched = writers == 0 && !current && transfer_.fetched && stores_.empty();
    const std::uint64_t initial = untouched ? Hash(access_.space, access_.bytes.begin(),
                                                   access_.bytes.end(), *transfer_.fetched)
                                            : 0;
    step_.observer.Fetched(access_.place, {writers, explained, initial, guessed});
    if (transfer_.atomic() &&
        (IsShmem(access_.place.form) || (state_.instrumented && transfer_.fetched)))
      step_.observer.Saw(access_, learned);
  }

  // Takes a value that nothing explains for the truth from now on. Those who fetch it later find it
  // explained, but have read the same stores.
  void Believe() {
    ForEachOwnCell([&](std::int64_t begin, Cell& cell, std::int64_t position) {
      Store(cell, begin, position, transfer_.fetched);
      cell.all_updates.Join(stores_);
      cell.updates.Join(contradicted_ ? cell.all_updates : stores_);
      if (ModeOf(access_) != LockMode::kNone) cell.exclusive_unlocks.Join(stores_);
      cell.touched = state_.calls;
      cell.fetched = true;
      cell.out_of_order |= doubt_.has_value();
      cell.stored |= (contradicted_ && !doubt_) || !stores_.empty();
    });
  }

  // The write leaves the last value that is known. Between two rounds of a protocol, though, the
  // owner may have reset the word with a store that is not recorded.
  bool MayFollowUnseenStore() {
    if (transfer_.fetched || state_.has_accesses || state_.instrumented) return false;
    bool stored = step_.evidence.premises.evidence.contains(access_.place.site);
    bool used = false;
    values_.cells.ForEachIn(access_.bytes, [&](std::int64_t, const Cell& cell) {
      stored |= cell.stored;
      used |= cell.fetched && !cell.set_by_owner;
    });
    return stored || (used && step_.evidence.Assumes(Doubt::kUnrecordedAccess));
  }

  void Write(const Value& before, const Value& after) {
    const bool same = before && before == after;
    const bool follows_store = same && MayFollowUnseenStore();
    const bool written = ForEachBlock(access_.bytes, [&](ByteRange block, std::int64_t position) {
      if (same && !follows_store) return LeaveUnchanged(block);
      Change(block, position, after, follows_store);
    });
    if (!written) NoteSparseWrite(step_, values_, transfer_);
  }

  // Nobody can tell from these bytes that the write has been made, so they carry no new order.
  void LeaveUnchanged(ByteRange block) {
    for (auto& [begin, cell] : values_.cells.Carve(block)) {
      NoteUnlock(cell);
      if (transfer_.carries_order()) cell.all_updates.Join(transfer_.issued);
    }
  }

  void NoteUnlock(Cell& cell) const {
    cell.overtaken = Overlaps(cell) ? cell.unlock : Stamp();
    cell.unlock = EntryOf(step_.place());
    cell.unlock_returned =
        IsOrderedByEntry(state_, step_.evidence, step_.event) ? step_.event.returned : 0;
  }

  void Change(ByteRange block, std::int64_t position, const Value& value, bool follows_store) {
    const bool afresh = !transfer_.fetches() && access_.kind.reduction == Reduction::kReplace;
    for (auto& [begin, cell] : afresh ? values_.cells.Merge(block) : values_.cells.Carve(block)) {
      if (cell.stored && !follows_store)
        step_.evidence.premises.evidence.insert(access_.place.site);
      if (afresh) {
        cell = {.end = cell.end,
                .overwritten = state_.calls,
                .all_updates = std::move(cell.all_updates),
                .unlock = cell.unlock,
                .unlock_returned = cell.unlock_returned,
                .stored = cell.stored};
      }
      Store(cell, begin, position + begin - block.begin, value);
      cell.writers += Hash(access_.place.rank, access_.place.index);  // Updates commute.
      cell.touched = state_.calls;
      cell.stored |= follows_store;
      cell.set_by_owner = access_.place.process == access_.space;
      cell.landed_early |= conditions_.early;
      NoteUnlock(cell);
      if (!transfer_.carries_order()) continue;
      cell.updates.Join(transfer_.issued);
      cell.all_updates.Join(transfer_.issued);
    }
    NoteChanged(step_, transfer_, block);
  }

  const Step& step_;
  State& state_;
  Values& values_;
  const Transfer& transfer_;
  const Access& access_;
  const LandingConditions conditions_;
  bool contradicted_ = false;  // it fetched another value than its bytes were known to hold
  std::optional<Doubt> doubt_;
  Clock stores_;  // what precedes the stores that it has read
};

}  // namespace

void TakeEffect(const Step& step, Values& values, const Transfer& transfer,
                LandingConditions conditions) {
  Effect(step, values, transfer, conditions).Apply();
}

}  // namespace rmacheck::replay
