#include "traces/text/expansion.h"

#include <algorithm>

namespace rmacheck::text {
namespace {

constexpr std::size_t kMaxExpandedBytes = std::size_t{1} << 30;

bool HasRange(std::string_view text) { return text.find("..") != text.npos; }

std::size_t BytesOfLists(const Line& line, const Word& word, Rank ranks) {
  std::size_t bytes = 0;
  if (!HasRange(word.value.text)) return bytes;
  for (const Piece& item : word.value.Split(',')) {
    if (!HasRange(item.text) || item.text.find_first_of("+-0123456789") != 0) continue;
    try {
      const auto [first, last] = line.Range(item, ranks);
      bytes += (last - first) * sizeof(std::int64_t);
    } catch (const InputError&) {
      // It is some other text, or the parser refuses it.
    }
  }
  return bytes;
}

// Beyond what the line would take without its ranges.
std::size_t BytesOf(const Line& line, const HeaderParser& header) {
  try {
    const auto [prefix, words] = line.Split();
    if (prefix.text.empty()) return 0;
    std::size_t copies = 0;
    for (const auto [first, last] : header.Actors(line, prefix)) copies += last - first + 1;
    std::size_t event = sizeof(Event);
    std::size_t lists = 0;
    for (const Word& word : words) {
      event += word.name.text.size() + 4 * word.value.text.size();
      lists += BytesOfLists(line, word, header.ranks());
    }
    return (copies - 1) * event + copies * std::min(lists, kMaxExpandedBytes + 1);
  } catch (const InputError&) {
    return 0;  // the parser stops there, unless it finds an earlier fault
  }
}

}  // namespace

void RequireRoomToExpand(std::string_view text, const std::string& name,
                         const HeaderParser& header) {
  std::size_t bytes = 0;
  ForEachNumberedLine(text, name, [&](const Line& line, bool) {
    const std::string_view all = line.text();
    if (!HasRange(all) && all.find('*') == all.npos && all.find(',') == all.npos) return;
    bytes += BytesOf(line, header);
    if (bytes > kMaxExpandedBytes)
      line.Fail(0, "the ranges of ranks up to here expand to more than the limit of 1 GiB");
  });
}

}  // namespace rmacheck::text
