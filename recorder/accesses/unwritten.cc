#include "recorder/accesses/unwritten.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <cwchar>
#include <string_view>

#include "traces/basic_type.h"

namespace rmacheck::recorder {
namespace {

using Pattern = std::uint32_t;

// An ordinary number as a float and as a double, so that it raises no floating-point trap.
constexpr Pattern kOnHeap = 0xc5a3f1b7;
// That of GCC's -ftrivial-auto-var-init=pattern.
constexpr Pattern kOnStack = 0xfefefefe;
constexpr Word kMostMarkedBytes = 4 << 20;  // of one block
// Programs reserve memory that they never touch, and filling it makes it resident. This is the most
// that a process gains that way. After it, only pages that are resident already are filled.
constexpr std::int64_t kMostBytesMadeResident = 8 << 20;
constexpr Word kSmallestPage = 4096;
// In more data than this, four bytes match by chance too often.
constexpr Word kMostBytesForOneMatch = 1024;

Word Aligned(Word address) {
  return (address + sizeof(Pattern) - 1) / sizeof(Pattern) * sizeof(Pattern);
}

bool Holds(Word address, Pattern pattern) {
  return std::memcmp(reinterpret_cast<const void*>(address), &pattern, sizeof pattern) == 0;
}

void Fill(Range range) {
  for (Word address = Aligned(range.begin); address + sizeof kOnHeap <= range.end;
       address += sizeof kOnHeap)
    std::memcpy(reinterpret_cast<void*>(address), &kOnHeap, sizeof kOnHeap);
}

bool MayMakeResident(Word bytes) {
  static constinit std::atomic<std::int64_t> left = kMostBytesMadeResident;
  return left.load(std::memory_order_relaxed) > 0 &&
         left.fetch_sub(static_cast<std::int64_t>(bytes), std::memory_order_relaxed) > 0;
}

// Sending a string with the rest of its array is usual, and harmless.
bool FollowsString(Range buffer, Word address, bool characters) {
  const Word first = std::max(buffer.begin, address - 2 * sizeof(Pattern));
  const std::string_view before(reinterpret_cast<const char*>(first), address - first);
  const std::size_t end = before.find('\0');
  if (end == std::string_view::npos || characters) return end != std::string_view::npos;
  const auto printable = [](unsigned char letter) { return letter >= ' ' && letter <= '~'; };
  return end >= 2 && printable(before[end - 1]) && printable(before[end - 2]);
}

}  // namespace

void MarkUnwritten(Range block) {
  static const Word kPageBytes = sysconf(_SC_PAGESIZE);
  // The allocator writes its own data beside so small a block.
  if (block.size() <= kSmallestPage) return Fill(block);
  const Word end = std::min(block.end, block.begin + kMostMarkedBytes);
  const Word first_page = block.begin / kPageBytes * kPageBytes;
  std::array<unsigned char, kMostMarkedBytes / kSmallestPage + 1> resident{};
  if (mincore(reinterpret_cast<void*>(first_page), end - first_page, resident.data()) != 0)
    resident.fill(0);
  for (Word page = first_page; page < end; page += kPageBytes) {
    if ((resident[(page - first_page) / kPageBytes] & 1) != 0 || MayMakeResident(kPageBytes))
      Fill({std::max(page, block.begin), std::min(page + kPageBytes, end)});
  }
}

std::optional<Range> FindUnwritten(Range buffer, Handle basic, bool on_stack) {
  if (basic == *FindBasicType("packed")) return std::nullopt;
  const Pattern pattern = on_stack ? kOnStack : kOnHeap;
  const std::int64_t element = IsBasicType(basic) ? BasicTypeOf(basic).size : 0;
  // Shorter stretches can also be a struct's padding.
  const bool one_will_do = element == sizeof pattern && buffer.size() <= kMostBytesForOneMatch;
  const Word least = (one_will_do ? 1 : 2) * sizeof pattern;
  for (Word address = Aligned(buffer.begin); address + least <= buffer.end;
       address += sizeof pattern) {
    if (!Holds(address, pattern)) continue;
    const Word begin = address;
    while (address + sizeof pattern <= buffer.end && Holds(address, pattern))
      address += sizeof pattern;
    const bool is_text =
        element == 1 && FollowsString(buffer, begin, basic != *FindBasicType("byte"));
    if (address - begin >= least && !is_text) return Range{begin, address};
  }
  return std::nullopt;
}

std::vector<Range> ListUnwritten(Range memory) {
  constexpr std::size_t kMostStretches = 64;
  memory = {Aligned(memory.begin), std::min(memory.end, memory.begin + kMostMarkedBytes) /
                                       sizeof(Pattern) * sizeof(Pattern)};
  if (memory.begin >= memory.end) return {};
  const auto* const first = reinterpret_cast<const char*>(memory.begin);
  if (Holds(memory.begin, kOnHeap) &&
      std::memcmp(first, first + sizeof kOnHeap, memory.size() - sizeof kOnHeap) == 0)
    return {memory};
  std::vector<Range> stretches;
  const auto* const last = reinterpret_cast<const wchar_t*>(memory.end);
  for (const auto* next = reinterpret_cast<const wchar_t*>(first);
       stretches.size() < kMostStretches;) {
    const wchar_t* const begin = std::wmemchr(next, static_cast<wchar_t>(kOnHeap), last - next);
    if (begin == nullptr) break;
    next = std::find_if(begin, last,
                        [](wchar_t word) { return word != static_cast<wchar_t>(kOnHeap); });
    // A shorter one can be a struct's padding, or chance.
    if (next - begin > 1)
      stretches.push_back({reinterpret_cast<Word>(begin), reinterpret_cast<Word>(next)});
  }
  return stretches;
}

}  // namespace rmacheck::recorder
