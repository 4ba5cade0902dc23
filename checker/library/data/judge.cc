#include "checker/library/data/judge.h"

#include <algorithm>
#include <functional>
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

bool Replaces(const AccessPart& part) { return part.access->replaces(); }

bool AnyOf(const Writes& writes, const auto& is_such) {
  return std::ranges::any_of(writes.certain, is_such) ||
         std::ranges::any_of(writes.possible, is_such);
}

// Drops the writes that the latest replacement hides.
void DropHidden(Writes& writes) {
  std::vector<AccessPart>& certain = writes.certain;
  const auto latest = std::find_if(certain.rbegin(), certain.rend(), Replaces);
  if (latest == certain.rend()) return;
  const DataAccess& hider = *latest->access;
  const auto hidden = [&](const AccessPart& part) { return Precedes(*part.access, hider); };
  std::erase_if(certain, hidden);
  std::erase_if(writes.possible, hidden);
  if (certain.front().access != &hider) return;
  const auto follows = [&](const AccessPart& part) {
    return part.access == &hider || Precedes(hider, *part.access);
  };
  if (std::ranges::all_of(certain, follows) && std::ranges::all_of(writes.possible, follows)) {
    writes.base = certain.front().Sent(writes.length);
  }
}

// A library need not copy the bytes that a long double leaves unused.
bool IsPadding(const Writes& writes, std::int64_t at) {
  const auto pads = [&](const AccessPart& part) {
    return sim::IsPadding(part.access->payloads.padded_type, part.position + at);
  };
  return (writes.reader && pads(*writes.reader)) || AnyOf(writes, pads);
}

Judgement JudgeReplacements(const Writes& writes, std::string_view actual) {
  const std::vector<AccessPart>& certain = writes.certain;
  const std::string_view latest =
      certain.empty() ? writes.base : certain.back().Sent(writes.length);
  if (latest == actual) return {Kind::kLegal};
  if (certain.size() + writes.possible.size() > kMostRivals) return {};
  std::vector<std::string_view> candidates = {latest};
  for (const AccessPart& part : certain) {
    const auto hides = [&](const AccessPart& other) {
      return Precedes(*part.access, *other.access);
    };
    if (std::ranges::none_of(certain, hides)) candidates.push_back(part.Sent(writes.length));
  }
  for (const AccessPart& part : writes.possible) candidates.push_back(part.Sent(writes.length));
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
    const DataAccess& first = *std::ranges::find_if_not(all_, Replaces)->access;
    type_ = first.kind.basic_type;
    reduction_ = first.kind.reduction;
    size_ = IsBasicType(type_) ? BasicTypeOf(type_).size : 0;
  }

  [[nodiscard]] bool Computable() const {
    if (size_ == 0 || writes_.length % size_ != 0 || writes_.base.empty()) return false;
    return std::ranges::all_of(all_, [&](const AccessPart& part) {
      const DataAccess& access = *part.access;
      if (part.Sent(writes_.length).empty()) return false;
      if (access.swaps() && access.payloads.compare.At(0, size_).empty()) return false;
      return access.replaces() || (access.kind.basic_type == type_ && part.position % size_ == 0 &&
                                   (access.swaps() || access.kind.reduction == reduction_ ||
                                    sim::IsExact(access.kind.reduction, type_)));
    });
  }

  // The certain writes, in the order entered. Empty if that cannot be computed.
  [[nodiscard]] std::string InOrder() const {
    std::string value(writes_.base);
    for (const AccessPart& part : writes_.certain) {
      if (!Apply(part, 0, value)) return {};
    }
    return value;
  }

  // Whether the order of the certain writes is fixed, or matters only for rounding.
  [[nodiscard]] bool HasOneOutcome() const {
    const std::vector<AccessPart>& certain = writes_.certain;
    const auto commutes = [&](const AccessPart& part) {
      const DataAccess& access = *part.access;
      if (access.replaces()) return part.Sent(writes_.length).data() == writes_.base.data();
      return !access.swaps() && access.kind.reduction == reduction_;
    };
    const auto unordered = [](const AccessPart& a, const AccessPart& b) {
      return !Precedes(*a.access, *b.access);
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
  bool Apply(const AccessPart& part, std::int64_t at, std::string& value) const {
    const DataAccess& access = *part.access;
    const std::string_view operand = part.Sent(writes_.length).substr(at, value.size());
    const Op op = access.replaces() ? Op::kPut : access.place.op;
    return bytes::Apply(op, access.kind, operand, access.payloads.compare.At(0, size_), value);
  }

  [[nodiscard]] bool Matches(std::int64_t at, std::string_view computed,
                             std::string_view actual) const {
    if (computed == actual || IsExact()) return computed == actual;
    std::vector<std::string_view> terms = {writes_.base.substr(at, size_)};
    for (const AccessPart& part : all_)
      terms.push_back(part.Sent(writes_.length).substr(at, size_));
    return sim::MayResultIn(reduction_, type_, terms, computed, actual);
  }

  [[nodiscard]] bool CanComeNext(std::size_t next, unsigned done) const {
    for (std::size_t other = 0; other < all_.size(); ++other) {
      const bool is_done = (done >> other & 1) != 0;
      if (other == next ? is_done : !is_done && Precedes(*all_[other].access, *all_[next].access)) {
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
  std::vector<AccessPart> all_;  // the certain ones first
  Handle type_;
  Reduction reduction_;
  std::int64_t size_;
};

bool OnlyReplaces(const Writes& writes) { return !AnyOf(writes, std::not_fn(Replaces)); }

bool MayBeOverwritten(const Writes& writes) {
  return AnyOf(writes, [](const AccessPart& part) { return part.access->may_be_overwritten; });
}

}  // namespace

Judgement Judge(Writes writes, std::string_view actual) {
  if (std::ssize(actual) != writes.length || MayBeOverwritten(writes)) return {};
  DropHidden(writes);
  if (OnlyReplaces(writes)) return JudgeReplacements(writes, actual);
  const Updates updates(writes);
  return updates.Computable() ? updates.Judge(actual) : Judgement();
}

std::string Settle(Writes writes) {
  writes.possible.clear();
  if (MayBeOverwritten(writes)) return {};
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
