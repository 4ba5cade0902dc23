#include "checker/search/dependence.h"

#include <algorithm>

namespace rmacheck::search {

void Dependence::Begin(const Move& move, const sim::State& state) {
  steps_.push_back({.move = move});
  ticks_.clear();
  for (const sim::RankState& actor : state.ranks) ticks_.push_back(actor.tick);
}

void Dependence::Stepped(const sim::Clock& clock) {
  Step& step = steps_.back();
  if (!std::exchange(step.has_cause, true)) step.cause = clock;
  step.published.Join(clock);
}

const sim::Clock& Dependence::Touched(const Footprint& footprint) {
  learned_.Clear();
  const Footprints touched = {footprint};
  for (const Step& earlier : std::span(steps_).first(steps_.size() - 1)) {
    if (AreDependent(earlier.footprints, touched)) learned_.Join(earlier.published);
  }
  steps_.back().footprints.push_back(footprint);
  steps_.back().published.Join(learned_);
  return learned_;
}

// An edge that this misses costs work and never a schedule; one too many would.
std::vector<std::size_t> Dependence::End(const sim::State& state) {
  Step& step = steps_.back();
  const std::size_t position = steps_.size() - 1;
  // Nothing could move before, so all that has moved did so because of this step.
  for (Rank actor = 0; actor < std::ssize(ticks_); ++actor) {
    const bool own = actor == step.move.actor && IsInProgramOrder(step.move);
    if (own || state.ranks[actor].tick > ticks_[actor])
      step.effects.push_back({actor, ticks_[actor] + 1});
  }
  step.after.resize(position);
  const auto follow = [&](std::size_t earlier) {
    boost::dynamic_bitset<> more = steps_[earlier].after;
    more.resize(position);
    step.after |= more.set(earlier);
  };
  for (const std::size_t earlier : step.enablers) {
    if (earlier < position) follow(earlier);
  }
  for (std::size_t earlier = position; earlier-- > 0;) {
    const Step& other = steps_[earlier];
    const bool same_actor = other.move.actor == step.move.actor && IsInProgramOrder(other.move) &&
                            IsInProgramOrder(step.move);
    const auto observed = [&](sim::Stamp effect) { return step.cause.Observes(effect); };
    if (!step.after[earlier] && (same_actor || std::ranges::any_of(other.effects, observed)))
      follow(earlier);
  }
  // A wait may have been able to end before any of the writes, not only before the last.
  const boost::dynamic_bitset<> by_program = step.after;
  std::vector<std::size_t> races;
  for (std::size_t earlier = position; earlier-- > 0;) {
    if ((step.move.awaited ? by_program : step.after)[earlier] ||
        !AreDependent(steps_[earlier].footprints, step.footprints))
      continue;
    races.push_back(earlier);
    follow(earlier);
  }
  return races;
}

std::vector<Move> Dependence::Initials(std::size_t earlier) const {
  std::vector<Move> initials;
  boost::dynamic_bitset<> independent;
  for (std::size_t later = earlier + 1; later < steps_.size(); ++later) {
    const Step& step = steps_[later];
    if (later + 1 < steps_.size() && step.after[earlier]) continue;
    independent.resize(later);
    if (!independent.intersects(step.after) && step.move != steps_[earlier].move)
      initials.push_back(step.move);
    independent.push_back(true);
  }
  return initials;
}

}  // namespace rmacheck::search
