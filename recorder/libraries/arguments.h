// The arguments of a library's call, by the codes of library_calls.def.
#pragma once

#include <cstdint>
#include <string>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// As a report shows it, and equal where the ranks agree. Empty if it cannot be compared.
std::string DescribeArgument(char code, const Forwarded& call, int position);

// How many elements a nonblocking access has, whose counts are at that position.
std::int64_t CountElements(const Forwarded& call, int position);

}  // namespace rmacheck::recorder
