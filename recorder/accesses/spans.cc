#include "recorder/accesses/spans.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace rmacheck::recorder {
namespace {

// Neighbouring columns become one wider column.
void JoinColumns(std::vector<Span>& columns) {
  std::ranges::sort(columns, {}, [](const Span& span) {
    return std::tuple(span.stride, span.repeats, span.begin);
  });
  std::vector<Span> joined;
  for (const Span& span : columns) {
    Span* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->stride == span.stride && last->repeats == span.repeats &&
        span.begin <= last->begin + last->size) {
      last->size = std::max(last->size, span.begin + span.size - last->begin);
    } else {
      joined.push_back(span);
    }
  }
  columns = std::move(joined);
}

}  // namespace

Span Span::Of(Word first, Word size, Word step, Word count) {
  const bool backwards = static_cast<std::intptr_t>(step) < 0;
  const Word stride = backwards ? -step : step;
  const Word reach = (count - 1) * stride;
  const Word begin = backwards ? first - reach : first;
  if (count == 1 || stride <= size) return {begin, reach + size};
  return {begin, size, count - 1, stride};
}

bool Spans::Add(const Span& span) {
  if (!spans_.empty() && spans_.back() == span) return false;
  spans_.push_back(span);
  return true;
}

bool Spans::Add(Range run) {
  if (Span* last = spans_.empty() ? nullptr : &spans_.back();
      last != nullptr && last->size == run.size() && run.begin > last->hull().end) {
    if (last->repeats == 0) last->stride = run.begin - last->begin;
    if (run.begin == last->begin + (last->repeats + 1) * last->stride) {
      ++last->repeats;
      return false;
    }
  }
  spans_.push_back({run.begin, run.size()});
  return true;
}

void Spans::ConsiderMarking(Range scope) {
  constexpr std::size_t kFewestSpans = 64;
  if (!marks_.empty() || spans_.size() < kFewestSpans ||
      scope.size() / 8 > spans_.size() * sizeof(Span))
    return;
  first_marked_ = scope.begin;
  marks_.resize(scope.size() / kBits + 1);
}

void Spans::TakeMarks(std::vector<Range>& runs) {
  std::erase_if(runs, [&](Range run) { return Mark(run); });
  Word base = first_marked_;
  for (std::uint64_t bits : std::exchange(marks_, {})) {
    for (Word begin = base; bits != 0;) {
      const int gap = std::countr_zero(bits);
      const int length = std::countr_one(bits >>= gap);
      begin += gap;
      if (runs.empty() || runs.back().end != begin) runs.push_back({begin, begin});
      runs.back().end = begin += length;
      bits = length == kBits ? 0 : bits >> length;
    }
    base += kBits;
  }
}

void Spans::Compact() {
  if (spans_.size() < 2) return;
  std::vector<Range> runs;
  std::vector<Span> columns;
  for (const Span& span : std::exchange(spans_, {})) {
    // Any two runs of one size look like a column.
    if (span.repeats > 1) {
      columns.push_back(span);
      continue;
    }
    runs.push_back({span.begin, span.begin + span.size});
    if (span.repeats == 1) runs.push_back({span.begin + span.stride, span.hull().end});
  }
  JoinColumns(columns);
  std::erase_if(columns, [&](const Span& span) {
    if (span.size >= span.stride) runs.push_back(span.hull());
    return span.size >= span.stride;
  });
  if (!marks_.empty()) TakeMarks(runs);
  if (!std::ranges::is_sorted(runs, {}, &Range::begin)) std::ranges::sort(runs, {}, &Range::begin);
  for (auto next = runs.begin(); next != runs.end();) {
    Range run = *next;
    while (++next != runs.end() && next->begin <= run.end) run.end = std::max(run.end, next->end);
    Add(run);
  }
  spans_.insert(spans_.end(), columns.begin(), columns.end());
}

}  // namespace rmacheck::recorder
