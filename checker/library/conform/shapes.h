// Ways of laying a number of elements out in memory.
#pragma once

#include <string>

#include "checker/library/conform/builder.h"
#include "checker/library/conform/recipe.h"

namespace rmacheck::conform {

enum class Shape : std::uint8_t {
  kPlain,
  kVector,
  kIndexed,
  kSubarray,
  kResized,
  kContiguous,
  kStruct
};

Shape ChooseShape(Chooser& choose, const std::string& name);

struct Typed {
  std::int64_t count = 0;
  Handle type = kNullHandle;
};

// The rank defines the type, if one is needed. Each has gaps, except the plain and contiguous ones.
Typed LayOut(Builder& builder, Rank rank, Shape shape, Handle element, std::int64_t elements);

}  // namespace rmacheck::conform
