#include "checker/replay/landing_search.h"

#include <algorithm>

#include "sim/rma/atomics.h"
#include "sim/rma/reduction.h"

namespace rmacheck::replay {

bool Overlap(const Transfer& a, const Transfer& b) {
  const ByteSet& x = a.access.bytes;
  const ByteSet& y = b.access.bytes;
  return x.begin() < y.end() && y.begin() < x.end() && FindOverlap(x, y);
}

bool SameOrigin(const Transfer& a, const Transfer& b) {
  return a.access.place.rank == b.access.place.rank;
}

bool IssuedBefore(const Transfer& a, const Transfer& b) {
  return SameOrigin(a, b) && a.access.place.index < b.access.place.index && Overlap(a, b);
}

bool IsCompareAndSwap(const Transfer& transfer) {
  return transfer.access.place.op == Op::kCompareAndSwap;
}

Value After(const Transfer& transfer, const Value& before, bool big_endian) {
  const AccessKind& kind = transfer.access.kind;
  const bool known = before && transfer.operand;
  if (IsCompareAndSwap(transfer) && !known) return std::nullopt;
  const Elements elements{kind.basic_type, transfer.access.bytes.size(), big_endian};
  const auto reduce = [&] {
    return known ? Reduce(kind.reduction, elements, *before, *transfer.operand) : Value();
  };
  const auto matches = [&] { return before == transfer.compare; };
  return Update(transfer.access.place.op, kind.reduction, transfer.operand, matches, reduce)
      .value_or(before);
}

LandingSearch::LandingSearch(const Values& values, const Transfer& fetch, bool big_endian)
    : fetch_(fetch), big_endian_(big_endian) {
  for (const Transfer& other : values.in_flight) {
    const bool mine_later = SameOrigin(other, fetch) && !IssuedBefore(other, fetch);
    if (!mine_later && Overlap(other, fetch)) candidates_.push_back(&other);
  }
}

bool LandingSearch::Search(const Value& current) {
  if (current == fetch_.fetched) return true;
  if (--budget_ < 0) return false;
  for (const bool last : {true, false}) {
    for (const Transfer* next : candidates_) {
      if (!CanLand(*next, current)) continue;
      const Value after = After(*next, next->fetched ? next->fetched : current, big_endian_);
      if (!after || (after == fetch_.fetched) != last) continue;
      path_.push_back(next);
      if (Search(after)) return true;
      path_.pop_back();
    }
  }
  return false;
}

bool LandingSearch::Ambiguous(const Value& current) {
  if (path_.size() != 1) return false;
  const Transfer* chosen = path_.front();
  path_.clear();
  const auto explains = [&](const Transfer* other) {
    return other != chosen && CanLand(*other, current) &&
           After(*other, current, big_endian_) == fetch_.fetched;
  };
  const bool ambiguous = std::ranges::any_of(candidates_, explains);
  path_.push_back(chosen);
  return ambiguous;
}

bool LandingSearch::Taken(const Transfer* transfer) const {
  return std::ranges::find(path_, transfer) != path_.end();
}

bool LandingSearch::CanLand(const Transfer& transfer, const Value& current) const {
  if (Taken(&transfer) || !(transfer.access.bytes == fetch_.access.bytes)) return false;
  if (current && transfer.fetched && transfer.fetched != current) return false;
  return std::ranges::none_of(candidates_, [&](const Transfer* other) {
    return IssuedBefore(*other, transfer) && !Taken(other);
  });
}

}  // namespace rmacheck::replay
