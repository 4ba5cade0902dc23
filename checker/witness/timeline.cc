#include "checker/witness/timeline.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/witness/playback.h"

namespace rmacheck {
namespace {

using Arrow = Timeline::Arrow;

// Beyond this many, finding the arrows that others imply would take too long.
constexpr std::size_t kMostSourcesCompared = 32;

bool IsMeeting(Op op) {
  return IsAnyOf(op, {Op::kBarrier, Op::kAllreduce, Op::kAllgather, Op::kAlltoall, Op::kWinFence,
                      Op::kWinFree, Op::kFinalize, Op::kBarrierAll, Op::kTeamBarrier,
                      Op::kShmemMalloc, Op::kShmemFree, Op::kInit, Op::kCollect});
}

// The call that opens the epoch that `op` closes.
std::optional<Op> OpenerOf(Op op) {
  constexpr std::pair<Op, Op> kPairs[] = {
      {Op::kWinFence, Op::kWinFence},       {Op::kWinUnlock, Op::kWinLock},
      {Op::kWinUnlockAll, Op::kWinLockAll}, {Op::kWinComplete, Op::kWinStart},
      {Op::kWinWait, Op::kWinPost},         {Op::kWinTest, Op::kWinPost}};
  for (const auto& [closer, opener] : kPairs) {
    if (op == closer) return opener;
  }
  return std::nullopt;
}

class TimelineBuilder final : Playback {
 public:
  TimelineBuilder(const Trace& trace, std::vector<Rank> lanes,
                  const std::function<bool(const Event&)>& keeps)
      : Playback(trace), keeps_(keeps) {
    for (const Rank rank : lanes) lanes_[rank].known.resize(lanes.size());
    timeline_.lanes = std::move(lanes);
  }

  Timeline Run() && {
    scheduler_.Run();
    for (Timeline::Call& call : timeline_.calls) {
      if (!call.returned) call.step = ++steps_;
    }
    for (Timeline::Call& call : timeline_.calls) {
      for (std::optional<Timeline::Span>* span : {&call.operation, &call.epoch}) {
        if (!*span) continue;
        Timeline::Span& known = **span;
        if (known.closer) known.last_step = timeline_.calls[*known.closer].step;
      }
    }
    return std::move(timeline_);
  }

 private:
  struct Lane {
    std::vector<sim::Tick> known;  // of each lane, by the latest call
    std::int64_t entered = 0;
    std::map<std::int64_t, std::size_t> kept;  // by index
    std::map<std::tuple<Handle, Op, std::int64_t>, std::size_t> epochs;
  };
  struct Progress {
    sim::Clock entered;
    sim::Clock left;
    int open_accesses = 0;
  };

  [[nodiscard]] std::optional<std::size_t> Find(Rank rank, std::int64_t index) const {
    const auto lane = lanes_.find(rank);
    if (lane == lanes_.end()) return std::nullopt;
    const auto call = lane->second.kept.find(index);
    return call != lane->second.kept.end() ? std::optional(call->second) : std::nullopt;
  }

  bool Entering(const Event& event) override {
    const auto lane = lanes_.find(event.rank);
    if (lane == lanes_.end()) return true;
    const std::int64_t index = lane->second.entered++;
    if (!keeps_(event)) return true;
    lane->second.kept[index] = timeline_.calls.size();
    timeline_.calls.push_back({.event = event});
    progress_.emplace_back();
    return true;
  }

  void Entered(const Event& event) override {
    const auto& actor = state().ranks[event.rank];
    if (const auto call = Find(event.rank, actor.place.index)) {
      timeline_.calls[*call].place = actor.place;
      progress_[*call].entered = actor.clock;
    }
  }

  void Left(const Event& event) override {
    ++steps_;
    const auto lane = lanes_.find(event.rank);
    if (lane == lanes_.end()) return;
    const auto& actor = state().ranks[event.rank];
    const std::optional<std::size_t> call = Find(event.rank, actor.place.index);
    FollowEpochs(event, call, lane->second);
    const std::vector<sim::Stamp> news = Learn(event.rank, actor.clock, lane->second);
    if (!call) return;
    timeline_.calls[*call].step = steps_;
    timeline_.calls[*call].returned = true;
    progress_[*call].left = actor.clock;
    AddArrows(news, *call, actor.clock);
  }

  void FollowEpochs(const Event& event, std::optional<std::size_t> call, Lane& lane) {
    const auto close = [&](Op opener) {
      auto open = lane.epochs.extract({event.object, opener, event.peer});
      if (open) timeline_.calls[open.mapped()].epoch = {steps_, call};
      return open;
    };
    if (const std::optional<Op> opener = OpenerOf(event.op)) close(*opener);
    // The last fence has opened nothing after all.
    if (event.op == Op::kWinFree) {
      if (const auto open = close(Op::kWinFence)) timeline_.calls[open.mapped()].epoch.reset();
    }
    if (!call || event.Has(flag::kNoSucceed) ||
        !IsAnyOf(event.op,
                 {Op::kWinFence, Op::kWinLock, Op::kWinLockAll, Op::kWinStart, Op::kWinPost}))
      return;
    lane.epochs[{event.object, event.op, event.peer}] = *call;
    timeline_.calls[*call].epoch.emplace();
  }

  std::vector<sim::Stamp> Learn(Rank self, const sim::Clock& clock, Lane& lane) const {
    std::vector<sim::Stamp> news;
    for (std::size_t other = 0; other < lane.known.size(); ++other) {
      const Rank rank = timeline_.lanes[other];
      const sim::Tick tick = clock.Observed(rank);
      if (rank != self && std::exchange(lane.known[other], tick) < tick)
        news.push_back({rank, tick});
    }
    return news;
  }

  [[nodiscard]] bool Implies(sim::Stamp later, sim::Stamp earlier) const {
    const std::optional<std::size_t> call = Find(later.rank, sim::IndexOfTick(later.tick));
    if (!call || later.rank == earlier.rank) return false;
    const bool at_entry = later.tick == sim::EnterTick(sim::IndexOfTick(later.tick));
    return (at_entry ? progress_[*call].entered : progress_[*call].left).Observes(earlier);
  }

  void AddArrows(const std::vector<sim::Stamp>& news, std::size_t to, const sim::Clock& clock) {
    const Event& event = timeline_.calls[to].event;
    std::optional<std::size_t> neighbour;
    for (const sim::Stamp source : news) {
      const std::optional<std::size_t> from = Find(source.rank, sim::IndexOfTick(source.tick));
      if (!from) continue;
      if (IsMeeting(event.op) && timeline_.calls[*from].event.op == event.op) {
        if (source.rank < event.rank) neighbour = from;
      } else if (news.size() > kMostSourcesCompared ||
                 std::ranges::none_of(news,
                                      [&](sim::Stamp other) { return Implies(other, source); })) {
        timeline_.arrows.push_back(
            {*from, to, clock.Forces(source) ? Arrow::Kind::kForced : Arrow::Kind::kLucky});
      }
    }
    if (neighbour) timeline_.arrows.push_back({*neighbour, to, Arrow::Kind::kMeeting});
  }

  void Began(const sim::Access& access, const sim::StartClocks& /*past*/,
             const sim::Holds& /*holds*/) override {
    const sim::Role role = access.kind.role;
    const std::optional<std::size_t> number = Find(access.place.rank, access.place.index);
    if (!number || (role != sim::Role::kBuffer && role != sim::Role::kTarget &&
                    role != sim::Role::kFileData && role != sim::Role::kFree))
      return;
    Timeline::Call& call = timeline_.calls[*number];
    const bool in_window = role == sim::Role::kTarget && access.space < std::ssize(state().ranks);
    call.footprints.push_back(
        {.space = access.space,
         .base =
             in_window ? state().windows.at(access.kind.object).sides[access.kind.target].base : 0,
         .bytes = access.bytes,
         .writes = access.kind.writes});
    const Family family = FamilyOf(call.event.op);
    if (family != Family::kOneSided && family != Family::kFileAccess &&
        (call.event.form == Form::kPlain || call.event.form == Form::kShmem))
      return;
    call.operation.emplace();
    ++progress_[*number].open_accesses;
    pending_[access.completion].push_back(*number);
  }

  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& /*holds*/) override {
    const auto calls = pending_.extract(completion);
    if (!calls) return;
    for (const std::size_t call : calls.mapped()) {
      if (--progress_[call].open_accesses == 0)
        timeline_.calls[call].operation = {steps_ + 1,
                                           Find(when.rank, sim::IndexOfTick(when.tick))};
    }
  }

  const std::function<bool(const Event&)>& keeps_;
  Timeline timeline_;
  std::vector<Progress> progress_;  // by call
  std::map<Rank, Lane> lanes_;
  std::map<sim::CompletionGroup, std::vector<std::size_t>> pending_;
  std::int64_t steps_ = 0;
};

}  // namespace

Timeline BuildTimeline(const Trace& trace, std::vector<Rank> lanes,
                       const std::function<bool(const Event&)>& keeps) {
  return TimelineBuilder(trace, std::move(lanes), keeps).Run();
}

}  // namespace rmacheck
