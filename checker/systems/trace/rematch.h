// Which other message a wildcard receive could take without the program noticing.
#pragma once

#include <map>
#include <vector>

#include "checker/witness/trace_slice.h"

namespace rmacheck {

// How many of each envelope's messages the receives posted so far have claimed.
using Claims = std::map<sim::Envelope, int>;

class Rematcher {
 public:
  Rematcher(const TraceSlice& slice, const Outcomes& outcomes);

  [[nodiscard]] const Claims& first_claims() const { return first_claims_; }
  // Null unless the call posts a receive whose match the program cannot tell.
  [[nodiscard]] const sim::Receive* Ambiguous(const sim::CallInstance& call) const;
  // The messages that it could take next, the recorded one first.
  [[nodiscard]] std::vector<const sim::Send*> Choices(const sim::Receive& receive,
                                                      const Claims& claims) const;
  // Adds the claim that the call made in the recorded run, if any.
  void ClaimAsRecorded(const sim::CallInstance& call, Claims& claims) const;
  // Whether the receive gets from this send what it got in the recorded run.
  [[nodiscard]] bool LooksTheSame(const sim::Send& send, const sim::Receive& receive) const;

 private:
  const Outcomes& outcomes_;
  // By context, destination and source, with tag 0; in the order sent.
  std::map<sim::Envelope, std::vector<const sim::Send*>> sends_;
  Claims first_claims_;
};

}  // namespace rmacheck
