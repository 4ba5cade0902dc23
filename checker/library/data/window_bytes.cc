#include "checker/library/data/window_bytes.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace rmacheck::bytes {
namespace {

constexpr std::size_t kMostAccesses = 1 << 20;
// Of those that a store may follow, which may have to wait long for a look.
constexpr std::size_t kMostExposed = 1 << 16;
// Ranks that never hear of the owner hold its looks up. What they do this much later in time has
// no bearing on those looks.
constexpr std::size_t kMostWaitingLooks = 1 << 12;
constexpr std::size_t kMostWaitingBytes = 1 << 28;
constexpr std::int64_t kAllMemory = std::int64_t{1} << 62;

std::size_t SizeOf(const MemorySnapshot& look) {
  std::size_t size = 0;
  for (const Event& event : look.events) size += event.more().data.size();
  return size;
}

// Whether the rank may learn from the call what others have done.
bool Informs(const Event& event) {
  switch (FamilyOf(event.op)) {
    case Family::kMessage:
      return !IsAnyOf(event.op, {Op::kSend, Op::kBsend, Op::kRsend});
    case Family::kOneSided:
      return Fetches(event.op);
    case Family::kEpoch:
      return CompletesIncoming(event.op) || event.op == Op::kWinSync;
    case Family::kHandle:
    case Family::kDatatype:
    case Family::kMemory:
      return false;
    default:
      return true;
  }
}

// Such a call tells only of what came before the others entered it.
bool IsCollective(const Event& event) {
  const Family family = FamilyOf(event.op);
  return event.op == Op::kWinFence || family == Family::kCollective ||
         family == Family::kCommunicator || family == Family::kWindow;
}

}  // namespace

WindowBytes::WindowBytes(Rank owner, const TraceInfo& info, const sim::State& state,
                         Completions& completions, Tally& tally)
    : state_(state),
      completions_(completions),
      tally_(tally),
      one_clock_(std::ranges::adjacent_find(info.hosts, std::not_equal_to()) == info.hosts.end()),
      history_{.owner = owner, .stores_are_known = info.has_accesses} {}

void WindowBytes::EnteredCall(const Event& event, const sim::Clock& before) {
  const sim::CallInstance& place = state_.ranks[history_.owner].place;
  const bool after_look = look_is_open_ && looks_.back().entering;
  // A call with a single time has only the time of its return.
  const bool timed = one_clock_ && event.entered != event.returned;
  if (own_locks_ > 0) attention_.polling = sim::EnterTick(place.index);
  const bool publishes = MayPublishStores(event.op) || (Unlocks(event.op) && IsSelf(event));
  if (publishes && (!after_look || event.Has(flag::kPolling)))
    attention_.unseen = sim::LeaveTick(place.index);
  call_ = {place, before, timed ? event.entered : 0, attention_, after_look};
  if (after_look) looks_.back().call = call_;
  look_is_open_ = false;
  NoteAttention(event, place);
  if (looks_.empty() || FamilyOf(event.op) == Family::kOneSided) return;
  const sim::Tick frontier = Frontier();
  while (!looks_.empty() && (frontier > std::max(looks_.front().tick(),
                                                 sim::LeaveTick(looks_.front().call.place.index)) ||
                             looks_.size() > kMostWaitingLooks ||
                             (waiting_bytes_ > kMostWaitingBytes && looks_.size() > 8))) {
    CompareOldestLook();
  }
}

void WindowBytes::NoteAttention(const Event& event, const sim::CallInstance& place) {
  const sim::Tick left = sim::LeaveTick(place.index);
  if (Informs(event)) attention_.to_told = IsCollective(event) ? sim::EnterTick(place.index) : left;
  if (state_.processes[history_.owner].threaded) {
    attention_.to_all = attention_.unseen = std::numeric_limits<sim::Tick>::max();
  }
  const bool locks = Locks(event.op);
  if ((!locks && !Unlocks(event.op)) || !IsSelf(event)) return;
  own_locks_ += locks ? 1 : -1;
  if (locks) (event.Has(flag::kExclusive) ? attention_.to_all : attention_.to_exclusive) = left;
}

bool WindowBytes::IsSelf(const Event& lock) const {
  if (!NamesTarget(lock.op)) return true;
  const auto& live = state_.processes[history_.owner].handles.live;
  const auto window = live.find(lock.object);
  return window != live.end() && window->second.membership.member == lock.peer;
}

void WindowBytes::EnteredLook(const Event& look) {
  const bool entering = look.Has(flag::kEntering);
  if (!std::exchange(look_is_open_, true) || looks_.back().entering != entering) {
    const sim::RankState& self = state_.ranks[history_.owner];
    looks_.push_back(
        {.place = self.place, .clock = self.clock, .call = call_, .entering = entering});
    unknown_writes_.clear();
  }
  looks_.back().events.push_back(look);
  waiting_bytes_ += look.more().data.size();
}

// The owner's latest moment that precedes all operations on its windows that have yet to begin.
sim::Tick WindowBytes::Frontier() const {
  const Rank owner = history_.owner;
  sim::Tick frontier = state_.ranks[owner].tick;
  const auto lower = [&](const sim::Clock& clock) {
    frontier = std::min(frontier, clock.Forced(owner));
  };
  for (const sim::Loan& loan : state_.processes[owner].memory.loans) {
    const sim::Window& window = state_.windows.at(loan.window);
    for (const sim::WindowMember& side : window.sides) lower(state_.ranks[side.rank].clock);
    sim::ForEachBacklogClock(window, lower);
  }
  for (std::size_t thread = state_.processes.size(); thread < state_.ranks.size(); ++thread) {
    lower(state_.ranks[thread].clock);
  }
  return frontier;
}

bool WindowBytes::IsLent(const ByteSet& bytes) const {
  return std::ranges::any_of(state_.processes[history_.owner].memory.loans, [&](const auto& loan) {
    if (loan.range.begin < bytes.end() && bytes.begin() < loan.range.end) return true;
    const auto& regions = state_.windows.at(loan.window).sides[loan.member].regions;
    const auto after = regions.lower_bound(bytes.end());
    return after != regions.begin() && std::prev(after)->second.end > bytes.begin();
  });
}

void WindowBytes::Began(const sim::Access& begun, const sim::StartClocks& past, Payloads payloads) {
  const bool target = begun.kind.role == sim::Role::kTarget;
  if (!begun.kind.writes && payloads.got.empty()) return;
  if (!target && !IsLent(begun.bytes)) return;
  auto access = std::make_shared<DataAccess>(
      DataAccess{.place = begun.place,
                 .bytes = begun.bytes,
                 .kind = begun.kind,
                 .payloads = std::move(payloads),
                 .issued = past.issue,
                 .gate = past.gate != nullptr ? *past.gate : sim::Clock(),
                 .from = past.Forced(history_.owner)});
  if (target) {
    const bool own = begun.place.process == history_.owner;
    const bool active = begun.epoch.op == Op::kWinFence || begun.epoch.op == Op::kWinStart;
    access->base = state_.windows.at(begun.kind.object).sides[begun.kind.target].base;
    access->remote_passive = !own && !active;
    if (own && active && !history_.stores_are_known)
      access->from = access->gate.Forced(history_.owner);
  }
  access->steady_from = access->from;
  // Once the owner has made two calls that could tell it of the operation, a store may follow it.
  const bool exposed = !history_.stores_are_known && access->remote_passive &&
                       access->from < std::max(call_.attention.to_told, call_.attention.to_all) &&
                       history_.accesses.size() >= kMostExposed;
  const bool over_budget = history_.accesses.size() >= kMostAccesses;
  if (over_budget && !exposed) {
    tally_.spent_budgets.insert(
        "the bytes of over a million operations on one window in one epoch");
  }
  if (exposed || over_budget) return MarkUnknown(begun, std::move(access));
  completions_.Await(access, begun);
  history_.accesses.push_back(std::move(access));
}

void WindowBytes::MarkUnknown(const sim::Access& begun, std::shared_ptr<DataAccess> access) {
  if (!access->writes()) return;
  std::shared_ptr<DataAccess>& unknown =
      unknown_writes_[{begun.place.rank, access->remote_passive}];
  if (unknown == nullptr) {
    unknown = std::move(access);
    unknown->Forget();
    history_.accesses.push_back(unknown);
  }
  unknown->bytes = {std::min(unknown->bytes.begin(), begun.bytes.begin()),
                    std::max(unknown->bytes.end(), begun.bytes.end())};
  sim::Access only_full = begun;
  only_full.early_completion = sim::kNoCompletion;
  completions_.Await(unknown, only_full);
}

void WindowBytes::SourceChanged(Rank origin, std::int64_t source) {
  for (const std::shared_ptr<DataAccess>& access : history_.accesses) {
    if (access->place.rank == origin && access->payloads.source == source)
      access->payloads.sent = {};
  }
}

void WindowBytes::LoseSightOf(const sim::RankState& rank) {
  history_.accesses.push_back(
      std::make_shared<DataAccess>(DataAccess{.place = rank.place,
                                              .bytes = {0, kAllMemory},
                                              .kind = {.writes = true},
                                              .issued = rank.clock,
                                              .from = rank.clock.Forced(history_.owner)}));
}

void WindowBytes::CompareOldestLook() {
  CompareLook(looks_.front(), history_, tally_);
  waiting_bytes_ -= SizeOf(looks_.front());
  looks_.pop_front();
}

void WindowBytes::Finish() {
  while (!looks_.empty()) CompareOldestLook();
}

}  // namespace rmacheck::bytes
