#pragma once

#include <algorithm>
#include <string>

namespace rmacheck {

// Text from a trace, without what a terminal would act on.
inline std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return text;
}

}  // namespace rmacheck
