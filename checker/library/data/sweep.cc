#include "checker/library/data/sweep.h"

#include <algorithm>
#include <limits>

namespace rmacheck::bytes {
namespace {

constexpr std::size_t kMostBlocks = 1 << 22;
constexpr std::size_t kMostBlocksWithoutData = 1 << 12;

}  // namespace

bool Sweep::Add(DataAccess& moved) {
  const ByteSet& bytes = moved.bytes;
  if (bytes.contiguous()) {
    AddRun(moved, {bytes.begin(), bytes.end()}, 0);
    return true;
  }
  const bool has_data = !moved.payloads.sent.empty() || !moved.payloads.got.empty();
  const auto blocks = bytes.Blocks(has_data ? kMostBlocks : kMostBlocksWithoutData);
  if (!blocks) {
    moved.payloads = {};
    moved.before.clear();
    moved.may_be_overwritten = true;
    AddRun(moved, {bytes.begin(), bytes.end()}, 0);
    return !has_data;
  }
  std::int64_t position = 0;
  for (const ByteRange& block : *blocks) {
    AddRun(moved, block, position);
    position += block.end - block.begin;
  }
  return true;
}

// A segment's bytes are either all kept or not.
void Sweep::AddRun(DataAccess& moved, ByteRange run, std::int64_t position) {
  const ByteRange kept = (moved.writes() ? moved.payloads.sent : moved.payloads.got).kept();
  for (const std::int64_t edge : {kept.begin, std::ssize(moved.before), kept.end}) {
    if (edge <= position || edge - position >= run.end - run.begin) continue;
    pieces_.push_back({{run.begin, run.begin + edge - position}, {&moved, position}});
    run.begin += edge - position;
    position = edge;
  }
  if (run.begin < run.end) pieces_.push_back({run, {&moved, position}});
}

void Sweep::ForEachSegment(
    const std::function<void(ByteRange, std::span<const AccessPart>)>& visit) {
  std::ranges::stable_sort(pieces_, {}, [](const Piece& piece) { return piece.range.begin; });
  const auto serial = [](const Piece& piece) { return piece.part.moved->place.serial; };
  std::vector<Piece> open;
  std::vector<AccessPart> shares;
  std::int64_t at = 0;
  for (auto next = pieces_.begin(); next != pieces_.end() || !open.empty();) {
    if (open.empty()) at = next->range.begin;
    for (; next != pieces_.end() && next->range.begin == at; ++next) open.push_back(*next);
    if (!std::ranges::is_sorted(open, {}, serial)) std::ranges::stable_sort(open, {}, serial);
    std::int64_t end =
        next != pieces_.end() ? next->range.begin : std::numeric_limits<std::int64_t>::max();
    shares.clear();
    for (const Piece& piece : open) {
      end = std::min(end, piece.range.end);
      shares.push_back({piece.part.moved, piece.part.position + at - piece.range.begin});
    }
    visit({at, end}, shares);
    at = end;
    std::erase_if(open, [&](const Piece& piece) { return piece.range.end == end; });
  }
}

}  // namespace rmacheck::bytes
