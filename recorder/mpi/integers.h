// An array argument, of int, MPI_Aint or MPI_Count according to the form of the call.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <vector>

namespace rmacheck::recorder {

class Integers {
 public:
  template <std::signed_integral T>
  Integers(const T* values) : values_(values), wide_(sizeof(T) == sizeof(std::int64_t)) {}

  [[nodiscard]] bool is_null() const { return values_ == nullptr; }

  // A null array, which MPI is about to refuse, reads as zeros.
  std::int64_t operator[](std::int64_t position) const {
    if (values_ == nullptr) return 0;
    if (!wide_) return static_cast<const int*>(values_)[position];
    std::int64_t value;
    std::memcpy(&value, static_cast<const char*>(values_) + position * sizeof value, sizeof value);
    return value;
  }

  [[nodiscard]] std::vector<std::int64_t> First(std::int64_t count) const {
    std::vector<std::int64_t> values;
    for (std::int64_t i = 0; i < count && values_ != nullptr; ++i) values.push_back((*this)[i]);
    return values;
  }

 private:
  const void* values_;
  bool wide_;
};

}  // namespace rmacheck::recorder
