// Whether some legal order of the writes to one segment gives the bytes that were seen there.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/library/data/sweep.h"

namespace rmacheck::bytes {

struct Writes {
  std::int64_t length = 0;
  std::string_view base;             // before them all; empty if unknown
  std::vector<AccessPart> certain;   // those that precede the observation, in the order entered
  std::vector<AccessPart> possible;  // those that may or may not
  std::optional<AccessPart> reader;
};

struct Judgement {
  enum class Kind : std::uint8_t { kUnknown, kLegal, kIllegal };

  Kind kind = Kind::kUnknown;
  // For kIllegal.
  std::int64_t first_wrong = 0;      // the byte, or the start of the element
  std::string expected;              // one legal result
  std::optional<AccessPart> writer;  // the last call that should have written it
  bool is_one_of_several = false;
};

Judgement Judge(Writes writes, std::string_view actual);

// What the certain writes leave, if all legal orders agree on it. Else empty.
std::string Settle(Writes writes);

}  // namespace rmacheck::bytes
