#include "checker/systems/program/transfers.h"

#include <algorithm>
#include <tuple>

#include "sim/rma/completion.h"
#include "sim/rma/locks.h"
#include "traces/basic_type.h"

namespace rmacheck::steering {
namespace {

// Updates that fetch nothing, with one operator and type, leave the same in any order.
std::int32_t CommutingClassOf(const Event& call) {
  const auto reduction = static_cast<Reduction>(call.reduction);
  if (call.op != Op::kAccumulate || reduction == Reduction::kReplace) return 0;
  // Derived types have no common names. Those that overlap have one basic type, or they race.
  return static_cast<std::int32_t>(reduction);
}

Grain GrainOf(const Event& call, std::int64_t size) {
  if (call.op == Op::kPut || call.op == Op::kGet) return {};
  if (HasOneElement(call.op)) return {.element = size};
  const std::int64_t element =
      IsBasicType(call.target_type) ? BasicTypeOf(call.target_type).size : 0;
  return {.divisible = element == 0 || call.target_count > 1, .element = element};
}

bool AnyConflict(std::vector<const Transfer*> atomics) {
  const auto key = [](const Transfer* transfer) {
    const model::Footprint& print = transfer->footprint;
    return std::tuple(print.arena, print.bytes, print.writes, print.commutes, transfer->origin);
  };
  std::ranges::sort(atomics, {}, key);
  const auto alike = [&](const Transfer* a, const Transfer* b) { return key(a) == key(b); };
  atomics.erase(std::unique(atomics.begin(), atomics.end(), alike), atomics.end());
  for (auto first = atomics.begin(); first != atomics.end(); ++first) {
    const model::Footprint& print = (*first)->footprint;
    for (auto second = first + 1; second != atomics.end(); ++second) {
      const model::Footprint& other = (*second)->footprint;
      if (other.arena != print.arena || other.bytes.begin >= print.bytes.end) break;
      if ((*first)->origin != (*second)->origin && print.Conflicts(other)) return true;
    }
  }
  return false;
}

}  // namespace

bool Transfer::MustFollow(const Transfer& earlier) const {
  if (origin != earlier.origin || window != earlier.window || !atomic() || !earlier.atomic() ||
      !access)
    return false;
  model::Footprint touched = footprint;
  touched.writes = true;
  touched.commutes = 0;
  if (!touched.Conflicts(earlier.footprint)) return false;
  const bool writes = footprint.writes;
  const bool wrote = earlier.footprint.writes;
  return access->manner.Has((fetches() && earlier.fetches() ? sim::trait::kReadAfterRead : 0) |
                            (fetches() && wrote ? sim::trait::kReadAfterWrite : 0) |
                            (writes && earlier.fetches() ? sim::trait::kWriteAfterRead : 0) |
                            (writes && wrote ? sim::trait::kWriteAfterWrite : 0));
}

Transfer* Transfers::Add(const Message& message, std::int64_t number) {
  const Event& call = message.event;
  const sim::Object* handle = mirror_.Find(call.rank, call.object);
  if (handle == nullptr || message.numbers.at(0) == message.numbers.at(1)) return nullptr;
  const auto [id, member] = handle->membership;
  const sim::Window& window = mirror_.state().windows.at(id);
  if (call.peer < 0 || call.peer >= std::ssize(window.sides)) return nullptr;
  const Stretch target = mirror_.TargetOf(message);
  const bool reads =
      call.op == Op::kGet ||
      (call.op != Op::kPut && static_cast<Reduction>(call.reduction) == Reduction::kNoOp);
  OfRank& rank = ranks_[call.rank];
  sim::Place place = mirror_.state().ranks[call.rank].place;
  place.form = call.form;
  rank.unadmitted[++place.index] = number;
  const auto peer = static_cast<sim::Member>(call.peer);
  const bool passive = sim::EpochFor(window.sides[member], peer) != nullptr;
  if (passive) rank.unflushed.insert(number);
  return &(rank.by_call[number] = {
               .origin = call.rank,
               .id = message.id,
               .call = number,
               .op = call.op,
               .site = call.site,
               .window = id,
               .target = target,
               .footprint = {target.rank, 0, target.bytes, !reads, CommutingClassOf(call)},
               .place = place,
               .member = peer,
               .grain = GrainOf(call, target.bytes.end - target.bytes.begin),
               .passive = passive,
               .enabled = !passive});
}

void Transfers::Admit(const sim::Access& access, const sim::Clock& issued,
                      std::optional<std::size_t> step) {
  OfRank& rank = ranks_[access.place.rank];
  const auto call = rank.unadmitted.extract(access.place.index);
  if (call.empty()) return;
  Transfer& transfer = rank.by_call.at(call.mapped());
  transfer.access = access;
  transfer.issued = issued;
  transfer.admitted_by = step;
  if (transfer.atomic() && transfer.passive && !transfer.secluded()) AddAtomic(transfer);
}

void Transfers::AddAtomic(Transfer& atomic) {
  std::set<std::int64_t>& atomics = ranks_[atomic.origin].atomics;
  const auto position = atomics.insert(atomic.call).first;
  atomic.grain.held_back = atomics.size() > kMostInFlight &&
                           (std::next(position) != atomics.end() ||
                            !atomic.MustFollow(at(atomic.origin, *std::prev(position))));
}

void Transfers::Enable(const Event& call) {
  OfRank& rank = ranks_[call.rank];
  if (FamilyOf(call.op) == Family::kOneSided) return;
  // An atomic whose request is waited for takes with it those that it has to follow.
  std::vector<const Transfer*> followers;
  for (auto number = rank.unflushed.rbegin(); number != rank.unflushed.rend(); ++number) {
    Transfer& transfer = rank.by_call.at(*number);
    transfer.enabled =
        sim::Enables(mirror_.state(), call, transfer.place, {transfer.window, transfer.member}) ||
        std::ranges::any_of(followers,
                            [&](const Transfer* one) { return one->MustFollow(transfer); });
    if (transfer.enabled && FamilyOf(call.op) == Family::kCompletion)
      followers.push_back(&transfer);
  }
  std::erase_if(rank.unflushed, [&](std::int64_t number) { return at(call.rank, number).enabled; });
}

Transfer Transfers::Take(Rank origin, std::int64_t call) {
  OfRank& rank = ranks_[origin];
  rank.atomics.erase(call);
  rank.unflushed.erase(call);
  Transfer transfer = std::move(rank.by_call.extract(call).mapped());
  if (!transfer.access)
    std::erase_if(rank.unadmitted, [&](const auto& each) { return each.second == call; });
  if (transfer.contested && --contested_[transfer.window] == 0) contested_.erase(transfer.window);
  return transfer;
}

template <typename Wanted>
std::vector<const Transfer*> Transfers::Select(Rank origin, const Wanted& wanted) const {
  std::vector<const Transfer*> selected;
  for (const auto& [call, transfer] : ranks_[origin].by_call) {
    if (wanted(transfer)) selected.push_back(&transfer);
  }
  return selected;
}

std::vector<const Transfer*> Transfers::Landable(Rank origin) const {
  std::vector<const Transfer*> oldest;
  std::vector<const Transfer*> landable;
  std::size_t enabled = 0;
  for (const std::int64_t call : ranks_[origin].atomics) {
    const Transfer& transfer = at(origin, call);
    if (enabled == kMostInFlight) break;
    // Those that may wait must not keep back those that may not. An enabled one follows none such.
    if (oldest.size() >= kMostInFlight && !transfer.enabled) continue;
    enabled += transfer.enabled ? 1 : 0;
    if (std::ranges::none_of(oldest,
                             [&](const Transfer* one) { return transfer.MustFollow(*one); }))
      landable.push_back(&transfer);
    oldest.push_back(&transfer);
  }
  return landable;
}

std::vector<const Transfer*> Transfers::Due(Rank origin) const {
  const Event& call = mirror_.Current(origin);
  const Family family = FamilyOf(call.op);
  if (family != Family::kEpoch && family != Family::kCompletion && call.op != Op::kWinFree)
    return {};
  return Select(origin, [&](const Transfer& transfer) {
    return transfer.passive && transfer.access &&
           mirror_.machine().Completes(call, *transfer.access);
  });
}

std::vector<const Transfer*> Transfers::Idle(Rank origin, bool in_call) const {
  return Select(origin, [&](const Transfer& each) {
    return each.passive && each.access && !ranks_[origin].atomics.contains(each.call) &&
           !(in_call && mirror_.machine().Completes(mirror_.Current(origin), *each.access));
  });
}

std::vector<const Transfer*> Transfers::Unflushed(Rank origin) const {
  return Select(origin,
                [](const Transfer& each) { return !each.enabled && each.footprint.writes; });
}

std::vector<const Transfer*> Transfers::Closed(Rank origin) const {
  const Event& call = mirror_.Current(origin);
  if (!IsAnyOf(call.op, {Op::kWinFence, Op::kWinComplete, Op::kWinFree})) return {};
  const sim::ContextId window = mirror_.Find(origin, call.object)->membership.context;
  return Select(origin,
                [&](const Transfer& each) { return !each.passive && each.window == window; });
}

void Transfers::MarkContested(sim::ContextId window) {
  std::vector<const Transfer*> atomics;
  for (const sim::Side& side : mirror_.state().windows.at(window).sides) {
    std::ranges::copy_if(Closed(side.rank), std::back_inserter(atomics), &Transfer::atomic);
  }
  if (!AnyConflict(atomics)) return;
  contested_[window] = std::ssize(atomics);
  for (const Transfer* atomic : atomics) {
    Transfer& transfer = ranks_[atomic->origin].by_call.at(atomic->call);
    transfer.contested = true;
    AddAtomic(transfer);
  }
}

}  // namespace rmacheck::steering
