#include "checker/races/address_shard.h"

namespace rmacheck {

bool AddressShard::MeetsAny(Stripe first, Stripe last) const {
  if (stripes_ != nullptr) {
    const auto next = stripes_->lower_bound(first);
    return next != stripes_->end() && *next <= last;
  }
  if (last.number - first.number > 2 * std::int64_t{parts_}) return true;
  for (; first <= last; ++first.number) {
    if (OwnerOf(first) == part_) return true;
  }
  return false;
}

}  // namespace rmacheck
