// Finds the wildcard receives and probes that might have got another rank's message. A check of one
// run keeps what each rank received, so its report has to say that it leaves those matches out.
#pragma once

#include <map>
#include <optional>

#include "checker/result.h"
#include "sim/core/observer.h"

namespace rmacheck {

// The text of their gaps.
inline constexpr const char* kOtherSenders =
    "what follows if a wildcard matches another sender: rmacheck explore tries that";

class OtherSenders {
 public:
  void Entering(const Event& event, const TraceInfo& info);
  void Matched(const sim::Send& send, const sim::Receive& receive);

  // It names one wildcard, if a rank has got messages from two ranks since its first.
  [[nodiscard]] std::optional<Gap> gap() const;

 private:
  struct Receiver {
    sim::CallInstance first_wildcard;
    std::optional<Rank> sender;
  };

  std::map<Rank, Receiver> receivers_;  // by process
  std::optional<sim::CallInstance> contested_;
};

}  // namespace rmacheck
