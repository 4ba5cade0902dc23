// All that the player has to know of an ABI.
#pragma once

#include <cstdint>

namespace rmacheck::player {

// The value of a constant, or the size of a type.
struct Constant {
  const char* name;
  std::intptr_t value;
};

// Up to one without a name.
extern "C" const Constant* rmacheck_constants();

}  // namespace rmacheck::player
