#include "checker/witness/trace_slice.h"

#include <limits>

#include "checker/witness/playback.h"
#include "checker/witness/prefix_minimiser.h"

namespace rmacheck {
namespace {

std::set<std::int64_t> AllPinned(std::span<const SliceRequest> requests) {
  std::set<std::int64_t> pinned;
  for (const SliceRequest& request : requests)
    pinned.insert(request.pinned.begin(), request.pinned.end());
  return pinned;
}

std::pair<Rank, std::int64_t> KeyOf(const sim::CallInstance& place) {
  return {place.rank, place.index};
}

class Slicer final : Playback {
 public:
  Slicer(const Trace& trace, const RaceScan& scan, std::span<const SliceRequest> requests,
         const CallSet& places)
      : Playback(trace, replay::Replayer(trace.info(), scan.premises)),
        requests_(requests),
        places_(places),
        wildcards_(trace.info().actors(), scan.open_receives),
        pinned_(AllPinned(requests)),
        minimiser_(pinned_),
        sync_points_(trace.info().actors()),
        entered_(trace.info().actors()),
        log_ranges_(requests.size()) {
    result_.slices.resize(requests.size());
    for (std::size_t number = 0; number < requests.size(); ++number) {
      beginnings_.emplace(requests[number].begin, number);
      ends_.emplace(requests[number].end, number);
      if (const Race* race = requests[number].race) {
        followed_.emplace(race->earlier.access.place.serial, std::pair(number, 0));
        followed_.emplace(race->later.place.serial, std::pair(number, 1));
      }
    }
  }

  TraceSlices Run() && {
    scheduler_.Run();
    Reach(std::numeric_limits<std::int64_t>::max());
    for (std::size_t number = 0; number < requests_.size(); ++number) {
      const auto [begin, end] = log_ranges_[number];
      result_.slices[number].calls = std::span(result_.log).subspan(begin, end - begin);
    }
    return std::move(result_);
  }

 private:
  void Begin(std::size_t number) {
    const SliceRequest& request = requests_[number];
    TraceSlice& slice = result_.slices[number];
    slice.prologue = minimiser_.Minimise(request.pinned);
    log_ranges_[number].first = result_.log.size();
    ++active_;
    if (!request.for_search) return;
    if (!snapshot_ || snapshot_->state().calls != state().calls) {
      snapshot_ = std::make_shared<const replay::Replayer>(machine_);
    }
    slice.start = snapshot_;
  }

  void End(std::size_t number) {
    TraceSlice& slice = result_.slices[number];
    log_ranges_[number].second = result_.log.size();
    --active_;
    for (const sim::RankStatus& status : scheduler_.Statuses()) {
      slice.ended.push_back(status.ended);
      if (status.call == nullptr) continue;
      slice.unfinished.push_back(
          {*status.call, state().ranks[status.call->rank].place, {}, entered_[status.call->rank]});
    }
  }

  void Reach(std::int64_t serial) {
    for (; !beginnings_.empty() && beginnings_.begin()->first <= serial;
         beginnings_.erase(beginnings_.begin())) {
      Begin(beginnings_.begin()->second);
    }
    for (; !ends_.empty() && ends_.begin()->first <= serial; ends_.erase(ends_.begin())) {
      End(ends_.begin()->second);
    }
  }

  bool Entering(const Event& event) override {
    Reach(state().calls);
    const std::int64_t index = state().ranks[event.rank].place.index + 1;
    if (places_.contains({event.rank, index})) {
      result_.places[{event.rank, index}] = {index,      state().calls, event.rank,
                                             event.site, event.op,      event.form};
    }
    return !ends_.empty();
  }

  void Entered(const Event& event) override {
    if (state().has_accesses) return;
    const bool learns =
        event.op == Op::kAcquire || event.op == Op::kLoad || event.Has(flag::kInTurn);
    entered_[event.rank] = learns ? state().ranks[event.rank].clock : sim::Clock();
  }

  void Left(const Event& event) override {
    const sim::RankState& rank = state().ranks[event.rank];
    if (!beginnings_.empty()) minimiser_.Add(event, rank.place, sync_points_[event.rank]);
    sync_points_[event.rank].clear();
    if (active_ == 0) return;
    result_.log.push_back({event, rank.place, rank.clock, entered_[event.rank]});
    // The calls that show this may not be part of the slice.
    if (event.op == Op::kLoad && replay::IsKnownToPoll(machine_.evidence().premises, event))
      result_.log.back().event.flags |= flag::kPolling;
  }

  std::size_t Repeating(const replay::Series& series) override {
    const sim::CallInstance& model = series.origin.place;
    const auto last = static_cast<std::int64_t>(series.size());
    const auto pinned = pinned_.upper_bound(model.serial);
    const auto followed = followed_.upper_bound(model.serial);
    const auto noted = places_.upper_bound(KeyOf(model));
    const bool wanted =
        active_ > 0 ||
        (!beginnings_.empty() && beginnings_.begin()->first <= model.serial + last) ||
        (pinned != pinned_.end() && *pinned <= model.serial + last) ||
        (followed != followed_.end() && followed->first <= model.serial + last) ||
        (noted != places_.end() && *noted <= std::pair(model.rank, model.index + last));
    return wanted ? 0 : series.size();
  }

  void Began(const sim::Access& access, const sim::StartClocks& /*past*/,
             const sim::Holds& /*holds*/) override {
    const auto [first, last] = followed_.equal_range(access.place.serial);
    for (auto entry = first; entry != last; ++entry) {
      const auto [number, side] = entry->second;
      const Race& race = *requests_[number].race;
      const sim::Access& wanted = side == 0 ? race.earlier.access : race.later;
      if (wanted.kind != access.kind || wanted.space != access.space) continue;
      std::optional<PastAccess>& found = result_.slices[number].sides[side];
      found = {.access = access};
      watching_.emplace(access.completion, &*found);
      watching_.emplace(access.early_completion, &*found);
    }
  }

  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& holds) override {
    const auto [first, last] = watching_.equal_range(completion);
    for (auto entry = first; entry != last; ++entry)
      NoteCompletion(*entry->second, completion, when, holds);
    watching_.erase(first, last);
  }

  void Arrived(const sim::CallInstance& place, sim::SyncPoint point) override {
    sync_points_[place.rank].push_back(point);
  }
  void Sent(const sim::Send& send) override {
    if (active_ > 0) result_.outcomes.sends[KeyOf(send.place)] = send;
  }
  sim::Clock Posted(const sim::Receive& receive, const sim::Clock& clock) override {
    if (active_ > 0) result_.outcomes.receives[KeyOf(receive.place)] = receive;
    return wildcards_.Posted(receive, clock);
  }
  void Matched(const sim::Send& send, const sim::Receive& receive) override {
    if (active_ > 0) result_.outcomes.matches[KeyOf(receive.place)] = send;
    wildcards_.Matched(send, receive);
  }
  sim::Clock AmbiguousReceiveCompleted(const sim::Receive& receive, sim::Tick when) override {
    return wildcards_.Completed(receive, when);
  }
  void Fetched(const sim::CallInstance& place, const sim::Reading& reading) override {
    if (active_ == 0 || reading.guessed) return;
    result_.outcomes.writers[KeyOf(place)] = reading.writers;
    if (reading.initial != 0) result_.outcomes.initial_values.insert(reading.initial);
  }

  std::span<const SliceRequest> requests_;
  const CallSet& places_;
  Wildcards wildcards_;
  std::set<std::int64_t> pinned_;
  PrefixMinimiser minimiser_;
  std::vector<std::vector<sim::SyncPoint>> sync_points_;  // of each rank's current call
  std::vector<sim::Clock> entered_;                       // likewise
  std::multimap<std::int64_t, std::size_t> beginnings_;
  std::multimap<std::int64_t, std::size_t> ends_;
  std::multimap<std::int64_t, std::pair<std::size_t, int>> followed_;
  std::multimap<sim::CompletionGroup, PastAccess*> watching_;
  std::vector<std::pair<std::size_t, std::size_t>> log_ranges_;
  std::shared_ptr<const replay::Replayer> snapshot_;
  int active_ = 0;
  TraceSlices result_;
};

}  // namespace

TraceSlices TakeSlices(const Trace& trace, const RaceScan& scan,
                       std::span<const SliceRequest> requests, const CallSet& places) {
  if (requests.empty()) return {};
  return Slicer(trace, scan, requests, places).Run();
}

}  // namespace rmacheck
