#include "checker/causes/candidates.h"

#include <algorithm>
#include <map>

#include "checker/causes/repaired_trace.h"
#include "traces/views.h"

namespace rmacheck::causes {
namespace {

using Position = Edit::Position;

constexpr std::size_t kMostCallers = 3;

// From the cheapest.
enum class Cost : std::uint8_t {
  kStrongerCall,
  kLocalCall,
  kFlush,
  kFence,
  kBarrier,
  kFileSync,
  kExclusiveLock,
  kSeveralCalls,
  kAtomic,
};

bool IsAccess(const Event& event) { return event.op == Op::kLoad || event.op == Op::kStore; }
bool IsOperation(const Event& event) { return FamilyOf(event.op) == Family::kOneSided; }

bool MayOrderRanks(const Event& event) {
  return IsCollective(event.op) || FamilyOf(event.op) == Family::kMessage;
}

class Candidates {
 public:
  explicit Candidates(const TraceInfo& info) : info_(info) {}

  // Those that make `first` end before `second` begins.
  void AddToOrder(const Surroundings& first, const Surroundings& second) {
    if (first.in_shmem && second.in_shmem) return AddForShmem(first, second);
    AddStrongerFlushes(first);
    AddCompletions(first, second);
    if (IsAccess(first.call) || IsAccess(second.call)) AddWindowSyncs(first, second);
    if (IsFileCall(first.call.op) && IsFileCall(second.call.op)) AddFileSyncs(first, second);
    const Surroundings& operation = IsOperation(first.call) ? first : second;
    if (IsOperation(operation.call) && !operation.lock)
      AddCollective(Cost::kFence, {Op::kWinFence}, operation.creation, first, second);
    if (first.call.rank != second.call.rank) AddBarriers(first, second);
  }

  // Those that let the two happen in either order.
  void AddToExclude(const Surroundings& a, const Surroundings& b) {
    if (a.in_shmem && b.in_shmem) return;
    AddEachAndBoth(Cost::kStrongerCall, WithoutNoCheck(a), WithoutNoCheck(b));
    AddEachAndBoth(Cost::kExclusiveLock, AsExclusive(a), AsExclusive(b));
    if (IsOperation(a.call) && IsOperation(b.call))
      AddEachAndBoth(Cost::kAtomic, AsAtomic(a.call), AsAtomic(b.call));
  }

  void AddAround(const Surroundings& operation) {
    if (operation.in_shmem) return;
    const std::vector<Event>& after = operation.after;
    const bool is_completed = !after.empty() && CompletesAtTarget(after.front().op);
    // What only reads is over once it has its value.
    if (operation.call.op == Op::kGet ||
        operation.call.reduction == static_cast<std::int64_t>(Reduction::kNoOp))
      return;
    AddStrongerFlushes(operation);
    if (operation.lock && !is_completed)
      Add(Cost::kFlush,
          {Beside(Position::kAfter, operation.call, {Op::kWinFlushAll}, operation.creation)});
    AddEachAndBoth(Cost::kExclusiveLock, AsExclusive(operation), std::nullopt);
  }

  std::vector<Repair> Take() && {
    std::vector<Repair> repairs;
    for (auto& [cost, repair] : by_cost_) {
      if (std::ranges::find(repairs, repair) == repairs.end()) repairs.push_back(std::move(repair));
    }
    return repairs;
  }

 private:
  using Creation = std::optional<Event>;

  void Add(Cost cost, Repair repair) {
    const Edit& edit = repair.front();
    // The user's code has no handle for a window or file that a library has made.
    if (edit.line == Frame() || IsBuiltOnMpi(CallerOfMpi(edit.origin))) return;
    // At equal cost: one edit, in the user's code, before a line, at the call itself.
    const bool in_library = LibraryOf(edit.line) != Library::kNone;
    by_cost_.emplace(
        std::tuple(cost, repair.size(), in_library, edit.position == Position::kAfter, !edit.of),
        std::move(repair));
  }

  void AddEachAndBoth(Cost cost, const std::optional<Edit>& a, const std::optional<Edit>& b) {
    if (a) Add(cost, {*a});
    if (b) Add(cost, {*b});
    if (a && b && !IsSameLine(a->line, b->line)) Add(cost, {*a, *b});
  }

  [[nodiscard]] Edit Instead(const Event& at, Op call, std::int64_t toggled_flags = 0) const {
    Edit edit = Beside(Position::kInstead, at, {call}, std::nullopt);
    edit.toggled_flags = toggled_flags;
    return edit;
  }

  [[nodiscard]] Edit Beside(Position position, const Event& at, std::vector<Op> calls,
                            const Creation& creation) const {
    Edit edit{position, CallFrame(info_.sites[at.site]), at.op, std::move(calls)};
    if (IsShmem(at.form)) edit.form = at.form;
    if (!creation) return edit;
    edit.origin = info_.sites[creation->site];
    edit.on_own_object =
        at.object == creation->created && !IsAnyOf(edit.calls.front(), {Op::kWait, Op::kBarrier}) &&
        FamilyOf(at.op) != Family::kCollective && FamilyOf(at.op) != Family::kMessage;
    return edit;
  }

  // Also before the lines that lead to it.
  void AddBefore(Cost cost, const Event& at, const std::vector<Op>& calls,
                 const Creation& creation) {
    if (!IsInPlace(at)) return;
    Edit edit = Beside(Position::kBefore, at, calls, creation);
    Add(cost, {edit});
    const Frame own = edit.line;
    edit.of.reset();
    edit.on_own_object = false;
    const std::vector<Frame> path = CallPath(info_.sites[at.site]);
    for (const Frame& caller : std::span(path).first(std::min(path.size(), kMostCallers))) {
      edit.line = caller;
      if (!IsSameLine(caller, own)) Add(cost, {edit});
    }
  }

  // As late as can be, so that one call serves many operations.
  void AddBehind(Cost cost, const Surroundings& first, const Surroundings& second,
                 const std::vector<Op>& calls, const Creation& creation) {
    if (first.call.rank == second.call.rank) AddBefore(cost, second.call, calls, creation);
    for (auto next = first.after.rbegin(); next != first.after.rend(); ++next)
      AddBefore(cost, *next, calls, creation);
    if (IsInPlace(first.call) && !first.call.Has(flag::kSignals))
      Add(cost, {Beside(Position::kAfter, first.call, calls, creation)});
  }

  void AddForShmem(const Surroundings& first, const Surroundings& second) {
    if (IsOperation(first.call)) {
      for (const Event& next : first.after) {
        if (next.op == Op::kOrderingFence) Add(Cost::kStrongerCall, {Instead(next, Op::kQuiet)});
        if (next.op == Op::kBarrier && IsShmem(next.form) && next.object == kNullHandle)
          Add(Cost::kStrongerCall, {Instead(next, Op::kBarrierAll)});
      }
      AddBehind(Cost::kLocalCall, first, second, {Op::kOrderingFence}, first.creation);
      AddBehind(Cost::kFlush, first, second, {Op::kQuiet}, first.creation);
    }
    if (first.call.rank != second.call.rank || IsCollective(second.call.op))
      AddCollective(Cost::kBarrier, {Op::kBarrierAll}, std::nullopt, first, second);
  }

  void AddStrongerFlushes(const Surroundings& first) {
    if (!IsOperation(first.call)) return;
    for (const Event& next : first.after) {
      if (next.object != first.call.object) continue;
      const auto offer = [&](Op old, Op call) {
        if (next.op == old) Add(Cost::kStrongerCall, {Instead(next, call)});
      };
      offer(Op::kWinFlushLocalAll, Op::kWinFlushAll);
      if (next.peer == first.call.peer) {
        offer(Op::kWinFlushLocal, Op::kWinFlush);
      } else {
        offer(Op::kWinFlushLocal, Op::kWinFlushLocalAll);
        offer(Op::kWinFlushLocal, Op::kWinFlushAll);
        offer(Op::kWinFlush, Op::kWinFlushAll);
      }
    }
  }

  void AddCompletions(const Surroundings& first, const Surroundings& second) {
    if (first.call.form == Form::kRequest)
      AddBehind(Cost::kLocalCall, first, second, {Op::kWait}, first.call);
    if (!IsOperation(first.call) || !first.lock) return;
    AddBehind(Cost::kLocalCall, first, second, {Op::kWinFlushLocalAll}, first.creation);
    AddBehind(Cost::kFlush, first, second, {Op::kWinFlushAll}, first.creation);
  }

  // A call that both sides need, on either side of what orders their ranks.
  void AddOnBothSides(Cost cost, Op sync, const Surroundings& first, const Surroundings& second) {
    AddBefore(cost, second.call, {sync}, second.creation);
    for (const Event& earlier : second.before) AddBefore(cost, earlier, {sync}, second.creation);
    AddBehind(cost, first, second, {sync}, first.creation);
    for (const Event& next : first.after) {
      if (!MayOrderRanks(next)) continue;
      const Edit before = Beside(Position::kBefore, next, {sync}, first.creation);
      if (IsCollective(next.op))
        Add(cost, {before, Beside(Position::kAfter, next, {sync}, first.creation)});
      if (IsInPlace(second.call))
        Add(cost, {before, Beside(Position::kBefore, second.call, {sync}, second.creation)});
    }
    AddCollective(Cost::kSeveralCalls, {sync, Op::kBarrier, sync}, first.creation, first, second);
  }

  void AddWindowSyncs(const Surroundings& first, const Surroundings& second) {
    if (first.lock || second.lock) AddOnBothSides(Cost::kLocalCall, Op::kWinSync, first, second);
  }

  void AddFileSyncs(const Surroundings& first, const Surroundings& second) {
    if (first.creation && second.creation && first.creation->op == Op::kFileOpen)
      AddOnBothSides(Cost::kFileSync, Op::kFileSync, first, second);
  }

  void AddBarriers(const Surroundings& first, const Surroundings& second) {
    const Creation& creation = first.creation;
    if (creation && creation->object >= kFirstUserHandle)
      AddCollective(Cost::kBarrier, {Op::kBarrier}, creation, first, second);
    AddCollective(Cost::kBarrier, {Op::kBarrier}, std::nullopt, first, second);
    if (IsOperation(first.call) && first.lock)
      AddCollective(Cost::kSeveralCalls, {Op::kWinFlushAll, Op::kBarrier}, creation, first, second);
  }

  // Where the ranks take different branches, each branch needs the call.
  void AddCollective(Cost cost, const std::vector<Op>& calls, const Creation& creation,
                     const Surroundings& first, const Surroundings& second) {
    if (!creation && !IsAnyOf(calls.front(), {Op::kBarrier, Op::kBarrierAll})) return;
    const auto locks_target = [](const std::optional<Event>& lock) {
      return lock && NamesTarget(lock->op);
    };
    const Event& opening = locks_target(second.lock) ? *second.lock : second.call;
    AddBefore(cost, opening, calls, creation);
    for (const Event& earlier : second.before) AddBefore(cost, earlier, calls, creation);
    AddBefore(cost, second.call, calls, creation);
    for (const Event& next : first.after) AddBefore(cost, next, calls, creation);
    const auto closer = std::ranges::find_if(first.after, [&](const Event& next) {
      return next.op == Op::kFileClose || (locks_target(first.lock) && Unlocks(next.op));
    });
    const Event& closing = closer != first.after.end() ? *closer : first.call;
    if (!IsInPlace(closing) || !IsInPlace(opening)) return;
    const Edit after = Beside(Position::kAfter, closing, calls, creation);
    Add(cost, {after});
    const Edit before = Beside(Position::kBefore, opening, calls, creation);
    if (!IsSameLine(before.line, after.line))
      Add(std::max(cost, Cost::kSeveralCalls), {before, after});
  }

  [[nodiscard]] std::optional<Edit> WithoutNoCheck(const Surroundings& side) const {
    if (!side.lock || !side.lock->Has(flag::kNoCheck)) return std::nullopt;
    return Instead(*side.lock, side.lock->op, flag::kNoCheck);
  }

  [[nodiscard]] std::optional<Edit> AsExclusive(const Surroundings& side) const {
    if (!side.lock || side.lock->op != Op::kWinLock || side.lock->Has(flag::kExclusive))
      return std::nullopt;
    return Instead(*side.lock, Op::kWinLock, flag::kExclusive);
  }

  [[nodiscard]] std::optional<Edit> AsAtomic(const Event& call) const {
    if (IsAtomic(call.op)) return std::nullopt;
    return Instead(call, Fetches(call.op) ? Op::kGetAccumulate : Op::kAccumulate);
  }

  const TraceInfo& info_;
  std::multimap<std::tuple<Cost, std::size_t, bool, bool, bool>, Repair> by_cost_;
};

}  // namespace

bool IsOfOrder(const sim::Finding& finding) {
  using sim::Kind;
  return finding.sides.size() == 2 &&
         (finding.kind == Kind::kRmaRace || finding.kind == Kind::kBufferRace ||
          finding.kind == Kind::kFileRace || finding.kind == Kind::kUseAfterFree);
}

std::vector<Repair> CandidatesFor(const TraceInfo& info, const Surroundings& a,
                                  const Surroundings& b) {
  Candidates candidates(info);
  const bool of_one_rank = a.call.rank == b.call.rank;
  if (!of_one_rank || a.index < b.index) candidates.AddToOrder(a, b);
  if (!of_one_rank || b.index < a.index) candidates.AddToOrder(b, a);
  candidates.AddToExclude(a, b);
  return std::move(candidates).Take();
}

std::vector<Repair> CandidatesForRerun(const Trace& run, const TraceInfo& of_finding,
                                       const sim::Finding& finding) {
  using sim::Kind;
  const bool is_of_order = IsOfOrder(finding);
  if (!is_of_order && finding.kind != Kind::kAssertion && finding.kind != Kind::kDeadlock &&
      finding.kind != Kind::kCorruption)
    return {};
  const TraceInfo& info = run.info();
  if (is_of_order) {
    const sim::CallInstance places[] = {finding.sides[0].place, finding.sides[1].place};
    if (std::max(places[0].rank, places[1].rank) >= info.actors()) return {};
    const std::vector<Surroundings> sides = FindSurroundings(run, places);
    return CandidatesFor(info, sides[0], sides[1]);
  }
  std::map<SiteId, sim::CallInstance> latest;  // of the operations
  for (Rank rank = 0; rank < info.actors(); ++rank) {
    std::int64_t index = 0;
    ForEachEvent(run, rank, [&](const Event& event) {
      if (IsOperation(event))
        latest[event.site] = {.index = index, .rank = rank, .site = event.site};
      ++index;
    });
  }
  std::vector<sim::CallInstance> places;
  places.reserve(latest.size());
  for (const auto& [site, place] : latest) places.push_back(place);
  const auto is_named = [&](const sim::CallInstance& place) {
    const auto is_it = [&](const sim::Location& location) {
      return IsSameLine(UserFrame(of_finding.sites[location.place.site]),
                        UserFrame(info.sites[place.site]));
    };
    return std::ranges::any_of(finding.sides, is_it) || std::ranges::any_of(finding.context, is_it);
  };
  std::stable_partition(places.begin(), places.end(), is_named);
  Candidates candidates(info);
  for (const Surroundings& each : FindSurroundings(run, places)) candidates.AddAround(each);
  return std::move(candidates).Take();
}

}  // namespace rmacheck::causes
