#include "checker/predict/reordering_search.h"

#include <deque>
#include <unordered_set>

namespace rmacheck {
namespace {

// Each holds a copy of the machine. The oldest are given up first.
constexpr std::size_t kMostBranches = 1024;
constexpr std::int64_t kMostBytes = std::int64_t{256} << 20;
constexpr std::int64_t kWorkOfAState = 16;
constexpr std::int64_t kBytesCopiedAsOneStep = 8192;

struct Branch {
  Reordering state;
  std::vector<Move> moves;
  std::size_t next = 0;
};

}  // namespace

SearchResult Search(Reordering start, Budget& budget,
                    const std::function<bool(const Reordering&)>& is_goal) {
  std::unordered_set<std::uint64_t> visited;
  std::deque<Branch> branches;
  bool complete = true;
  for (Reordering state = std::move(start);;) {
    budget.work -= kWorkOfAState + state.Settle();
    const std::int64_t bytes = state.Bytes();
    budget.work -= bytes / kBytesCopiedAsOneStep;
    ++budget.states;
    if (state.valid() && visited.insert(state.Digest()).second) {
      if (is_goal(state)) return SearchResult::kFound;
      std::vector<Move> moves = state.Moves();
      if (!moves.empty()) branches.push_back({std::move(state), std::move(moves)});
    }
    if (branches.empty()) return complete ? SearchResult::kExhausted : SearchResult::kGaveUp;
    if (budget.work <= 0 || budget.deadline.Passed()) return SearchResult::kGaveUp;
    while (branches.size() > 1 &&
           (branches.size() > kMostBranches || std::ssize(branches) * bytes > kMostBytes)) {
      branches.pop_front();
      complete = false;
    }
    Branch& branch = branches.back();
    const Move move = branch.moves[branch.next++];
    if (branch.next < branch.moves.size()) {
      state = branch.state;
    } else {
      state = std::move(branch.state);
      branches.pop_back();
    }
    state.Make(move);
  }
}

}  // namespace rmacheck
