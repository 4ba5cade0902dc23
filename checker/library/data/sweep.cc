#include "checker/library/data/sweep.h"

#include <algorithm>
#include <limits>

namespace rmacheck::bytes {
namespace {

constexpr std::size_t kMostBlocks = 1 << 22;
constexpr std::size_t kMostBlocksWithoutData = 1 << 12;

}  // namespace

bool Sweep::Add(DataAccess& access) {
  const ByteSet& bytes = access.bytes;
  if (bytes.contiguous()) {
    AddRun(access, {bytes.begin(), bytes.end()}, 0);
    return true;
  }
  const bool has_data = !access.payloads.sent.empty() || !access.payloads.got.empty();
  const auto blocks = bytes.Blocks(has_data ? kMostBlocks : kMostBlocksWithoutData);
  if (!blocks) {
    access.payloads = {};
    access.before.clear();
    access.may_be_overwritten = true;
    AddRun(access, {bytes.begin(), bytes.end()}, 0);
    return !has_data;
  }
  std::int64_t position = 0;
  for (const ByteRange& block : *blocks) {
    AddRun(access, block, position);
    position += block.end - block.begin;
  }
  return true;
}

// A segment's bytes are either all kept or not.
void Sweep::AddRun(DataAccess& access, ByteRange run, std::int64_t position) {
  const ByteRange kept = (access.writes() ? access.payloads.sent : access.payloads.got).kept();
  for (const std::int64_t edge : {kept.begin, std::ssize(access.before), kept.end}) {
    if (edge <= position || edge - position >= run.end - run.begin) continue;
    pieces_.push_back({{run.begin, run.begin + edge - position}, {&access, position}});
    run.begin += edge - position;
    position = edge;
  }
  if (run.begin < run.end) pieces_.push_back({run, {&access, position}});
}

void Sweep::ForEachSegment(
    const std::function<void(ByteRange, std::span<const AccessPart>)>& visit) {
  std::ranges::stable_sort(pieces_, {}, [](const Piece& piece) { return piece.range.begin; });
  const auto serial = [](const Piece& piece) { return piece.part.access->place.serial; };
  std::vector<Piece> open;
  std::vector<AccessPart> parts;
  std::int64_t at = 0;
  for (auto next = pieces_.begin(); next != pieces_.end() || !open.empty();) {
    if (open.empty()) at = next->range.begin;
    for (; next != pieces_.end() && next->range.begin == at; ++next) open.push_back(*next);
    if (!std::ranges::is_sorted(open, {}, serial)) std::ranges::stable_sort(open, {}, serial);
    std::int64_t end =
        next != pieces_.end() ? next->range.begin : std::numeric_limits<std::int64_t>::max();
    parts.clear();
    for (const Piece& piece : open) {
      end = std::min(end, piece.range.end);
      parts.push_back({piece.part.access, piece.part.position + at - piece.range.begin});
    }
    visit({at, end}, parts);
    at = end;
    std::erase_if(open, [&](const Piece& piece) { return piece.range.end == end; });
  }
}

}  // namespace rmacheck::bytes
