// The machine's state, for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "sim/core/state.h"

namespace rmacheck::sim {

enum class Topic : std::uint8_t { kPending, kEpoch, kLock, kOwner };

struct Fact {
  Topic topic = Topic::kPending;
  std::string text;
  CallInstance since;  // the call that made it so

  bool operator<(const Fact& other) const {
    return std::tie(topic, since.serial, text) <
           std::tie(other.topic, other.since.serial, other.text);
  }
};

// As a reader counts windows, from 1.
std::int64_t WindowNumber(const State& state, ContextId window);

// The open epochs, the locks held, and who owns and borrows each block.
std::vector<Fact> DescribeState(const State& state);
// An access in progress.
Fact DescribePending(const State& state, const Access& access);

}  // namespace rmacheck::sim
