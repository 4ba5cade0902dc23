#include "checker/systems/model/shorten.h"

#include <algorithm>

namespace rmacheck::explore {
namespace {

using sim::Move;

constexpr std::int64_t kWork = 5'000'000;
constexpr std::int64_t kEarlierChoicesTried = 8;

class Shortener {
 public:
  Shortener(const Problem& problem, const model::Assumptions& assumptions, Lead& lead)
      : problem_(problem), assumptions_(assumptions), lead_(lead) {}

  void Run() {
    for (std::size_t before = 0; before != lead_.path.size() && work_ < kWork;) {
      before = lead_.path.size();
      for (Rank actor = problem_.program.info.actors(); actor-- > 0;) {
        Path path = lead_.path;
        if (std::erase_if(path, [&](const Move& move) { return move.actor == actor; }) > 0)
          Try(path);
      }
      for (std::size_t length = (lead_.path.size() + 1) / 2; length > 0; length /= 2)
        DropRuns(length);
      LowerChoices();
    }
  }

 private:
  void DropRuns(std::size_t length) {
    for (std::size_t first = 0; first + length <= lead_.path.size() && work_ < kWork;) {
      Path path = lead_.path;
      path.erase(path.begin() + static_cast<std::ptrdiff_t>(first),
                 path.begin() + static_cast<std::ptrdiff_t>(first + length));
      if (!Try(path)) first += length;
    }
  }

  void LowerChoices() {
    for (std::size_t position = 0; position < lead_.path.size() && work_ < kWork; ++position) {
      if (lead_.path[position].kind != Move::Kind::kChoose) continue;
      Path path = lead_.path;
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
    context.thorough |= lead_.thorough;
    context.out_of_time = [this] { return problem_.budget.overdue(); };
    Path made;
    bool shown = false;
    FindingKey key = lead_.key;
    const Onlooker onlooker{.found = [&](const Sighting& sighting) {
      shown |= !lead_.trap && sighting.finding.severity == lead_.severity &&
               problem_.lines.KeyOf(sighting.finding) == lead_.key;
    }};
    try {
      Execution state(context);
      state.Start(onlooker);
      std::vector<Move> moves;
      for (auto next = wanted.begin(); !shown;) {
        state.ListMoves(moves);
        if (state.IsStuck(moves)) state.ReportDeadlock(false, onlooker);
        if (lead_.trap && lead_.trap->contains(state.Fingerprint(sketch_))) {
          // The ranks stand at other lines in each state of a trap.
          state.ReportDeadlock(true, {.found = [&](const Sighting& sighting) {
                                 key = problem_.lines.KeyOf(sighting.finding);
                               }});
          shown = true;
        }
        const Move* move = nullptr;
        while (move == nullptr && next != wanted.end()) move = Closest(moves, *next++);
        if (move == nullptr || shown) break;
        made.push_back(*move);
        state.Make(made.back(), onlooker);
      }
    } catch (const model::Restart&) {
      shown = false;
    } catch (const model::Overrun&) {
      shown = false;
    }
    work_ += WorkOf(context);
    if (!shown || context.assumptions.refuted()) return false;
    lead_.path = std::move(made);
    lead_.key = std::move(key);
    return true;
  }

  const Problem& problem_;
  const model::Assumptions& assumptions_;
  Lead& lead_;
  sim::Sketch sketch_;
  std::int64_t work_ = 0;
};

}  // namespace

void Shorten(const Problem& problem, const model::Assumptions& assumptions, Lead& lead) {
  Shortener(problem, assumptions, lead).Run();
}

}  // namespace rmacheck::explore
