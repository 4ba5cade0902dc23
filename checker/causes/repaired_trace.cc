#include "checker/causes/repaired_trace.h"

#include <algorithm>
#include <set>

namespace rmacheck::causes {
namespace {

// Whether a trace holds one event for each time that the call was made.
bool IsCounted(const Event& event) {
  if (event.op == Op::kLoad || event.op == Op::kStore)
    return event.repeats == 0 && event.size <= kMaxValueBytes && !event.Has(flag::kPolling);
  const bool may_find_nothing =
      IsAnyOf(event.op, {Op::kTest, Op::kWinTest, Op::kProbe, Op::kMprobe, Op::kRequestGetStatus,
                         Op::kTestWord, Op::kTestLock});
  const bool is_flush = IsAnyOf(event.op, {Op::kWinFlushAll, Op::kWinFlushLocalAll});
  return !may_find_nothing && !is_flush && !event.Has(flag::kPolling) &&
         FamilyOf(event.op) != Family::kMemory;
}

void Replace(const Edit& edit, Event& event) {
  if (edit.toggled_flags == flag::kExclusive) event.flags |= flag::kExclusive;
  if (edit.toggled_flags == flag::kNoCheck) event.flags &= ~flag::kNoCheck;
  const Op op = edit.calls.front();
  if (NamesTarget(event.op) && !NamesTarget(op)) event.peer = 0;
  if (op == Op::kAccumulate) event.reduction = static_cast<std::int64_t>(Reduction::kReplace);
  if (op == Op::kGetAccumulate) {
    event.reduction = static_cast<std::int64_t>(Reduction::kNoOp);
    event.result_address = std::exchange(event.address, 0);
    event.result_count = std::exchange(event.count, 0);
    event.result_type = std::exchange(event.type, kNullHandle);
  }
  event.op = op;
}

}  // namespace

bool IsInPlace(const Event& event) {
  const Family family = FamilyOf(event.op);
  // These stand for no call of their own.
  if (IsAnyOf(event.op, {Op::kWordHolds, Op::kTeamJoin}) ||
      (IsAtomic(event.op) && event.Has(flag::kSignals)) || event.Has(flag::kPredefined))
    return false;
  if (family == Family::kMemory)
    return IsAnyOf(event.op, {Op::kFree, Op::kDelete, Op::kFreeMem, Op::kLoad, Op::kStore});
  return event.site != 0 &&
         (event.op == Op::kFinalize || (family != Family::kProcess && family != Family::kProgram &&
                                        family != Family::kLook && family != Family::kLibrary));
}

class RepairedTrace::Reader final : public EventReader {
 public:
  Reader(const RepairedTrace& trace, Rank rank)
      : trace_(trace), source_(trace.source_.Open(rank)), states_(trace.repair_.size()) {}

  std::span<const Event> Read() override {
    if (trace_.deadline_.Passed()) throw OutOfTime();
    events_.clear();
    while (events_.empty()) {
      const std::span<const Event> batch = source_->Read();
      if (batch.empty()) break;
      for (const Event& event : batch) Add(event);
    }
    return events_;
  }

 private:
  struct EditState {
    Handle object = kNullHandle;  // the latest from the edit's origin
    Handle communicator = kCommWorld;
    std::set<Handle> requests;   // those from there that are open
    std::set<SiteId> execution;  // the calls so far, while a caller's line runs
  };

  void Add(const Event& event) {
    AddAt(Edit::Position::kBefore, event);
    events_.push_back(event);
    for (std::size_t number = 0; number < states_.size(); ++number) {
      const Edit& edit = trace_.repair_[number];
      if (edit.position == Edit::Position::kInstead && Meets(number, event))
        Replace(edit, events_.back());
      NoteCreation(number, event);
    }
    if (FamilyOf(event.op) == Family::kCompletion) LeaveOutAwaited();
    if (!event.Has(flag::kUnfinished)) AddAt(Edit::Position::kAfter, event);
  }

  void AddAt(Edit::Position position, const Event& event) {
    for (std::size_t number = 0; number < states_.size(); ++number) {
      if (trace_.repair_[number].position == position && Meets(number, event))
        AddCalls(trace_.repair_[number], states_[number], event);
    }
  }

  // Whether the event is that of the edit, or else the first of an execution of its line.
  bool Meets(std::size_t number, const Event& event) {
    const bool at_line = trace_.sites_[number].at_line[event.site];
    if (const std::optional<Op> of = trace_.repair_[number].of) return at_line && event.op == *of;
    if (!IsInPlace(event)) return false;
    std::set<SiteId>& execution = states_[number].execution;
    if (!at_line) execution.clear();
    // The line may have run again, or the function that it calls may have a loop.
    if (at_line && !execution.insert(event.site).second) trace_.doubtful_ = true;
    return execution.size() == 1;
  }

  void NoteCreation(std::size_t number, const Event& event) {
    if (event.created == kNullHandle || !trace_.sites_[number].at_origin[event.site]) return;
    EditState& state = states_[number];
    if (CreatesWindow(event.op) || event.op == Op::kFileOpen || event.op == Op::kContextCreate) {
      state.object = event.created;
      state.communicator = event.object;
    } else if (event.form == Form::kRequest) {
      state.requests.insert(event.created);
    }
  }

  void AddCalls(const Edit& edit, EditState& state, const Event& at) {
    const std::int64_t time = edit.position == Edit::Position::kBefore ? at.entered : 0;
    const auto add = [&](Op op, Handle object) {
      events_.push_back(
          {.op = op,
           .form = IsOnlyInShmem(op) ? Form::kShmem : Form::kPlain,
           .rank = at.rank,
           .site = at.site,
           .flags = op == Op::kWinSync && trace_.info().instrumented ? flag::kWatched : 0,
           .entered = time,
           .returned = time,
           .object = object});
      if ((object == kNullHandle && !IsOnlyInShmem(op)) || (IsCollective(op) && !IsCounted(at)))
        trace_.doubtful_ = true;
    };
    for (const Op op : edit.calls) {
      if (op == Op::kWait) {
        for (const Handle request : state.requests) add(op, request);
        awaited_.merge(state.requests);
      } else {
        add(op, op == Op::kBarrier   ? state.communicator
                : edit.on_own_object ? at.object
                                     : state.object);
      }
    }
  }

  // A request that has been waited for is null, and a later call passes over it.
  void LeaveOutAwaited() {
    Event& call = events_.back();
    const auto is_awaited = [&](Handle request) {
      for (EditState& state : states_) state.requests.erase(request);
      return awaited_.erase(request) != 0;
    };
    if (call.op == Op::kRequestGetStatus) {
      if (awaited_.contains(call.object)) events_.pop_back();
    } else if (call.more().handles.empty()) {
      if (is_awaited(call.object)) events_.pop_back();
    } else {
      Details rest = call.more();
      if (std::erase_if(rest.handles, is_awaited) == 0) return;
      call.details = std::make_shared<const Details>(std::move(rest));
      if (call.more().handles.empty()) events_.pop_back();
    }
  }

  const RepairedTrace& trace_;
  std::unique_ptr<EventReader> source_;
  std::vector<EditState> states_;  // by edit
  std::set<Handle> awaited_;       // by added calls
  std::vector<Event> events_;
};

std::vector<bool> SitesAtLine(const TraceInfo& info, const Edit& edit) {
  const auto is_line = [&](const Frame& frame) { return IsSameLine(frame, edit.line); };
  std::vector<bool> at_line;
  for (const Site& site : info.sites)
    at_line.push_back(std::ranges::any_of(site.frames, is_line) &&
                      (!edit.of || is_line(CallFrame(site))));
  return at_line;
}

RepairedTrace::RepairedTrace(const Trace& source, Repair repair, Deadline deadline)
    : source_(source), repair_(std::move(repair)), deadline_(deadline) {
  for (const Edit& edit : repair_) {
    Sites& sites = sites_.emplace_back(Sites{SitesAtLine(source.info(), edit)});
    for (const Site& site : source.info().sites) {
      sites.at_origin.push_back(!site.frames.empty() &&
                                std::ranges::equal(site.frames, edit.origin.frames, IsSameLine));
    }
  }
}

std::unique_ptr<EventReader> RepairedTrace::Open(Rank rank) const {
  return std::make_unique<Reader>(*this, rank);
}

}  // namespace rmacheck::causes
