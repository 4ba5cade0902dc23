// All that a search knows of what it searches. checker/systems/ has the adapters.
#pragma once

#include <concepts>
#include <optional>
#include <vector>

#include "sim/core/move.h"

namespace rmacheck::search {

using sim::Move;
using Path = std::vector<Move>;

// A copy of a State is a snapshot. Each method is given the path to its state, for findings.
template <typename System, typename State = typename System::State>
concept TransitionSystem = requires(System& system, State& state, const Path& path,
                                    std::vector<Move>& moves) {
  // Lists what is enabled. True if a run may end here.
  { system.ListMoves(state, path, moves) } -> std::same_as<bool>;
  // Makes the last move of the path.
  system.Make(state, path);
  // Equal for states with the same future. Nothing for a state that does not count.
  { system.Fingerprint(state) } -> std::same_as<std::optional<std::uint64_t>>;
};

}  // namespace rmacheck::search
