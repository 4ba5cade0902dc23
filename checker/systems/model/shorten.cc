#include "checker/systems/model/counterexample.h"

#include <algorithm>

namespace rmacheck::explore {
namespace {

using sim::Move;

constexpr std::int64_t kWork = 5'000'000;
constexpr std::int64_t kEarlierChoicesTried = 8;

class Shortener {
 public:
  Shortener(const Problem& problem, const model::Assumptions& assumptions, Counterexample& example)
      : problem_(problem), assumptions_(assumptions), example_(example) {}

  void Run() {
    for (std::size_t before = 0; before != example_.path.size() && work_ < kWork;) {
      before = example_.path.size();
      for (Rank actor = problem_.program.info.actors(); actor-- > 0;) {
        Path path = example_.path;
        if (std::erase_if(path, [&](const Move& move) { return move.actor == actor; }) > 0)
          Try(path);
      }
      for (std::size_t length = (example_.path.size() + 1) / 2; length > 0; length /= 2)
        DropRuns(length);
      LowerChoices();
    }
  }

 private:
  void DropRuns(std::size_t length) {
    for (std::size_t first = 0; first + length <= example_.path.size() && work_ < kWork;) {
      Path path = example_.path;
      path.erase(path.begin() + static_cast<std::ptrdiff_t>(first),
                 path.begin() + static_cast<std::ptrdiff_t>(first + length));
      if (!Try(path)) first += length;
    }
  }

  void LowerChoices() {
    for (std::size_t position = 0; position < example_.path.size() && work_ < kWork; ++position) {
      if (example_.path[position].kind != Move::Kind::kChoose) continue;
      Path path = example_.path;
      const std::int64_t end = std::min(path[position].option, kEarlierChoicesTried);
      for (path[position].option = 0; path[position].option < end && !Try(path);
           ++path[position].option) {
      }
    }
  }

  // An actor's operations are numbered, and dropping moves can change the numbers.
  static const Move* Closest(const std::vector<Move>& moves, const Move& wanted) {
    auto found = std::ranges::find(moves, wanted);
    if (found != moves.end()) return &*found;
    found = std::ranges::find_if(moves, [&](const Move& move) {
      return move.kind == wanted.kind && move.actor == wanted.actor && move.option == wanted.option;
    });
    return found != moves.end() ? &*found : nullptr;
  }

  // Makes those of the moves that are possible. If that shows the finding, they become the path.
  bool Try(const Path& wanted) {
    if (problem_.budget.overdue()) work_ = kWork;
    if (work_ >= kWork) return false;
    model::Context context = problem_.NewContext(assumptions_);
    context.thorough |= example_.thorough;
    context.out_of_time = [this] { return problem_.budget.overdue(); };
    Path made;
    bool shown = false;
    FindingKey key = example_.key;
    const SearchCallbacks callbacks{.found = [&](const FindingEvent& found_now) {
      shown |= !example_.trap && found_now.finding.severity == example_.severity &&
               problem_.lines.KeyOf(found_now.finding) == example_.key;
    }};
    try {
      Execution state(context);
      state.Start(callbacks);
      std::vector<Move> moves;
      for (auto next = wanted.begin(); !shown;) {
        state.ListMoves(moves);
        if (state.IsStuck(moves)) state.ReportDeadlock(false, callbacks);
        if (example_.trap && example_.trap->contains(state.Fingerprint(hasher_))) {
          // The ranks stand at other lines in each state of a trap.
          state.ReportDeadlock(true, {.found = [&](const FindingEvent& found_now) {
                                 key = problem_.lines.KeyOf(found_now.finding);
                               }});
          shown = true;
        }
        const Move* move = nullptr;
        while (move == nullptr && next != wanted.end()) move = Closest(moves, *next++);
        if (move == nullptr || shown) break;
        made.push_back(*move);
        state.Make(made.back(), callbacks);
      }
    } catch (const model::Restart&) {
      shown = false;
    } catch (const model::Overrun&) {
      shown = false;
    }
    work_ += WorkOf(context);
    if (!shown || context.assumptions.refuted()) return false;
    example_.path = std::move(made);
    example_.key = std::move(key);
    return true;
  }

  const Problem& problem_;
  const model::Assumptions& assumptions_;
  Counterexample& example_;
  sim::SymmetricHash hasher_;
  std::int64_t work_ = 0;
};

}  // namespace

void Shorten(const Problem& problem, const model::Assumptions& assumptions,
             Counterexample& example) {
  Shortener(problem, assumptions, example).Run();
}

}  // namespace rmacheck::explore
