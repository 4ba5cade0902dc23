#include "checker/library/data/judge.h"

#include <algorithm>
#include <set>

#include "sim/rma/elements.h"
#include "traces/basic_type.h"

namespace rmacheck::bytes {
namespace {

using Kind = Judgement::Kind;

constexpr std::size_t kMostRivals = 256;
// The orders of more updates than this, times their elements, are not searched.
constexpr std::size_t kMostUpdatesSearched = 8;
constexpr std::int64_t kSearchBudget = 1 << 16;

bool Replaces(const Share& share) { return share.touch->replaces(); }

// Drops the writes that the latest replacement hides.
void DropHidden(Writes& writes) {
  std::vector<Share>& certain = writes.certain;
  const auto latest = std::find_if(certain.rbegin(), certain.rend(), Replaces);
  if (latest == certain.rend()) return;
  const Touch& hider = *latest->touch;
  const auto hidden = [&](const Share& share) { return Precedes(*share.touch, hider); };
  std::erase_if(certain, hidden);
  std::erase_if(writes.possible, hidden);
  if (certain.front().touch != &hider) return;
  const auto follows = [&](const Share& share) {
    return share.touch == &hider || Precedes(hider, *share.touch);
  };
  if (std::ranges::all_of(certain, follows) && std::ranges::all_of(writes.possible, follows)) {
    writes.base = certain.front().Sent(writes.length);
  }
}

// A library need not copy the bytes that a long double leaves unused.
bool IsPadding(const Writes& writes, std::int64_t at) {
  const auto pads = [&](const Share& share) {
    return sim::IsPadding(share.touch->cargo.padded_type, share.position + at);
  };
  return (writes.reader && pads(*writes.reader)) || std::ranges::any_of(writes.certain, pads) ||
         std::ranges::any_of(writes.possible, pads);
}

Judgement JudgeReplacements(const Writes& writes, std::string_view actual) {
  const std::vector<Share>& certain = writes.certain;
  const std::string_view latest =
      certain.empty() ? writes.base : certain.back().Sent(writes.length);
  if (latest == actual) return {Kind::kLegal};
  if (certain.size() + writes.possible.size() > kMostRivals) return {};
  std::vector<std::string_view> candidates = {latest};
  for (const Share& share : certain) {
    const auto hides = [&](const Share& other) { return Precedes(*share.touch, *other.touch); };
    if (std::ranges::none_of(certain, hides)) candidates.push_back(share.Sent(writes.length));
  }
  for (const Share& share : writes.possible) candidates.push_back(share.Sent(writes.length));
  if (std::ranges::any_of(candidates, &std::string_view::empty)) return {};
  for (std::int64_t at = 0; at < writes.length; ++at) {
    const auto has_it = [&](std::string_view candidate) { return candidate[at] == actual[at]; };
    if (std::ranges::any_of(candidates, has_it) || IsPadding(writes, at)) continue;
    return {Kind::kIllegal, at, std::string(latest),
            certain.empty() ? std::nullopt : std::optional(certain.back()),
            std::ranges::count(candidates, latest) < std::ssize(candidates)};
  }
  return {Kind::kLegal};
}

// The writes of a segment in which some combine with what is there.
class Updates {
 public:
  explicit Updates(const Writes& writes) : writes_(writes), all_(writes.certain) {
    all_.insert(all_.end(), writes.possible.begin(), writes.possible.end());
    const Touch& first = *std::ranges::find_if_not(all_, Replaces)->touch;
    type_ = first.manner.basic_type;
    reduction_ = first.manner.reduction;
    size_ = IsBasicType(type_) ? BasicTypeOf(type_).size : 0;
  }

  [[nodiscard]] bool Computable() const {
    if (size_ == 0 || writes_.length % size_ != 0 || writes_.base.empty()) return false;
    return std::ranges::all_of(all_, [&](const Share& share) {
      const Touch& touch = *share.touch;
      if (share.Sent(writes_.length).empty()) return false;
      if (touch.swaps() && touch.cargo.compare.At(0, size_).empty()) return false;
      return touch.replaces() || (touch.manner.basic_type == type_ && share.position % size_ == 0 &&
                                  (touch.swaps() || touch.manner.reduction == reduction_ ||
                                   sim::IsExact(touch.manner.reduction, type_)));
    });
  }

  // The certain writes, in the order entered. Empty if that cannot be computed.
  [[nodiscard]] std::string InOrder() const {
    std::string value(writes_.base);
    for (const Share& share : writes_.certain) {
      if (!Apply(share, 0, value)) return {};
    }
    return value;
  }

  // Whether the order of the certain writes is fixed, or matters only for rounding.
  [[nodiscard]] bool HasOneOutcome() const {
    const std::vector<Share>& certain = writes_.certain;
    const auto commutes = [&](const Share& share) {
      const Touch& touch = *share.touch;
      if (touch.replaces()) return share.Sent(writes_.length).data() == writes_.base.data();
      return !touch.swaps() && touch.manner.reduction == reduction_;
    };
    const auto unordered = [](const Share& a, const Share& b) {
      return !Precedes(*a.touch, *b.touch);
    };
    return std::ranges::all_of(certain, commutes) ||
           std::ranges::adjacent_find(certain, unordered) == certain.end();
  }

  [[nodiscard]] bool IsExact() const {
    return reduction_ == Reduction::kNone || sim::IsExact(reduction_, type_);
  }

  [[nodiscard]] Judgement Judge(std::string_view actual) const {
    std::string expected = InOrder();
    if (expected.empty()) return {};
    if (expected == actual) return {Kind::kLegal};
    const bool searches = !writes_.possible.empty() || !HasOneOutcome();
    if (searches && all_.size() > kMostUpdatesSearched) return {};
    std::int64_t budget = kSearchBudget;
    for (std::int64_t at = 0; at < writes_.length; at += size_) {
      const std::string_view element = actual.substr(at, size_);
      if (Matches(at, std::string_view(expected).substr(at, size_), element)) continue;
      const Kind kind = searches ? Search(at, element, budget) : Kind::kIllegal;
      if (kind == Kind::kUnknown) return {};
      if (kind == Kind::kLegal) continue;
      return {kind, at, std::move(expected),
              writes_.certain.empty() ? std::nullopt : std::optional(writes_.certain.back()),
              searches};
    }
    return {Kind::kLegal};
  }

 private:
  // `value` stands at `at` in the segment.
  bool Apply(const Share& share, std::int64_t at, std::string& value) const {
    const Touch& touch = *share.touch;
    const std::string_view operand = share.Sent(writes_.length).substr(at, value.size());
    const Op op = touch.replaces() ? Op::kPut : touch.place.op;
    return bytes::Apply(op, touch.manner, operand, touch.cargo.compare.At(0, size_), value);
  }

  [[nodiscard]] bool Matches(std::int64_t at, std::string_view computed,
                             std::string_view actual) const {
    if (computed == actual || IsExact()) return computed == actual;
    std::vector<std::string_view> terms = {writes_.base.substr(at, size_)};
    for (const Share& share : all_) terms.push_back(share.Sent(writes_.length).substr(at, size_));
    return sim::MayResultIn(reduction_, type_, terms, computed, actual);
  }

  [[nodiscard]] bool CanComeNext(std::size_t next, unsigned done) const {
    for (std::size_t other = 0; other < all_.size(); ++other) {
      const bool is_done = (done >> other & 1) != 0;
      if (other == next ? is_done : !is_done && Precedes(*all_[other].touch, *all_[next].touch)) {
        return false;
      }
    }
    return true;
  }

  Kind Search(std::int64_t at, std::string_view actual, std::int64_t& budget) const {
    using State = std::pair<unsigned, std::string>;  // the writes done, and the value
    const unsigned required = (1U << writes_.certain.size()) - 1;
    std::vector<State> open = {{0, std::string(writes_.base.substr(at, size_))}};
    std::set<State> seen;
    while (!open.empty()) {
      const auto [done, value] = std::move(open.back());
      open.pop_back();
      if ((done & required) == required && Matches(at, value, actual)) return Kind::kLegal;
      if (--budget < 0) return Kind::kUnknown;
      for (std::size_t next = 0; next < all_.size(); ++next) {
        if (!CanComeNext(next, done)) continue;
        State after{done | 1U << next, value};
        if (!Apply(all_[next], at, after.second)) return Kind::kUnknown;
        if (seen.insert(after).second) open.push_back(std::move(after));
      }
    }
    return Kind::kIllegal;
  }

  const Writes& writes_;
  std::vector<Share> all_;  // the certain ones first
  Handle type_;
  Reduction reduction_;
  std::int64_t size_;
};

bool OnlyReplaces(const Writes& writes) {
  return std::ranges::all_of(writes.certain, Replaces) &&
         std::ranges::all_of(writes.possible, Replaces);
}

bool IsMurky(const Writes& writes) {
  const auto murky = [](const Share& share) { return share.touch->murky; };
  return std::ranges::any_of(writes.certain, murky) || std::ranges::any_of(writes.possible, murky);
}

}  // namespace

Judgement Judge(Writes writes, std::string_view actual) {
  if (std::ssize(actual) != writes.length || IsMurky(writes)) return {};
  DropHidden(writes);
  if (OnlyReplaces(writes)) return JudgeReplacements(writes, actual);
  const Updates updates(writes);
  return updates.Computable() ? updates.Judge(actual) : Judgement();
}

std::string Settle(Writes writes) {
  writes.possible.clear();
  if (IsMurky(writes)) return {};
  DropHidden(writes);
  if (OnlyReplaces(writes)) {
    if (writes.certain.size() > 1) return {};
    return std::string(writes.certain.empty() ? writes.base
                                              : writes.certain[0].Sent(writes.length));
  }
  const Updates updates(writes);
  return updates.Computable() && updates.HasOneOutcome() && updates.IsExact() ? updates.InOrder()
                                                                              : "";
}

}  // namespace rmacheck::bytes
