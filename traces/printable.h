#pragma once

#include <algorithm>
#include <string>

namespace rmacheck {

// Text from a trace, without what a terminal would act on.
inline std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  // In UTF-8, these are the controls from U+0080 to U+009F.
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] == '\xc2' && (text[at + 1] & 0xe0) == 0x80) text[at] = text[at + 1] = '?';
  }
  return text;
}

}  // namespace rmacheck
