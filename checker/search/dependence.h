// The moves of one run, and which of them have to come in this order.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "sim/core/move.h"
#include "sim/core/state.h"
namespace rmacheck::search {

using sim::Footprint;
using sim::Footprints;
using sim::Move;

class Dependence {
 public:
  struct Step {
    Move move;
    Footprints footprints;
    sim::Clock cause;      // what had to happen for the move to be asked for
    sim::Clock published;  // what a later move that conflicts with it comes after
    bool has_cause = false;
    boost::container::small_vector<sim::Stamp, 2>
        effects;  // the first moment of each actor that came of it
    boost::container::small_vector<std::size_t, 1>
        enablers;                   // earlier steps that no clock shows it to need
    boost::dynamic_bitset<> after;  // the earlier steps that it has to follow
  };

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  void Truncate(std::size_t length) { steps_.resize(length); }

  void Begin(const Move& move, const sim::State& state);
  void Stepped(const sim::Clock& clock);
  const sim::Clock& Touched(const Footprint& footprint);
  void Needs(std::size_t earlier) { steps_.back().enablers.push_back(earlier); }
  // An actor has got to `moment` only because of a step that has ended.
  void AddEffect(std::size_t step, sim::Stamp moment) { steps_[step].effects.push_back(moment); }
  // Returns the earlier steps that only a conflict keeps before this one.
  std::vector<std::size_t> End(const sim::State& state);

  // The moves that can begin a run which has the latest step in place of the earlier one.
  [[nodiscard]] std::vector<Move> Initials(std::size_t earlier) const;

 private:
  std::vector<Step> steps_;
  std::vector<sim::Tick> ticks_;  // before the current step
  sim::Clock learned_;
};

}  // namespace rmacheck::search
