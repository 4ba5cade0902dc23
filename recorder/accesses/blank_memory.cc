#include "recorder/accesses/blank_memory.h"

#include <algorithm>
#include <bit>

#include "recorder/accesses/unwritten.h"
#include "recorder/accesses/watched_memory.h"

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostWatched = 4096;

// The first bytes of the span within `range` that still hold the pattern.
std::optional<Range> FindUnwrittenIn(const Span& span, Range range) {
  const Word first =
      range.begin > span.begin && span.repeats > 0 ? (range.begin - span.begin) / span.stride : 0;
  for (Word run = first; run <= span.repeats && span.begin + run * span.stride < range.end; ++run) {
    const Word begin = span.begin + run * span.stride;
    const Range part{std::max(begin, range.begin), std::min(begin + span.size, range.end)};
    const std::vector<Range> found = ListUnwritten(part);
    if (!found.empty()) return found.front();
  }
  return std::nullopt;
}

}  // namespace

void BlankMemory::Add(Range range, std::uint32_t loads) {
  if (watched_.try_emplace(range.begin, Stretch{range.end, loads}).second)
    WatchedMemory::Add(range, WatchedMemory::Kind::kBlank);
}

void BlankMemory::Remove(Stretches::iterator stretch) {
  WatchedMemory::Remove({stretch->first, stretch->second.end}, WatchedMemory::Kind::kBlank);
  watched_.erase(stretch);
}

void BlankMemory::Watch(Word address) {
  const std::optional<Range> block = blocks_.TakeUnexamined(address);
  if (!block) return;
  // Those of an earlier block.
  for (auto old = watched_.lower_bound(block->end);
       old != watched_.begin() && std::prev(old)->second.end > block->begin;)
    Remove(std::prev(old));
  for (const Range range : ListUnwritten(*block)) Add(range, 0);
  while (watched_.size() > kMostWatched) Remove(watched_.begin());
}

void BlankMemory::CheckLoads(const AccessGroup& loads) {
  if (watched_.empty()) return;
  for (const Span& span : loads.spans.all())
    CheckSpan(span, (loads.flags & kInBulk) != 0 ? nullptr : loads.stack);
}

// Without a stack, the load may copy such bytes.
void BlankMemory::CheckSpan(const Span& span, Stack* stack) {
  const Range hull = span.hull();
  for (Word below = hull.end;;) {
    auto stretch = watched_.lower_bound(below);
    if (stretch == watched_.begin() || (--stretch)->second.end <= hull.begin) return;
    const Range range{below = stretch->first, stretch->second.end};
    const std::uint32_t loads = ++stretch->second.loads;
    if (!blocks_.IsPlain(range)) {
      Remove(stretch);
      continue;
    }
    const std::optional<Range> found = stack != nullptr && !reported_.contains(stack)
                                           ? FindUnwrittenIn(span, range)
                                           : std::nullopt;
    if (found) {
      reported_.insert(stack);
      Write(Op::kUnwritten, *found, log_.SiteOf(stack));
    }
    // Ever more rarely, what has been written since is let go.
    if (!std::has_single_bit(loads)) continue;
    Remove(stretch);
    for (const Range rest : ListUnwritten(range)) Add(rest, loads);
  }
}

void BlankMemory::Write(Op op, Range range, SiteId site) {
  if (range.begin >= range.end) return;
  log_.Write({.op = op,
              .site = site,
              .address = static_cast<std::int64_t>(range.begin),
              .size = static_cast<std::int64_t>(range.size()),
              .details = op == Op::kUnwritten ? DetailsWithText("load") : nullptr});
}

void BlankMemory::Entering(const Event& call) {
  // Code that is not instrumented may have written them, and this call may say so to other ranks.
  if (!exposed_.empty() &&
      (MayPublishStores(call.op) || Unlocks(call.op) || FamilyOf(call.op) == Family::kOneSided)) {
    for (const Range range : std::exchange(exposed_, {})) {
      bytes_to_scan_ -= static_cast<std::int64_t>(std::max<Word>(range.size(), 4096));
      Word filled = range.begin;
      for (const Range rest : bytes_to_scan_ > 0 && blocks_.IsPlain(range) ? ListUnwritten(range)
                                                                           : std::vector<Range>()) {
        Write(Op::kFilled, {std::exchange(filled, rest.end), rest.begin}, call.site);
        exposed_.push_back(rest);
      }
      Write(Op::kFilled, {filled, range.end}, call.site);
    }
  }
  if ((call.op != Op::kWinCreate && call.op != Op::kWinAttach) || call.size <= 0) return;
  const Range window{static_cast<Word>(call.address), static_cast<Word>(call.address + call.size)};
  Watch(window.begin);
  if (bytes_to_scan_ <= 0 || !blocks_.IsPlain(window)) return;
  bytes_to_scan_ -= static_cast<std::int64_t>(std::min<Word>(window.size(), 4 << 20));
  for (const Range range : ListUnwritten(window))
    Write(Op::kBlank, exposed_.emplace_back(range), call.site);
}

}  // namespace rmacheck::recorder
