#include "checker/replay/order_inference.h"

#include <algorithm>

#include "sim/rma/grants.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::replay {
namespace {

// Of one backlog, and of the ranks that wait for one lock.
constexpr std::size_t kMostExamined = 64;

// Calls visit(window, origin, target) for each link that the current call may complete, until it
// returns true.
template <typename Visit>
bool AnyCompletedLink(const State& state, const Event& event, const Visit& visit) {
  const RankState& rank = state.ranks[event.rank];
  if (rank.refused) return false;
  const auto any_busy = [&](Membership membership) {
    const Window& window = state.windows.at(membership.context);
    return std::ranges::any_of(window.sides[membership.member].busy_targets, [&](Member target) {
      return (!NamesTarget(event.op) || Locks(event.op) || target == event.peer) &&
             window.sides[target].created && visit(window, membership.member, target);
    });
  };
  if (FamilyOf(event.op) == Family::kEpoch)
    return any_busy(state.ProcessOf(event.rank).handles.MembershipIn(event.object));
  return FamilyOf(event.op) == Family::kCompletion &&
         std::ranges::any_of(state.ProcessOf(event.rank).memory.loans, [&](const Loan& loan) {
           return any_busy({loan.window, loan.member});
         });
}

std::vector<Transfer> ResolvedBacklog(const State& state, const Window& window,
                                      const OriginTargetState& link) {
  const std::size_t count = std::min(link.backlog.size(), kMostExamined);
  std::vector<Transfer> transfers(link.backlog.end() - static_cast<std::ptrdiff_t>(count),
                                  link.backlog.end());
  for (Transfer& transfer : transfers) Resolve(state, window, transfer);
  return transfers;
}

std::vector<Transfer> UnlandedFetches(const State& state, const Evidence& evidence,
                                      const Window& window, const OriginTargetState& link) {
  std::vector<Transfer> fetches = ResolvedBacklog(state, window, link);
  if (const auto values = evidence.values.find(link.space); values != evidence.values.end()) {
    for (const Transfer& transfer : values->second.in_flight) {
      if (transfer.access.completion == link.remote) fetches.push_back(transfer);
    }
  }
  std::erase_if(fetches, [](const Transfer& transfer) { return !transfer.fetches(); });
  return fetches;
}

bool MayHaveWritten(const State& state, const Window& window, const OriginTargetState& link,
                    const Transfer& fetch) {
  return std::ranges::any_of(ResolvedBacklog(state, window, link), [&](const Transfer& write) {
    if (!write.access.kind.writes || !FindOverlap(write.access.bytes, fetch.access.bytes))
      return false;
    const bool decisive = write.access.kind.reduction == Reduction::kReplace && write.operand &&
                          fetch.fetched && write.access.bytes == fetch.access.bytes;
    return !decisive || write.operand == fetch.fetched;
  });
}

std::vector<Transfer> UnexplainedFetches(const State& state, const Evidence& evidence,
                                         const Values& values) {
  std::vector<Transfer> fetches;
  if (values.fetches_in_flight == 0) return fetches;
  for (const Transfer& fetch : values.in_flight) {
    if (fetch.fetches() && Explain(state, evidence, fetch) != Explanation::kExplained)
      fetches.push_back(fetch);
  }
  return fetches;
}

// For a blocking fetch or a wait of OpenSHMEM.
bool FetchesTooSoon(const State& state, const Evidence& evidence, const Event& event) {
  const bool waits = ReadsOwnWord(event.op);
  const auto values = evidence.values.find(waits ? state.ProcessOf(event.rank).rank
                                                 : static_cast<Space>(event.peer));
  if (values == evidence.values.end()) return false;
  return std::ranges::any_of(values->second.in_flight, [&](const Transfer& fetch) {
    if (!fetch.fetched || !fetch.access.place.SameCall(state.ranks[event.rank].place)) return false;
    const Explanation explanation = Explain(state, evidence, fetch);
    return explanation == Explanation::kContradicted ||
           (waits && explanation == Explanation::kUnknownBefore);
  });
}

// Whether one of the waiting link's fetches saw a value that the writes in flight may take away.
bool WouldBeTooLate(const State& state, const Evidence& evidence, const Window& window,
                    const OriginTargetState& link, const Values& values) {
  if (!link.fetching) return false;
  return std::ranges::any_of(ResolvedBacklog(state, window, link), [&](const Transfer& fetch) {
    if (!fetch.fetched) return false;
    const ByteSet& bytes = fetch.access.bytes;
    const auto writes = std::ranges::count_if(values.in_flight, [&](const Transfer& write) {
      return write.access.kind.writes && FindOverlap(write.access.bytes, bytes);
    });
    if (writes == 1) return values.cells.Load(bytes) == fetch.fetched;
    return writes > 1 && Explain(state, evidence, fetch) == Explanation::kExplained;
  });
}

}  // namespace

bool IsContended(const State& state, const Event& event) {
  return AnyCompletedLink(state, event, [](const Window& window, Member origin, Member target) {
    const Lock& lock = window.sides[target].lock;
    return lock.waiting.size() > 1 && !lock.waiting_exclusively.empty() &&
           lock.waiting.contains(origin);
  });
}

bool IsPremature(const State& state, const Evidence& evidence, const Event& event) {
  // Bytes are checked without order from values, but in an order that fits them.
  if (!evidence.premises.follows_values && !state.has_accesses) return false;
  if (IsShmem(event.form)) return FetchesTooSoon(state, evidence, event);
  return AnyCompletedLink(state, event, [&](const Window& window, Member origin, Member target) {
    const OriginTargetState& link = window.sides[origin].links.at(target);
    if (!link.fetching) return false;
    return std::ranges::any_of(
        UnlandedFetches(state, evidence, window, link), [&](const Transfer& fetch) {
          if (!fetch.fetched) return false;
          const Explanation explanation = Explain(state, evidence, fetch);
          if (explanation != Explanation::kUnknownBefore)
            return explanation == Explanation::kContradicted;
          return std::ranges::any_of(window.sides[target].lock.waiting, [&](Member other) {
            return other != origin &&
                   MayHaveWritten(state, window, window.sides[other].links.at(target), fetch);
          });
        });
  });
}

bool FetchesBlindly(const State& state, const Evidence& evidence, const Event& event) {
  return AnyCompletedLink(state, event, [&](const Window& window, Member origin, Member target) {
    const WindowMember& side = window.sides[origin];
    const OriginTargetState& link = side.links.at(target);
    if (!link.fetching || EpochFor(side, target)->mode != LockMode::kShared) return false;
    return std::ranges::any_of(
        UnlandedFetches(state, evidence, window, link),
        [](const Transfer& fetch) { return fetch.atomic() && !fetch.fetched; });
  });
}

void GrantWritersSeen(Step step, const WindowView& view, Member target) {
  const Window& window = view.window;
  const Lock& lock = window.sides[target].lock;
  if (lock.waiting.empty() || lock.mode == LockMode::kExclusive) return;
  const auto values = step.evidence.values.find(view.side.links[target].space);
  if (values == step.evidence.values.end()) return;
  // One that is granted brings its own fetches and writes, which may call for the next.
  for (std::vector<Member> due = {view.member}; !due.empty();) {
    due.clear();
    const std::vector<Transfer> unexplained =
        UnexplainedFetches(step.state, step.evidence, values->second);
    if (unexplained.empty() && lock.waiting_to_fetch.empty()) return;
    std::size_t examined = 0;
    for (const Member other : lock.waiting) {
      const bool past_limit = ++examined > kMostExamined;
      if (past_limit && !lock.waiting_to_fetch.empty())
        values->second.overlooked = step.state.calls;
      if (past_limit && unexplained.empty()) break;
      const WindowMember& side = window.sides[other];
      if (EpochFor(side, target)->mode != LockMode::kShared) continue;
      const OriginTargetState& link = side.links.at(target);
      const auto saw_it = [&](const Transfer& fetch) {
        return MayHaveWritten(step.state, window, link, fetch);
      };
      if (link.backlog.size() > kMostExamined || std::ranges::any_of(unexplained, saw_it) ||
          (!past_limit &&
           WouldBeTooLate(step.state, step.evidence, window, link, values->second))) {
        due.push_back(other);
      }
    }
    for (const Member other : due) Grant(step, view.id, other, target);
  }
}

}  // namespace rmacheck::replay
