// What one transfer reads and writes as it lands, and the order that it gets from that (rule 17).
#pragma once

#include "checker/replay/values.h"

namespace rmacheck::replay {

// How a transfer came to land now.
struct LandingConditions {
  bool early = false;            // only to make room
  bool inexact = false;          // the search for what it saw was cut short
  bool peeks = false;            // it saw a value that is still in flight, and changes nothing
  Order order = Order::kForced;  // in which it follows the writes that have landed
};

void TakeEffect(const Step& step, Values& values, const Transfer& transfer,
                LandingConditions conditions);

}  // namespace rmacheck::replay
