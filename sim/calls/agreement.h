// The arguments that all ranks of a collective call must agree on (docs/calls.md).
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/calls/handles.h"

namespace rmacheck::sim {

struct Step;

// What one rank sends to another, or expects from it.
struct Amount {
  CallInstance place;
  bool sent = false;
  std::int64_t bytes = 0;
  bool divides = true;  // a model or a text trace may give a total that leaves a remainder
  // Their signature is that of the first bytes of these elements. Null where it is not known.
  std::shared_ptr<const Datatype> type;
  std::int64_t count = 0;
};

// What the ranks that have entered one collective call have given it.
struct Agreement {
  // By the member that has yet to enter, the member that has, and whether the latter sends.
  using Unpaired = std::map<std::tuple<Member, Member, bool>, Amount>;

  std::shared_ptr<const Event> first;  // if the call has an operator, or is on a file
  CallInstance first_place;
  std::optional<std::pair<Member, CallInstance>> root;
  std::optional<Amount> common[2];    // where all amounts are equal; by the side that sends
  Unpaired unpaired;                  // where each pair has its own
  std::vector<CallInstance> entered;  // by member, for those too
  bool settled = false;               // a mismatch has been reported, or the program expects one
};

// Compares the current call, which is about to attend, with those of the members that have entered.
// Throws RunDiverged if the roots differ.
void CheckAgreement(Step& step, Membership membership, std::int64_t number);

}  // namespace rmacheck::sim
