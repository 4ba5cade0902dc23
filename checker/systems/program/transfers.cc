#include "checker/systems/program/transfers.h"

#include <algorithm>
#include <boost/iterator/indirect_iterator.hpp>
#include <tuple>

#include "checker/systems/program/stand_ins.h"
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

Granularity GranularityOf(const Event& call, std::int64_t size) {
  if (call.op == Op::kPut || call.op == Op::kGet) return {};
  if (HasOneElement(call.op) || IsShmem(call.form)) return {.element = size};
  const std::int64_t element =
      IsBasicType(call.target_type) ? BasicTypeOf(call.target_type).size : 0;
  return {.divisible = element == 0 || call.target_count > 1, .element = element};
}

bool AnyConflict(std::vector<const Transfer*> atomics) {
  const auto key = [](const Transfer* transfer) {
    const sim::Footprint& print = transfer->footprint;
    return std::tuple(print.arena, print.bytes, print.writes, print.commutes, transfer->origin());
  };
  std::ranges::sort(atomics, {}, key);
  const auto alike = [&](const Transfer* a, const Transfer* b) { return key(a) == key(b); };
  atomics.erase(std::unique(atomics.begin(), atomics.end(), alike), atomics.end());
  for (auto first = atomics.begin(); first != atomics.end(); ++first) {
    const sim::Footprint& print = (*first)->footprint;
    for (auto second = first + 1; second != atomics.end(); ++second) {
      const sim::Footprint& other = (*second)->footprint;
      if (other.arena != print.arena || other.bytes.begin >= print.bytes.end) break;
      if ((*first)->origin() != (*second)->origin() && print.Conflicts(other)) return true;
    }
  }
  return false;
}

}  // namespace

Transfer* Transfers::Add(const Message& message, std::int64_t number) {
  const Event& call = message.event;
  const bool in_shmem = IsShmem(call.form);
  if (message.numbers.at(0) == message.numbers.at(1)) return nullptr;
  if (!in_shmem) {
    const sim::Object* handle = shadow_.Find(call.rank, call.object);
    if (handle == nullptr) return nullptr;
    const sim::Window& window = shadow_.state().windows.at(handle->membership.context);
    if (call.peer < 0 || call.peer >= std::ssize(window.sides)) return nullptr;
  }
  const MemoryRange target = shadow_.TargetOf(message);
  OfRank& rank = ranks_[call.rank];
  Transfer& transfer = rank.by_call[number] = {
      .id = message.id,
      .call = number,
      .op = call.op,
      .form = in_shmem ? call.form : Form::kPlain,
      .site = call.site,
      .target = target,
      .granularity = GranularityOf(call, target.bytes.end - target.bytes.begin)};
  transfer.Issue(shadow_.state(), in_shmem ? StandInsFor(message).front() : call);
  transfer.footprint = {target.rank, 0, target.bytes, transfer.access.kind.writes,
                        CommutingClassOf(call)};
  transfer.passive = !transfer.enabled || in_shmem;
  rank.unadmitted[transfer.access.place.index] = number;
  if (!transfer.enabled) rank.unflushed.push_back(&transfer);
  return &transfer;
}

void Transfers::Admit(const sim::Access& access, const sim::StartClocks& past,
                      std::optional<std::size_t> step) {
  OfRank& rank = ranks_[access.place.rank];
  const auto call = rank.unadmitted.extract(access.place.index);
  if (call.empty()) return;
  Transfer& transfer = rank.by_call.at(call.mapped());
  transfer.Begin(access, past);
  transfer.admitted_by = step;
  if (transfer.atomic() && transfer.passive && !transfer.exclusive()) AddAtomic(transfer);
}

void Transfers::AddAtomic(Transfer& atomic) {
  std::set<std::int64_t>& atomics = ranks_[atomic.origin()].atomics;
  const auto position = atomics.insert(atomic.call).first;
  atomic.granularity.held_back = atomics.size() > kMostInFlight &&
                                 (std::next(position) != atomics.end() ||
                                  !atomic.MustFollow(at(atomic.origin(), *std::prev(position))));
}

void Transfers::Enable(const Event& call) {
  OfRank& rank = ranks_[call.rank];
  if (FamilyOf(call.op) == Family::kOneSided) return;
  sim::Enable(shadow_.state(), call, boost::make_indirect_iterator(rank.unflushed.rbegin()),
              boost::make_indirect_iterator(rank.unflushed.rend()), [](const Transfer&) {});
  std::erase_if(rank.unflushed, [](const Transfer* each) { return each->enabled; });
}

Transfer Transfers::Take(Rank origin, std::int64_t call) {
  OfRank& rank = ranks_[origin];
  rank.atomics.erase(call);
  if (const Transfer* taken = &at(origin, call); !taken->enabled) std::erase(rank.unflushed, taken);
  Transfer transfer = std::move(rank.by_call.extract(call).mapped());
  if (!transfer.begun())
    std::erase_if(rank.unadmitted, [&](const auto& each) { return each.second == call; });
  if (transfer.contested && --contested_[transfer.lock().window] == 0)
    contested_.erase(transfer.lock().window);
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
  const Event& call = shadow_.Current(origin);
  const Family family = FamilyOf(call.op);
  if (family != Family::kEpoch && family != Family::kCompletion && call.op != Op::kWinFree &&
      !IsShmem(call.form))
    return {};
  return Select(origin, [&](const Transfer& transfer) {
    return transfer.passive && transfer.begun() &&
           sim::Completes(shadow_.state(), call, transfer.access);
  });
}

std::vector<const Transfer*> Transfers::Idle(Rank origin, bool in_call) const {
  return Select(origin, [&](const Transfer& each) {
    return each.passive && each.begun() && !ranks_[origin].atomics.contains(each.call) &&
           !(in_call && sim::Completes(shadow_.state(), shadow_.Current(origin), each.access));
  });
}

std::vector<const Transfer*> Transfers::Unflushed(Rank origin) const {
  return Select(origin,
                [](const Transfer& each) { return !each.enabled && each.footprint.writes; });
}

std::vector<const Transfer*> Transfers::Closed(Rank origin) const {
  const Event& call = shadow_.Current(origin);
  if (!IsAnyOf(call.op, {Op::kWinFence, Op::kWinComplete, Op::kWinFree})) return {};
  const sim::ContextId window = shadow_.Find(origin, call.object)->membership.context;
  return Select(
      origin, [&](const Transfer& each) { return !each.passive && each.lock().window == window; });
}

void Transfers::MarkContested(sim::ContextId window) {
  std::vector<const Transfer*> atomics;
  for (const sim::WindowMember& side : shadow_.state().windows.at(window).sides) {
    std::ranges::copy_if(Closed(side.rank), std::back_inserter(atomics), &Transfer::atomic);
  }
  if (!AnyConflict(atomics)) return;
  contested_[window] = std::ssize(atomics);
  for (const Transfer* atomic : atomics) {
    Transfer& transfer = ranks_[atomic->origin()].by_call.at(atomic->call);
    transfer.contested = true;
    AddAtomic(transfer);
  }
}

}  // namespace rmacheck::steering
