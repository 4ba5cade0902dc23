// The part of all memory and files in which one scan looks for races.
#pragma once

#include <compare>
#include <cstdint>
#include <set>

#include "sim/core/access.h"

namespace rmacheck {

// The unit in which memory and files are shared out.
struct Stripe {
  static constexpr int kBits = 12;

  sim::Space space = 0;
  std::int64_t number = 0;

  static Stripe At(sim::Space space, std::int64_t address) { return {space, address >> kBits}; }
  auto operator<=>(const Stripe&) const = default;
};

class AddressShard {
 public:
  // Everything.
  AddressShard() = default;
  // The shares from 0 to `parts` - 1 cover everything between them.
  AddressShard(int part, int parts) : part_(part), parts_(parts) {}
  explicit AddressShard(const std::set<Stripe>& stripes) : parts_(0), stripes_(&stripes) {}

  // It may accept more than its own. Accesses to the same bytes get the same answer.
  [[nodiscard]] bool Meets(const sim::Access& access) const {
    if (parts_ == 1) return true;
    // Sound programs have suspects among their epochs, and the first part needs no second pass.
    if (parts_ > 0 && IsEpoch(access.kind.role)) return part_ == 0;
    return Meets(access.space, access.bytes.begin(), access.bytes.end());
  }
  [[nodiscard]] bool Meets(sim::Space space, std::int64_t begin, std::int64_t end) const {
    const Stripe first = Stripe::At(space, begin);
    const Stripe last = Stripe::At(space, end - 1);
    return first == last && parts_ > 0 ? OwnerOf(first) == part_ : MeetsAny(first, last);
  }

 private:
  static bool IsEpoch(sim::Role role) {
    return role == sim::Role::kLockEpoch || role == sim::Role::kExposure ||
           role == sim::Role::kHoldAndWait;
  }
  // Multiples of the golden ratio spread any run of stripes evenly.
  [[nodiscard]] int OwnerOf(Stripe stripe) const {
    const auto turn = static_cast<std::uint32_t>(stripe.number + stripe.space) * 0x9e3779b9U;
    return static_cast<int>(std::uint64_t{turn} * parts_ >> 32);
  }
  [[nodiscard]] bool MeetsAny(Stripe first, Stripe last) const;

  int part_ = 0;
  int parts_ = 1;
  const std::set<Stripe>* stripes_ = nullptr;
};

}  // namespace rmacheck
