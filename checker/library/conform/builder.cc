#include "checker/library/conform/builder.h"

#include <bitset>
#include <limits>
#include <numeric>

#include "sim/rma/reduction.h"

namespace rmacheck::conform {
namespace {

template <typename Number>
void AppendNumber(Number number, std::string& bytes) {
  constexpr bool kHasPadding = std::numeric_limits<Number>::digits == 64 && sizeof number == 16;
  bytes.append(reinterpret_cast<const char*>(&number), kHasPadding ? 10 : sizeof number);
  bytes.append(kHasPadding ? 6 : 0, '\0');
}

void AppendReal(double value, std::int64_t size, std::string& bytes) {
  if (size == sizeof(float)) return AppendNumber(static_cast<float>(value), bytes);
  if (size == sizeof(double)) return AppendNumber(value, bytes);
  AppendNumber(static_cast<long double>(value), bytes);
}

void AppendInteger(std::int64_t value, std::int64_t size, std::string& bytes) {
  if (size == 1) return AppendNumber(static_cast<std::int8_t>(value), bytes);
  if (size == 2) return AppendNumber(static_cast<std::int16_t>(value), bytes);
  if (size == 4) return AppendNumber(static_cast<std::int32_t>(value), bytes);
  AppendNumber(value, bytes);
}

void AppendPair(const BasicType& type, int value, int index, std::string& bytes) {
  const bool real_index = type.name == "2real" || type.name == "2double_precision";
  const bool real_value =
      real_index || type.name == "float_int" || type.name.ends_with("double_int");
  const std::int64_t size = real_index ? type.size / 2 : type.size - 4;
  real_value ? AppendReal(value, size, bytes) : AppendInteger(value, size, bytes);
  real_index ? AppendReal(index, size, bytes) : AppendInteger(index, 4, bytes);
}

}  // namespace

std::shared_ptr<const Details> Share(Details details) {
  return details == Details() ? nullptr : std::make_shared<const Details>(std::move(details));
}

std::vector<std::int64_t> AllRanks(Rank ranks) {
  std::vector<std::int64_t> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void Builder::Add(Rank rank, Event event) {
  event.rank = rank;
  event.entered = event.returned = 0;
  program_.events.push_back(std::move(event));
}

void Builder::AddEverywhere(const Event& event) {
  for (Rank rank = 0; rank < ranks(); ++rank) Add(rank, event);
}

Handle Builder::DefineType(Rank rank, Event constructor) {
  const Handle handle = constructor.created = NewHandle();
  if (constructor.op == Op::kTypeResized) constructor.flags |= flag::kHasSize;
  types_[handle] = {rank, BuildDatatype(constructor, [this](Handle old) -> const Datatype& {
                      return TypeOf(old);
                    })};
  Add(rank, std::move(constructor));
  Add(rank, {.op = Op::kTypeCommit, .object = handle});
  return handle;
}

const Datatype& Builder::TypeOf(Handle type) const {
  return IsBasicType(type) ? PredefinedDatatype(type) : types_.at(type).second;
}

void Builder::FreeTypes() {
  for (const auto& [handle, type] : types_)
    Add(type.first, {.op = Op::kTypeFree, .object = handle});
}

std::int64_t Builder::Allocate(Rank rank, std::int64_t size, std::int64_t offset,
                               std::int64_t alignment) {
  const std::int64_t address =
      (tops_[rank] + kGuard + alignment - 1) / alignment * alignment + offset;
  used_memory_ += address + size + kGuard - tops_[rank];
  tops_[rank] = address + size + kGuard;
  return address;
}

std::int64_t Builder::AllocateBuffer(Rank rank, std::int64_t count, Handle type,
                                     std::int64_t offset) {
  const ByteSet bytes = count > 0 ? TypeOf(type).Select(0, count) : ByteSet();
  // The address itself may lie outside the memory, as that of a type with absolute addresses does.
  const std::int64_t lowest = bytes.begin() & ~(kAlignment - 1);
  if (IsSparse(bytes)) used_memory_ -= bytes.end() - bytes.begin() - bytes.size();
  return Allocate(rank, bytes.end() - lowest, offset) - lowest;
}

std::int64_t Builder::AllocateInLibrary(std::int64_t size) {
  constexpr std::int64_t kSpacing = 0x10000;
  return std::exchange(library_top_, library_top_ + (size / kSpacing + 2) * kSpacing);
}

std::string Builder::Values(Handle type, std::int64_t size, Reduction reduction) {
  const BasicType& basic = BasicTypeOf(IsBasicType(type) ? type : kFirstBasicType);
  const auto small = [&](int limit) { return static_cast<int>(random_() % limit); };
  const bool logical = basic.type_class == TypeClass::kLogical || sim::IsLogical(reduction);
  std::string bytes;
  while (std::ssize(bytes) < size) {
    if (basic.type_class == TypeClass::kFloating || basic.type_class == TypeClass::kComplex) {
      AppendReal((small(64) - 16.5) / 8,
                 basic.size / (basic.type_class == TypeClass::kComplex ? 2 : 1), bytes);
    } else if (basic.type_class == TypeClass::kPair) {
      const int value = small(5) - 2;
      AppendPair(basic, value, small(100), bytes);
    } else if (logical) {
      AppendInteger(basic.type_class == TypeClass::kLogical ? small(2) : small(3), basic.size,
                    bytes);
    } else if (reduction == Reduction::kProd) {
      AppendInteger(small(basic.size < 4 ? 16 : 2) == 0 ? 2 : 1, basic.size, bytes);
    } else if (reduction == Reduction::kSum) {
      AppendInteger(1 + small(basic.size == 1 ? 2 : 99), basic.size, bytes);
    } else if (basic.type_class == TypeClass::kCharacter || !IsBasicType(type)) {
      AppendInteger('A' + small(26), basic.size, bytes);
    } else {
      bytes.push_back(static_cast<char>(1 + small(255)));
    }
  }
  bytes.resize(size);
  return bytes;
}

std::string Spread(const ByteSet& set, std::string_view data) {
  std::string image(set.end() - set.begin(), '\0');
  set.ForEachRun([&](ByteRange run) {
    data.remove_prefix(data.copy(&image[run.begin - set.begin()], run.end - run.begin));
  });
  return image;
}

bool IsSparse(const ByteSet& set) {
  constexpr std::int64_t kWidestDenseGap = 256;
  const std::int64_t gaps = set.end() - set.begin() - set.size();
  if (gaps <= kWidestDenseGap) return false;
  std::int64_t runs = 0;
  set.ForEachRun([&](ByteRange /*run*/) { ++runs; });
  return gaps / runs > kWidestDenseGap / 2;
}

std::optional<std::string> PeriodOf(const ByteSet& set, std::string_view data) {
  if (set.size() <= kPeriod || std::ssize(data) < set.size()) return std::nullopt;
  std::string period(kPeriod, '\0');
  std::bitset<kPeriod> known;
  bool fits = true;
  set.ForEachRun([&](ByteRange run) {
    for (std::int64_t address = run.begin; address < run.end && fits; ++address) {
      const std::size_t phase = (address - set.begin()) % kPeriod;
      fits = !known[phase] || period[phase] == data.front();
      known[phase] = true;
      period[phase] = data.front();
      data.remove_prefix(1);
    }
  });
  return fits ? std::optional(period) : std::nullopt;
}

}  // namespace rmacheck::conform
