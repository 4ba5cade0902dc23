#include "sim/core/deadlock.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <set>
#include <vector>

#include "sim/messages/requests.h"

namespace rmacheck::sim {
namespace {

constexpr std::size_t kMostRanksNamed = 16;

using Clauses = std::vector<std::vector<Rank>>;
using WaitForGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

// Any thread of a rank can do what the rank is awaited for.
void AddThreads(const State& state, std::vector<Clauses>& waits) {
  if (state.ranks.size() == state.processes.size()) return;
  std::vector<std::vector<Rank>> threads(state.ranks.size());  // by process
  for (const RankState& thread : std::span(state.ranks).subspan(state.processes.size()))
    threads[thread.place.process].push_back(thread.place.rank);
  for (Clauses& clauses : waits) {
    for (std::vector<Rank>& clause : clauses) {
      for (const Rank rank : std::set(clause.begin(), clause.end()))
        clause.insert(clause.end(), threads[rank].begin(), threads[rank].end());
    }
  }
}

// Leaves only the clauses of which every rank has ended, or is itself stuck for good.
void DropSatisfiable(std::span<const RankStatus> ranks, std::vector<Clauses>& waits) {
  std::vector<bool> stuck(ranks.size(), true);
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      if (!stuck[rank] || ranks[rank].ended) continue;
      std::erase_if(waits[rank], [&](const std::vector<Rank>& clause) {
        return std::ranges::any_of(clause, [&](Rank other) { return !stuck[other]; });
      });
      if (waits[rank].empty()) {
        stuck[rank] = false;
        changed = true;
      }
    }
  }
}

// Those on a cycle, or waiting for a rank that has ended. The others merely wait for these.
std::vector<Rank> Culprits(std::span<const RankStatus> ranks, const std::vector<Clauses>& waits) {
  WaitForGraph graph(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const std::vector<Rank>& clause : waits[rank]) {
      for (const Rank other : clause) boost::add_edge(rank, other, graph);
    }
  }
  std::vector<int> component(ranks.size());
  boost::strong_components(graph, component.data());
  std::vector<Rank> culprits;
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    const auto [first, last] = boost::adjacent_vertices(rank, graph);
    if (std::any_of(first, last, [&](std::size_t other) {
          return ranks[other].ended || component[other] == component[rank];
        })) {
      culprits.push_back(rank);
    }
  }
  return culprits;
}

std::string DescribeWait(std::span<const RankStatus> ranks, const Clauses& clauses,
                         const CallInstance& call) {
  if (call.op == Op::kWaitUntil) return "waits for a value that no PE is left to write";
  const std::vector<Rank>& first = clauses.front();
  if (first.size() > 1) return "waits for any of several ranks, none of which can act";
  std::string text = fmt::format("waits for {} {}", call.noun(), first.front());
  if (ranks[first.front()].ended) text += ", which has ended";
  const auto others =
      std::ranges::count_if(clauses, [&](const auto& clause) { return clause != first; });
  return others > 0 ? text + fmt::format(", and for {} more", others) : text;
}

void AddOpenLocks(const State& state, Rank rank, Finding& finding) {
  const RankState& self = state.ranks[rank];
  const Process& process = state.ProcessOf(rank);
  for (const OpenLock& open : process.open_locks) {
    const Window& window = state.windows.at(open.lock.window);
    if (window.symmetric()) {
      const std::optional<CallInstance>& holder = state.shmem.locks[open.lock.target].holder;
      if (holder && holder->process == process.rank && finding.context.size() < kMostRanksNamed)
        finding.context.push_back({*holder, "took a lock that is still held"});
      continue;
    }
    const WindowMember& side =
        window.sides[state.context(open.lock.window).group->MemberOf(process.rank)];
    const bool all = open.lock.target == kAllMembers;
    const CallInstance& opened =
        (all ? side.lock_all : side.links.at(open.lock.target).epoch)->opened;
    if (opened.SameCall(self.place) || finding.context.size() == kMostRanksNamed) continue;
    finding.context.push_back(
        {opened, all ? "opened an epoch on all ranks that is still open"
                     : fmt::format("opened {} epoch on rank {} that is still open",
                                   open.mode == LockMode::kExclusive ? "an exclusive" : "a shared",
                                   window.sides[open.lock.target].rank)});
  }
}

// A wait does not say which message or collective is stuck.
void AddStuckRequests(const Machine& machine, const Event& call, std::vector<Location>& origins) {
  const State& state = machine.state();
  if (FamilyOf(call.op) != Family::kCompletion) return;
  for (const Handle handle : AwaitedRequests(call)) {
    const Object& request = state.ProcessOf(call.rank).handles.live.at(handle);
    Wait wait(machine, true, false);
    WaitForOperation(state, call.rank, request.operation, wait);
    if (wait.settled() && origins.size() < kMostRanksNamed)
      origins.push_back({request.created, "made the request that is waited for"});
  }
}

}  // namespace

std::optional<Finding> FindDeadlock(const Machine& machine, std::span<const RankStatus> ranks) {
  std::vector<Clauses> waits(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].call != nullptr) waits[rank] = machine.WaitsFor(*ranks[rank].call).clauses();
  }
  AddThreads(machine.state(), waits);
  DropSatisfiable(ranks, waits);
  if (std::ranges::all_of(waits, &Clauses::empty)) return std::nullopt;

  const std::vector<Rank> culprits = Culprits(ranks, waits);
  Finding finding{.kind = Kind::kDeadlock};
  std::vector<Location> requests;
  for (const Rank rank : culprits) {
    if (finding.sides.size() == kMostRanksNamed) break;
    const CallInstance& call = machine.state().ranks[rank].place;
    finding.sides.push_back({call, DescribeWait(ranks, waits[rank], call)});
    AddOpenLocks(machine.state(), rank, finding);
    AddStuckRequests(machine, *ranks[rank].call, requests);
  }
  const CallInstance& first = finding.sides.front().place;
  if (culprits.size() == 1) {
    finding.message = fmt::format("{} {} can wait for ever", first.noun(), culprits[0]);
  } else if (culprits.size() == 2) {
    finding.message =
        fmt::format("{}s {} and {} can wait for ever", first.noun(), culprits[0], culprits[1]);
  } else {
    finding.message = fmt::format("{} {}s can wait for ever", culprits.size(), first.noun());
  }
  if (!finding.context.empty()) {
    finding.advice = fmt::format(
        "take locks in one order, and release them before waiting for another {}", first.noun());
  } else if (IsShmem(first.form)) {
    finding.advice =
        "make the collective calls in one order on all PEs, and check the target, the "
        "address and the value of the write that each wait is for";
  } else {
    finding.advice =
        "match these calls in one order on all ranks; MPI may block in any "
        "standard send or collective until the others arrive";
  }
  finding.context.insert(finding.context.begin(), requests.begin(), requests.end());
  return finding;
}

}  // namespace rmacheck::sim
