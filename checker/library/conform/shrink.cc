#include "checker/library/conform/shrink.h"

#include <algorithm>
#include <set>

#include "checker/library/conform/builder.h"
#include "checker/library/conform/lowering.h"
#include "checker/library/conform/pruning.h"

namespace rmacheck::conform {
namespace {

// A launch costs as much as hundreds of programs, so each tries many, the smallest first.
constexpr std::size_t kMostCandidates = 300;
constexpr std::size_t kMostEventsInLaunch = 400'000;

using Choices = std::map<std::string, Choice>;

const Failure* FailureLike(const Failure& wanted, const std::vector<Failure>& failures) {
  // A reproducer with only one right result is worth more than a shorter one.
  const auto is_vague = [](const Failure& failure) {
    return failure.corruption && failure.corruption->is_one_of_several;
  };
  const auto found = std::ranges::find_if(failures, [&](const Failure& failure) {
    return failure.symptom == wanted.symptom && (is_vague(wanted) || !is_vague(failure));
  });
  return found != failures.end() ? &*found : nullptr;
}

// The positions of those that fail alike. `failure` becomes that of the first.
std::vector<std::size_t> Try(const Stage& stage, std::span<const Program> candidates,
                             Failure& failure) {
  // Some other fault may end a launch early, but not too often.
  constexpr int kMostLaunches = 4;
  std::vector<std::size_t> failing;
  std::size_t next = 0;
  for (int launch = 0; launch < kMostLaunches && next < candidates.size() && failing.empty();
       ++launch) {
    const Performance performance = stage(candidates.subspan(next));
    for (std::size_t number = 0; number < performance.played; ++number) {
      const Failure* found = FailureLike(failure, performance.failures[number]);
      if (found == nullptr) continue;
      if (failing.empty()) failure = *found;
      failing.push_back(next + number);
    }
    next += performance.played;
  }
  return failing;
}

std::pair<std::size_t, int> Weight(const Recipe& recipe) {
  int sum = 0;
  for (const auto& [name, choice] : recipe.choices) sum += choice.index;
  return {recipe.choices.size(), sum};
}

// Adds `base` with each `size` of the other choices.
void AddSubsets(const Recipe& base, const Choices& others, std::size_t size,
                std::vector<Recipe>& out) {
  std::vector<char> kept(others.size());
  std::fill_n(kept.begin(), size, 1);
  do {
    Recipe& subset = out.emplace_back(base);
    std::size_t position = 0;
    for (const auto& choice : others) {
      if (kept[position++] != 0) subset.choices.insert(choice);
    }
  } while (std::prev_permutation(kept.begin(), kept.end()));
}

// A program that passes costs little, and one that crashes costs a launch. So these grow from what
// is known to be needed, and the first to fail ends with one more choice that is.
std::vector<Recipe> Simplifications(const Recipe& recipe, const std::set<std::string>& needed) {
  Recipe base{recipe.subject};
  Choices others;
  for (const auto& choice : recipe.choices)
    (needed.contains(choice.first) ? base.choices : others).insert(choice);
  std::vector<Recipe> simpler;
  for (std::size_t kept = 0, count = 1;
       kept < others.size() && simpler.size() + count <= kMostCandidates; ++kept) {
    AddSubsets(base, others, kept, simpler);
    count = count * (others.size() - kept) / (kept + 1);
  }
  for (const auto& choice : others) {
    base.choices.insert(choice);
    simpler.push_back(base);
  }
  constexpr int kMostLowered = 6;
  for (const auto& [name, choice] : recipe.choices) {
    if (needed.contains(name)) simpler.emplace_back(recipe).choices.erase(name);
    for (int index = 1; index < std::min(choice.index, kMostLowered); ++index) {
      simpler.emplace_back(recipe).choices[name].index = index;
    }
    if (choice.is_amount) base.choices[name].index = 1;
  }
  simpler.push_back(base);
  return simpler;
}

std::vector<Sample> Candidates(const Target& target, const Recipe& recipe,
                               const std::set<std::string>& needed) {
  std::vector<Sample> samples;
  for (const Recipe& each : Simplifications(recipe, needed)) {
    Sample sample = Generate(target, each);
    if (Weight(sample.recipe) >= Weight(recipe) ||
        std::ranges::count(samples, sample.recipe, &Sample::recipe) > 0)
      continue;
    samples.push_back(std::move(sample));
  }
  std::ranges::stable_sort(samples, {}, [](const Sample& sample) { return Weight(sample.recipe); });
  return samples;
}

Program WithHints(Program program, const std::set<std::string>& keys) {
  for (Event& event : program.events) {
    if (event.more().hints.empty()) continue;
    Details details = event.more();
    std::erase_if(details.hints, [&](const auto& hint) { return !keys.contains(hint.first); });
    event.details = Share(std::move(details));
  }
  return program;
}

}  // namespace

void ShrinkRecipe(const Stage& stage, const Target& target, Recipe& recipe, Failure& failure) {
  std::set<std::string> needed;
  while (true) {
    std::vector<Sample> samples = Candidates(target, recipe, needed);
    std::vector<Program> programs;
    programs.reserve(samples.size());
    for (Sample& sample : samples) programs.push_back(std::move(sample.program));
    const std::vector<std::size_t> failing = Try(stage, programs, failure);
    if (failing.empty()) return;
    recipe = samples[failing.front()].recipe;
    const auto latest =
        std::find_if(recipe.choices.rbegin(), recipe.choices.rend(),
                     [&](const auto& choice) { return !needed.contains(choice.first); });
    if (latest != recipe.choices.rend()) needed.insert(latest->first);
  }
}

bool ShrinkLeak(const Stage& stage, const Target& target, Recipe& recipe, Failure& failure) {
  constexpr std::int64_t kRounds = 32;
  const auto leaks = [&](const Recipe& wanted) {
    Sample sample = Generate(target, wanted);
    sample.program.repeats = std::max(sample.program.repeats, kRounds);
    if (Try(stage, {&sample.program, 1}, failure).empty()) return false;
    recipe = std::move(sample.recipe);
    return true;
  };
  if (leaks({recipe.subject})) return true;
  if (!leaks(recipe)) return false;
  for (const auto& choice : Choices(recipe.choices)) {
    Recipe smaller = recipe;
    if (smaller.choices.erase(choice.first) > 0) leaks(smaller);
  }
  return true;
}

void ShrinkHints(const Stage& stage, Failure& failure) {
  for (bool shrinking = true; shrinking;) {
    std::set<std::string> keys;
    for (const Event& event : failure.program.events) {
      for (const auto& hint : event.more().hints) keys.insert(hint.first);
    }
    if (keys.empty()) return;
    // Those with the first few, as one key may be all that it takes; and then those without one.
    std::vector<Program> programs;
    for (auto end = keys.begin(); end != keys.end(); ++end)
      programs.push_back(WithHints(failure.program, {keys.begin(), end}));
    for (const std::string& key : keys)
      programs.insert(programs.begin() + 1, WithHints(failure.program, {key}));
    if (keys.size() == 1) programs.resize(1);
    for (const std::string& key : keys) {
      std::set<std::string> others = keys;
      others.erase(key);
      programs.push_back(WithHints(failure.program, others));
    }
    shrinking = !Try(stage, programs, failure).empty();
  }
}

void ShrinkData(const Stage& stage, Failure& failure) {
  Program program = failure.program;
  bool shrinks = false;
  for (const auto& [number, set] : Lower(program).sources) {
    Event& event = program.events[number];
    if (set.size() <= kPeriod || std::ssize(event.more().data) < set.size()) continue;
    Details details = event.more();
    details.data.clear();
    const std::int64_t begin = set.begin();
    set.ForEachRun([&](ByteRange run) {
      for (std::int64_t address = run.begin; address < run.end; ++address)
        details.data += event.more().data[(address - begin) % kPeriod];
    });
    event.details = Share(std::move(details));
    shrinks = true;
  }
  for (Event& event : program.events) {
    const Details& old = event.more();
    if (event.op != Op::kFileHolds || std::ssize(old.data) <= kPeriod) continue;
    event.details = Share({.text = old.text,
                           .lengths = {kPeriod - 1, 1},
                           .displacements = {0, event.size - 1},
                           .data = old.data.substr(0, kPeriod)});
    shrinks = true;
  }
  if (shrinks) Try(stage, {&program, 1}, failure);
}

void ShrinkEvents(const Stage& stage, Failure& failure, int most_launches) {
  const Program whole = failure.program;
  const std::vector<Cut> all_cuts = PossibleCuts(whole);
  Cut gone;
  std::vector<Cut> wanted;
  std::size_t size = whole.events.size();
  for (int launch = 0; launch < most_launches; ++launch) {
    std::vector<const Cut*> cuts;
    for (const Cut& cut : all_cuts) {
      if (!std::ranges::includes(gone, cut)) cuts.push_back(&cut);
    }
    const std::size_t finest =
        std::clamp<std::size_t>(kMostEventsInLaunch / (size + 1), 8, kMostCandidates) / 2;
    for (std::size_t parts = 2; parts / 2 < std::min(finest, cuts.size()); parts *= 2) {
      const std::size_t length = (cuts.size() + parts - 1) / parts;
      for (std::size_t first = 0; first < cuts.size(); first += length) {
        Cut& part = wanted.emplace_back(gone);
        for (std::size_t at = first; at < std::min(first + length, cuts.size()); ++at)
          part.insert(cuts[at]->begin(), cuts[at]->end());
      }
    }
    std::ranges::stable_sort(wanted, std::greater(), &Cut::size);
    std::vector<Cut> tried;
    std::vector<Program> programs;
    for (Cut& cut : std::exchange(wanted, {})) {
      std::optional<Program> program = Prune(whole, cut);
      if (!program || program->events.size() >= size || std::ranges::count(tried, cut) > 0)
        continue;
      if (failure.finding.kind == sim::Kind::kDeadlock && CanDeadlock(*program)) continue;
      tried.push_back(std::move(cut));
      programs.push_back(std::move(*program));
    }
    const std::vector<std::size_t> failing = Try(stage, programs, failure);
    if (failing.empty()) return;
    gone = tried[failing.front()];
    size = failure.program.events.size();
    // Next, these cuts together: one more at a time, as two may each have left the other's failure.
    Cut together = gone;
    for (const std::size_t position : failing) {
      Cut more = together;
      more.insert(tried[position].begin(), tried[position].end());
      if (more.size() > together.size() && Prune(whole, more))
        wanted.push_back(together = std::move(more));
    }
  }
}

}  // namespace rmacheck::conform
