#include "tests/checker/enumerator.h"

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <unordered_set>

namespace rmacheck::oracle {
namespace {

struct HashState {
  static_assert(std::has_unique_object_representations_v<State>);
  std::size_t operator()(const State& state) const {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(&state), sizeof state});
  }
};

class Enumerator {
 public:
  Enumerator(const Program& program, const Recording& recording)
      : program_(program), recording_(recording), outline_(program) {}

  Faults Run() && {
    Explore(false);
    if (faults_.races.empty()) Explore(true);
    return std::move(faults_);
  }

 private:
  [[nodiscard]] bool GoesUnnoticed(const World& world, const State& state, const Step& step) const {
    const Call& call = program_.calls[step.call];
    if (step.kind == Step::Kind::kLand) {
      return !call.fetches() || world.Fetch(state, step.call) == recording_.fetched[step.call];
    }
    if (step.kind == Step::Kind::kMatch) {
      const Call& now = program_.calls[step.send];
      const Call& then = program_.calls[recording_.sender[step.call]];
      return now.value == then.value &&
             (call.status_ignored || (now.rank == then.rank && now.tag == then.tag));
    }
    return true;
  }

  // The only economy: short of a race, no other step can tell when a put or a get lands.
  [[nodiscard]] bool Commutes(const Step& step) const {
    return step.kind == Step::Kind::kLand && !program_.calls[step.call].atomic();
  }

  void Explore(bool blocking) {
    const World world(program_, outline_, blocking);
    std::unordered_set<State, HashState> visited = {State()};
    for (std::vector<State> open = {State()}; !open.empty() && !faults_.deadlock;) {
      const State state = open.back();
      open.pop_back();
      const std::vector<CallPair> races = world.Races(state);
      faults_.races.insert(races.begin(), races.end());
      if (!races.empty()) continue;
      faults_.deadlock = blocking && world.Deadlocked(state);
      std::vector<Step> steps = world.Steps(state);
      std::erase_if(steps, [&](const Step& step) { return !GoesUnnoticed(world, state, step); });
      const auto only =
          std::ranges::find_if(steps, [&](const Step& step) { return Commutes(step); });
      if (only != steps.end()) steps = {*only};
      for (const Step& step : steps) {
        const State next = world.After(state, step);
        if (visited.insert(next).second) open.push_back(next);
      }
    }
  }

  const Program& program_;
  const Recording& recording_;
  Outline outline_;
  Faults faults_;
};

}  // namespace

Faults Enumerate(const Program& program, const Recording& recording) {
  return Enumerator(program, recording).Run();
}

}  // namespace rmacheck::oracle
