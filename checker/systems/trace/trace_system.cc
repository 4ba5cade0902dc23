#include "checker/systems/trace/trace_system.h"

#include "checker/search/stateful_search.h"

namespace rmacheck {

namespace {

// Each holds a copy of the machine. The oldest are given up first.
constexpr std::size_t kMostBranches = 1024;
constexpr std::int64_t kMostBytes = std::int64_t{128} << 20;
constexpr std::int64_t kWorkOfAState = 16;
constexpr std::int64_t kBytesCopiedAsOneStep = 8192;

struct TraceSystem {
  using State = Reordering;

  void Settle(Reordering& state) {
    budget.work -= kWorkOfAState + state.Settle();
    bytes = state.Bytes();
    budget.work -= bytes / kBytesCopiedAsOneStep;
    bytes += state.BytesOfWindows();
    ++budget.states;
  }
  bool ListMoves(Reordering& state, const search::Path&, std::vector<Move>& moves) {
    found = is_goal(state);
    moves = state.Moves();
    return moves.empty();
  }
  void Make(Reordering& state, const search::Path& path) {
    state.Make(path.back());
    Settle(state);
  }
  static std::optional<std::uint64_t> Fingerprint(const Reordering& state) {
    return state.valid() ? std::optional(state.Digest()) : std::nullopt;
  }

  Budget& budget;
  const std::function<bool(const Reordering&)>& is_goal;
  std::int64_t bytes = 0;  // of the latest state
  bool found = false;
};

}  // namespace

SearchResult Search(Reordering start, Budget& budget,
                    const std::function<bool(const Reordering&)>& is_goal) {
  TraceSystem system{budget, is_goal};
  search::Visited visited;
  search::StatefulSearch search(system, visited);
  system.Settle(start);
  bool complete = true;
  for (search.Start(start); !system.found; search.Step()) {
    if (search.depth() == 0) return complete ? SearchResult::kExhausted : SearchResult::kGaveUp;
    if (budget.work <= 0 || budget.deadline.Passed()) return SearchResult::kGaveUp;
    const auto room = static_cast<std::size_t>(kMostBytes / (system.bytes + 1));
    for (; search.depth() > std::clamp<std::size_t>(room, 1, kMostBranches); complete = false)
      search.DropOldest();
  }
  return SearchResult::kFound;
}

}  // namespace rmacheck
