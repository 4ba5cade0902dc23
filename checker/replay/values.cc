#include "checker/replay/values.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "checker/replay/effects.h"
#include "checker/replay/evidence.h"
#include "checker/replay/landing_search.h"
#include "sim/core/hash.h"
#include "sim/core/step.h"

namespace rmacheck::replay {
namespace {

// More transfers than this, and two for each rank, do not stay in flight to one space.
constexpr std::size_t kMostInFlight = 64;

// Chooses the order in which transfers land.
class Landing {
 public:
  Landing(const Step& step, Values& values, bool early = false)
      : step_(step), values_(values), early_(early) {}

  // Lands the first transfer in flight that `wanted` accepts, after those that must precede it.
  template <typename Predicate>
  bool LandNext(const Predicate& wanted) {
    const auto found = std::ranges::find_if(values_.in_flight, wanted);
    if (found == values_.in_flight.end()) return false;
    if (values_.in_flight.size() == 1 || values_.fetches_in_flight == 0) {
      TakeEffect(step_, values_, *found, {.early = early_});
      Remove(found);
      return true;
    }
    const Transfer transfer = std::move(*found);
    Remove(found);
    TakeEffect(step_, values_, transfer, LandPredecessors(transfer));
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

  // True if there were any.
  template <typename Predicate>
  bool ApplyAll(const Predicate& wanted) {
    for (bool any = false;; any = true) {
      const auto found = std::ranges::find_if(values_.in_flight, wanted);
      if (found == values_.in_flight.end()) return any;
      TakeEffect(step_, values_, *found, {.early = early_});
      Remove(found);
    }
  }

  LandingConditions LandPredecessors(const Transfer& transfer) {
    const auto own_earlier = [&](const Transfer& other) { return IssuedBefore(other, transfer); };
    while (LandNext(std::function<bool(const Transfer&)>(own_earlier))) {
    }
    LandingConditions conditions{.early = early_};
    if (transfer.fetches()) LandWritersSeenBy(transfer, conditions);
    if (transfer.access.kind.writes && !conditions.peeks) LandReadersOfOldValue(transfer);
    return conditions;
  }

  // A wait finds a value that was seen there before, with another write on its way. So it may be
  // that write's, after a store of the owner's that was not recorded.
  bool MayFollowReset(const Transfer& fetch) {
    if (fetch.access.place.op != Op::kWaitUntil || step_.state.instrumented ||
        step_.state.has_accesses)
      return false;
    bool seen = false;
    values_.cells.ForEachIn(fetch.access.bytes,
                            [&](std::int64_t, const Cell& cell) { seen |= cell.fetched; });
    const auto sets_it_again = [&](const Transfer& other) {
      return other.access.kind.writes && !SameOrigin(other, fetch) && Overlap(other, fetch) &&
             After(other, std::nullopt, step_.state.big_endian).value_or(*fetch.fetched) ==
                 fetch.fetched;
    };
    return seen && std::ranges::any_of(values_.in_flight, sets_it_again) &&
           step_.evidence.Assumes(Doubt::kUnrecordedAccess);
  }

  void LandWritersSeenBy(const Transfer& fetch, LandingConditions& conditions) {
    Value current = values_.cells.Load(fetch.access.bytes);
    if (fetch.fetched && current == fetch.fetched) {
      if (!MayFollowReset(fetch)) return;
      current.reset();
    }
    LandingSearch search(values_, fetch, step_.state.big_endian);
    bool explained = fetch.fetched && search.Search(current);
    // That the updates give just this value from zero shows that the fetch saw them.
    if (!explained && !current && fetch.fetched.value_or(0) != 0)
      explained = search.Search(current = 0);
    if (!explained) {
      conditions.inexact = search.gave_up();
      return LandPossibleWriters(fetch, conditions);
    }
    if (search.Ambiguous(current)) {
      for (const Transfer* other : search.candidates()) {
        if (fetch.atomic() && other->atomic()) Learned(fetch).Join(other->issued, Order::kLucky);
      }
      // Choosing wrongly would mislead the ranks concerned, and a mere look need not choose.
      conditions.peeks = After(fetch, fetch.fetched, step_.state.big_endian) == fetch.fetched;
      if (conditions.peeks) return;
    }
    std::vector<std::int64_t> serials;
    for (const Transfer* other : search.path()) serials.push_back(other->access.place.serial);
    for (const std::int64_t serial : serials) {
      ApplyAll([&](const Transfer& other) { return other.access.place.serial == serial; });
    }
  }

  // Any update whose result is unknown may be part of what the fetch saw.
  void LandPossibleWriters(const Transfer& fetch, LandingConditions& conditions) {
    const Value current = values_.cells.Load(fetch.access.bytes);
    const auto order = [&] {
      std::set<SiteId>& evidence = step_.evidence.premises.evidence;
      const SiteId site = fetch.access.place.site;
      const bool only_reads = !fetch.access.kind.writes;
      if (only_reads && fetch.repeated && !fetch.fetched) evidence.insert(site);
      const bool polls =
          ReadsOwnWord(fetch.access.place.op) ||
          (!fetch.fetched && (fetch.repeated || (only_reads && evidence.contains(site))));
      return polls || step_.evidence.Assumes(Doubt::kUnknownValue) ? Order::kForced : Order::kLucky;
    };
    const bool any = ApplyAll([&](const Transfer& other) {
      if (!other.access.kind.writes || SameOrigin(other, fetch) || !Overlap(other, fetch)) {
        return false;
      }
      const bool comparable = fetch.fetched && other.access.bytes == fetch.access.bytes;
      if (comparable &&
          After(other, other.fetched ? other.fetched : current, step_.state.big_endian)) {
        return false;
      }
      // It stays in flight if it may as well come last: its own result is unknown, or the fetch saw
      // what fresh memory holds.
      const bool may_be_last =
          (other.fetches() && !other.fetched) || (!current && fetch.fetched == 0);
      if (!may_be_last || !other.atomic() || !fetch.atomic()) return true;
      Learned(fetch).Join(other.issued, order());
      return false;
    });
    if (any && fetch.atomic()) conditions.order = order();
  }

  // A fetch that saw the present value must land before a write takes that value away.
  void LandReadersOfOldValue(const Transfer& write) {
    ApplyAll([&](const Transfer& other) {
      if (!other.fetched || SameOrigin(other, write) || !Overlap(other, write)) return false;
      if (other.fetched != values_.cells.Load(other.access.bytes)) return false;
      if (write.fetched && After(other, other.fetched, step_.state.big_endian) != other.fetched) {
        return false;
      }
      return std::ranges::none_of(
          values_.in_flight, [&](const Transfer& before) { return IssuedBefore(before, other); });
    });
  }

  Clock& Learned(const Transfer& fetch) {
    return step_.state.completions.learned[fetch.access.early_completion];
  }

  const Step& step_;
  Values& values_;
  bool early_;
};

void ForgetOldCells(const State& state, Values& values) {
  if (values.cells.size() + values.issues.size() <= values.cells_before_forgetting) return;
  const std::vector<Tick> frontier = state.Frontier(false);
  values.cells.ForgetBehind(frontier);
  values.issues.ForgetBehind(frontier);
  values.cells_before_forgetting =
      std::max(values.cells_before_forgetting, 2 * (values.cells.size() + values.issues.size()));
}

}  // namespace

void Launch(const Step& step, Transfer&& transfer) {
  Values& values = step.evidence.values[transfer.access.space];
  values.fetches_in_flight += transfer.fetches() ? 1 : 0;
  values.in_flight.push_back(std::move(transfer));
  if (values.in_flight.size() > kMostInFlight + 2 * step.state.ranks.size()) {
    Landing(step, values, /*early=*/true).LandNext([](const Transfer&) { return true; });
  }
  ForgetOldCells(step.state, values);
}

void LandAll(const Step& step, Space space, CompletionGroup completion) {
  const auto found = step.evidence.values.find(space);
  if (found == step.evidence.values.end() || completion == kNoCompletion) return;
  Values& values = found->second;
  const auto too_soon = values.landed_too_soon.extract(completion);
  if (too_soon && step.evidence.Assumes(Doubt::kLimit) &&
      step.state.windows.contains(too_soon.mapped().window)) {
    const auto [window, target] = too_soon.mapped();
    step.state.completions.learned[completion].Join(
        step.EvidenceOf(window).WritesIssuedTo(target).clock());
  }
  Landing landing(step, values);
  while (landing.LandNext([&](const Transfer& transfer) {
    return transfer.access.completion == completion ||
           transfer.access.early_completion == completion;
  })) {
  }
}

Explanation Explain(const State& state, const Evidence& evidence, const Transfer& fetch) {
  const auto values = evidence.values.find(fetch.access.space);
  if (values == evidence.values.end() || !fetch.fetched) return Explanation::kUnknownBefore;
  const Value current = values->second.cells.Load(fetch.access.bytes);
  if (LandingSearch(values->second, fetch, state.big_endian).Search(current)) {
    return Explanation::kExplained;
  }
  return current ? Explanation::kContradicted : Explanation::kUnknownBefore;
}

void NoteIssue(const Step& step, const Access& write, const Clock& issued) {
  if (!step.evidence.premises.follows_values) return;
  Values& values = step.evidence.values[write.space];
  const auto note = [&](ByteRange block, std::int64_t /*position*/) {
    for (auto& [begin, cell] : values.issues.Carve(block)) {
      cell.writers += Hash(write.place.rank, write.place.index);
      cell.stored |= write.kind.role != Role::kTarget;
      if (write.kind.role == Role::kTarget) cell.updates.Join(issued);
      cell.all_updates.Join(issued);
    }
  };
  if (!ForEachBlock(write.bytes, note) && step.evidence.Assumes(Doubt::kLimit))
    note({write.bytes.begin(), write.bytes.end()}, 0);
  ForgetOldCells(step.state, values);
}

void ForgetValues(Evidence& evidence, Space space, const ByteSet& bytes) {
  const auto values = evidence.values.find(space);
  if (values != evidence.values.end()) values->second.cells.Forget(bytes);
}

}  // namespace rmacheck::replay
