// The few choices in which a schedule that fails differs from one that passes.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/core/move.h"

namespace rmacheck::search {

// A move of a run, as it is known again in another.
struct Turn {
  using Key = std::array<std::int64_t, 4>;

  sim::Move move;
  Key key{};
  std::vector<sim::Footprint> footprints;  // only the failing run needs them
};

// Positions are those of the failing run.
struct Contrast {
  std::size_t turn = 0;
  std::optional<std::size_t> overtaken_by;  // which comes after it in the run that passes
  std::int64_t other_option = 0;            // or else: what it chooses there
};

// All of them, those that matter most first: of two writes, and then the earliest.
std::vector<Contrast> Contrasts(std::span<const Turn> failing, std::span<const Turn> passing);

// Sentences for the first few. `name` gives "rank 0's MPI_Accumulate at app.c:20" for a position.
std::vector<std::string> DescribeContrasts(std::span<const Turn> failing,
                                           std::span<const Contrast> contrasts,
                                           const std::function<std::string(std::size_t)>& name);

// "lands", "gets the lock of rank 1".
std::string DescribeMove(const sim::Move& move);

}  // namespace rmacheck::search
