#include "sim/values.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "sim/hash.h"
#include "sim/locks.h"
#include "sim/reduction.h"
#include "sim/step.h"

namespace rmacheck::sim {
namespace {

// More transfers than this, and two for each rank, do not stay in flight to one space.
constexpr std::size_t kMostInFlight = 64;
// A layout with more blocks counts as a write of its whole extent that erases no order.
constexpr std::size_t kMostBlocks = 64;
constexpr int kExplanationBudget = 256;

using Value = std::optional<std::uint64_t>;

bool Overlap(const Transfer& a, const Transfer& b) {
  const ByteSet& x = a.access.bytes;
  const ByteSet& y = b.access.bytes;
  return x.begin() < y.end() && y.begin() < x.end() && FindOverlap(x, y);
}

bool SameOrigin(const Transfer& a, const Transfer& b) {
  return a.access.place.rank == b.access.place.rank;
}

bool IssuedBefore(const Transfer& a, const Transfer& b) {
  return SameOrigin(a, b) && a.access.place.index < b.access.place.index && Overlap(a, b);
}

// Calls visit(range, position of its first byte, whether all of the range is in the set).
template <typename Visit>
void ForEachBlock(const ByteSet& bytes, const Visit& visit) {
  const auto blocks = bytes.contiguous() ? std::nullopt : bytes.Blocks(kMostBlocks);
  if (!blocks) return visit(ByteRange{bytes.begin(), bytes.end()}, 0, bytes.contiguous());
  std::int64_t position = 0;
  for (const ByteRange& block : *blocks) {
    visit(block, position, true);
    position += block.end - block.begin;
  }
}

Value Load(const Cells& cells, const ByteSet& bytes) {
  if (bytes.size() > kMaxValueBytes) return std::nullopt;
  Value value = 0;
  ForEachBlock(bytes, [&](ByteRange block, std::int64_t position, bool /*exact*/) {
    const Value part = cells.Load(block);
    value = value && part ? Value(*value | *part << (8 * position)) : std::nullopt;
  });
  return value;
}

void Store(Cell& cell, std::int64_t begin, std::int64_t position, const Value& value) {
  cell.value = value ? Value(LowBytes(*value >> (8 * position), cell.end - begin)) : std::nullopt;
}

bool IsCompareAndSwap(const Transfer& transfer) {
  return transfer.access.place.op == Op::kCompareAndSwap;
}

Value After(const Transfer& transfer, const Value& before, bool big_endian) {
  const Manner& manner = transfer.access.manner;
  if (!manner.writes) return before;
  if (manner.reduction == Reduction::kReplace) return transfer.operand;
  if (!before || !transfer.operand) return std::nullopt;
  if (IsCompareAndSwap(transfer)) return before == transfer.compare ? transfer.operand : before;
  return Reduce(manner.reduction, {manner.basic_type, transfer.access.bytes.size(), big_endian},
                *before, *transfer.operand);
}

// Searches for the transfers in flight that, landed in some order, lead to the value fetched.
class Explainer {
 public:
  Explainer(const Values& values, const Transfer& fetch, bool big_endian)
      : fetch_(fetch), big_endian_(big_endian) {
    for (const Transfer& other : values.in_flight) {
      const bool mine_later = SameOrigin(other, fetch) && !IssuedBefore(other, fetch);
      if (!mine_later && Overlap(other, fetch)) candidates_.push_back(&other);
    }
  }

  bool Search(const Value& current) {
    if (current == fetch_.fetched) return true;
    if (--budget_ < 0) return false;
    for (const bool last : {true, false}) {
      for (const Transfer* next : candidates_) {
        if (!CanLand(*next, current)) continue;
        const Value after = After(*next, next->fetched ? next->fetched : current, big_endian_);
        if (!after || (after == fetch_.fetched) != last) continue;
        path_.push_back(next);
        if (Search(after)) return true;
        path_.pop_back();
      }
    }
    return false;
  }

  // Whether one step explains it, and another would as well.
  [[nodiscard]] bool Ambiguous(const Value& current) {
    if (path_.size() != 1) return false;
    const Transfer* chosen = path_.front();
    path_.clear();
    const auto explains = [&](const Transfer* other) {
      return other != chosen && CanLand(*other, current) &&
             After(*other, current, big_endian_) == fetch_.fetched;
    };
    const bool ambiguous = std::ranges::any_of(candidates_, explains);
    path_.push_back(chosen);
    return ambiguous;
  }

  [[nodiscard]] const std::vector<const Transfer*>& path() const { return path_; }
  [[nodiscard]] const std::vector<const Transfer*>& candidates() const { return candidates_; }

 private:
  [[nodiscard]] bool Taken(const Transfer* transfer) const {
    return std::ranges::find(path_, transfer) != path_.end();
  }

  [[nodiscard]] bool CanLand(const Transfer& transfer, const Value& current) const {
    if (Taken(&transfer) || !(transfer.access.bytes == fetch_.access.bytes)) return false;
    if (current && transfer.fetched && transfer.fetched != current) return false;
    return std::ranges::none_of(candidates_, [&](const Transfer* other) {
      return IssuedBefore(*other, transfer) && !Taken(other);
    });
  }

  const Transfer& fetch_;
  bool big_endian_;
  std::vector<const Transfer*> candidates_;
  std::vector<const Transfer*> path_;
  int budget_ = kExplanationBudget;
};

class Landing {
 public:
  Landing(Step& step, Values& values) : step_(step), values_(values) {}

  // Lands the first transfer in flight that `wanted` accepts, after those that must precede it.
  template <typename Predicate>
  bool LandNext(const Predicate& wanted) {
    const auto found = std::ranges::find_if(values_.in_flight, wanted);
    if (found == values_.in_flight.end()) return false;
    if (values_.in_flight.size() == 1 || values_.fetches_in_flight == 0) {
      Apply(*found);
      Remove(found);
      return true;
    }
    const Transfer transfer = std::move(*found);
    Remove(found);
    LandPredecessors(transfer);
    Apply(transfer);
    return true;
  }

 private:
  void Remove(const std::deque<Transfer>::iterator& transfer) {
    std::deque<Transfer>& in_flight = values_.in_flight;
    values_.fetches_in_flight -= transfer->fetches() ? 1 : 0;
    // From the back if it can, so that the deque keeps its memory.
    if (std::next(transfer) == in_flight.end()) return in_flight.pop_back();
    if (transfer == in_flight.begin()) return in_flight.pop_front();
    in_flight.erase(transfer);
  }

  template <typename Predicate>
  void ApplyAll(const Predicate& wanted) {
    while (true) {
      const auto found = std::ranges::find_if(values_.in_flight, wanted);
      if (found == values_.in_flight.end()) return;
      Apply(*found);
      Remove(found);
    }
  }

  void LandPredecessors(const Transfer& transfer) {
    const auto own_earlier = [&](const Transfer& other) { return IssuedBefore(other, transfer); };
    while (LandNext(std::function<bool(const Transfer&)>(own_earlier))) {
    }
    if (transfer.fetches()) LandWritersSeenBy(transfer);
    if (transfer.access.manner.writes) LandReadersOfOldValue(transfer);
  }

  void LandWritersSeenBy(const Transfer& fetch) {
    const Value current = Load(values_.cells, fetch.access.bytes);
    if (fetch.fetched && current == fetch.fetched) return;
    Explainer explainer(values_, fetch, step_.state.big_endian);
    if (!fetch.fetched || !explainer.Search(current)) {
      // Any update whose result is unknown may be part of what it saw. Assuming so adds order,
      // which can hide a race but never invents one.
      return ApplyAll([&](const Transfer& other) {
        if (!other.access.manner.writes || SameOrigin(other, fetch) || !Overlap(other, fetch)) {
          return false;
        }
        // One whose own result is unknown may as well come last, and so stays in flight.
        if (other.fetches() && !other.fetched && other.atomic() && fetch.atomic()) {
          Learned(fetch).Join(other.issued);
          return false;
        }
        const bool comparable = fetch.fetched && other.access.bytes == fetch.access.bytes;
        return !comparable ||
               !After(other, other.fetched ? other.fetched : current, step_.state.big_endian);
      });
    }
    if (explainer.Ambiguous(current)) {
      for (const Transfer* other : explainer.candidates()) {
        if (fetch.atomic() && other->atomic()) Learned(fetch).Join(other->issued);
      }
      // Choosing wrongly would mislead the ranks concerned, and a mere look need not choose.
      peeked_ = After(fetch, fetch.fetched, step_.state.big_endian) == fetch.fetched;
      if (peeked_) return;
    }
    std::vector<std::int64_t> serials;
    for (const Transfer* other : explainer.path()) serials.push_back(other->access.place.serial);
    for (const std::int64_t serial : serials) {
      ApplyAll([&](const Transfer& other) { return other.access.place.serial == serial; });
    }
  }

  // A fetch that saw the present value must land before a write takes that value away.
  void LandReadersOfOldValue(const Transfer& write) {
    const auto saw_it = [&](const Transfer& other) {
      if (!other.fetched || SameOrigin(other, write) || !Overlap(other, write)) return false;
      if (other.fetched != Load(values_.cells, other.access.bytes)) return false;
      if (write.fetched && After(other, other.fetched, step_.state.big_endian) != other.fetched) {
        return false;
      }
      return std::ranges::none_of(
          values_.in_flight, [&](const Transfer& before) { return IssuedBefore(before, other); });
    };
    if (!peeked_) ApplyAll(saw_it);
  }

  Clock& Learned(const Transfer& fetch) {
    return step_.state.channels.learned[fetch.access.early_channel];
  }

  void Apply(const Transfer& transfer) {
    const bool needs_value =
        transfer.fetches() || transfer.access.manner.reduction != Reduction::kReplace;
    Value value = needs_value ? Load(values_.cells, transfer.access.bytes) : std::nullopt;
    const bool peeked = std::exchange(peeked_, false);
    const Clock stores =
        transfer.fetches() ? Read(transfer, peeked ? transfer.fetched : value) : Clock();
    if (peeked) return;
    const bool surprising = transfer.fetched && transfer.fetched != value;
    if (surprising) value = transfer.fetched;
    if (surprising && !stores.empty()) PassOn(transfer, stores);
    const bool fails =
        IsCompareAndSwap(transfer) && value && transfer.compare && value != transfer.compare;
    if (transfer.access.manner.writes && !fails) {
      Write(transfer, After(transfer, value, step_.state.big_endian));
    } else if (surprising) {
      Believe(transfer);
    }
  }

  // Returns what precedes the unseen stores that it may have read.
  Clock Read(const Transfer& fetch, const Value& current) {
    const Manner& manner = fetch.access.manner;
    const bool explained = fetch.fetched && current == fetch.fetched;
    const bool contradicted = fetch.fetched && current && !explained;
    Clock& learned = Learned(fetch);
    std::uint64_t writers = 0;
    std::int64_t touched = current ? step_.state.calls : 0;
    ForEachBlock(fetch.access.bytes, [&](ByteRange block, std::int64_t, bool) {
      for (const auto& [begin, cell] : values_.cells.Overlapping(block)) {
        // A plain read never orders the write that it races with.
        if (fetch.atomic()) learned.Join(contradicted ? cell.all_updates : cell.updates);
        if (Excludes(manner.lock, LockMode::kExclusive)) learned.Join(cell.exclusive_unlocks);
        if (Excludes(manner.lock, LockMode::kShared)) learned.Join(cell.shared_unlocks);
        if (cell.writers != 0) writers = Hash(writers, cell.writers);
        touched = std::min(touched, cell.touched);
      }
    });
    Clock stores;
    if (!explained) LearnOfUnseenStores(step_.state, manner, contradicted, touched, stores);
    learned.Join(stores);
    step_.observer.Fetched(fetch.access.place, writers, explained);
    if (step_.state.instrumented && fetch.atomic() && fetch.fetched)
      step_.observer.Saw(fetch.access, learned);
    return stores;
  }

  // Those who fetch the same value later find it explained, but have read the same stores.
  void PassOn(const Transfer& fetch, const Clock& stores) {
    ForEachBlock(fetch.access.bytes, [&](ByteRange block, std::int64_t, bool) {
      for (auto& [begin, cell] : values_.cells.Carve(block)) {
        cell.updates.Join(stores);
        cell.all_updates.Join(stores);
        if (fetch.access.manner.lock != LockMode::kNone) cell.exclusive_unlocks.Join(stores);
      }
    });
  }

  // Takes a value that nothing explains for the truth from now on.
  void Believe(const Transfer& fetch) {
    ForEachBlock(fetch.access.bytes, [&](ByteRange block, std::int64_t position, bool) {
      for (auto& [begin, cell] : values_.cells.Carve(block)) {
        Store(cell, begin, position + begin - block.begin, fetch.fetched);
        cell.updates = cell.all_updates;
        cell.touched = step_.state.calls;
      }
    });
  }

  void Write(const Transfer& write, const Value& value) {
    const bool overwrites =
        !write.fetches() && write.access.manner.reduction == Reduction::kReplace;
    const std::uint64_t identity = Hash(write.access.place.rank, write.access.place.index);
    ForEachBlock(write.access.bytes, [&](ByteRange block, std::int64_t position, bool exact) {
      const bool afresh = overwrites && exact;
      for (auto& [begin, cell] : afresh ? values_.cells.Merge(block) : values_.cells.Carve(block)) {
        if (afresh) cell = {.end = cell.end, .all_updates = std::move(cell.all_updates)};
        Store(cell, begin, position + begin - block.begin, value);
        cell.writers += identity;  // A sum, since updates commute.
        cell.touched = step_.state.calls;
        if (!write.atomic()) continue;
        cell.updates.Join(write.issued);
        cell.all_updates.Join(write.issued);
      }
    });
  }

  Step& step_;
  Values& values_;
  bool peeked_ = false;  // the fetch about to be applied saw a value that is still in flight
};

}  // namespace

void Launch(Step& step, Transfer&& transfer) {
  if (step.state.steered || !step.state.follows_values) return;
  Values& values = step.state.values[transfer.access.space];
  values.fetches_in_flight += transfer.fetches() ? 1 : 0;
  values.in_flight.push_back(std::move(transfer));
  if (values.in_flight.size() > kMostInFlight + 2 * step.state.ranks.size()) {
    Landing(step, values).LandNext([](const Transfer&) { return true; });
  }
  if (values.cells.size() > values.cells_before_forgetting) {
    values.cells.ForgetBehind(step.state.Frontier(false));
    values.cells_before_forgetting =
        std::max(values.cells_before_forgetting, 2 * values.cells.size());
  }
}

void LandAll(Step& step, Space space, Channel channel) {
  const auto values = step.state.values.find(space);
  if (values == step.state.values.end() || values->second.in_flight.empty() ||
      channel == kNoChannel)
    return;
  Landing landing(step, values->second);
  while (landing.LandNext([&](const Transfer& transfer) {
    return transfer.access.channel == channel || transfer.access.early_channel == channel;
  })) {
  }
}

Explanation Explain(const State& state, const Transfer& fetch) {
  const auto values = state.values.find(fetch.access.space);
  if (values == state.values.end() || !fetch.fetched) return Explanation::kUnknownBefore;
  const Value current = Load(values->second.cells, fetch.access.bytes);
  if (Explainer(values->second, fetch, state.big_endian).Search(current)) {
    return Explanation::kExplained;
  }
  return current ? Explanation::kContradicted : Explanation::kUnknownBefore;
}

void NoteUnlock(Step& step, Space space, ByteRange written, LockMode mode) {
  if (!step.state.follows_values) return;
  for (auto& [begin, cell] : step.state.values[space].cells.Carve(written)) {
    (mode == LockMode::kExclusive ? cell.exclusive_unlocks : cell.shared_unlocks)
        .Join(step.self.clock);
  }
}

void ForgetValues(State& state, Space space, const ByteSet& bytes) {
  const auto values = state.values.find(space);
  if (values != state.values.end()) values->second.cells.Forget(bytes);
}

}  // namespace rmacheck::sim
