#include "recorder/shmem/arguments.h"

#include <algorithm>

namespace rmacheck::recorder {
namespace {

constexpr ShmemRow MakeRow(Routine routine, Op op, Form form, std::string_view layout, int size,
                           Reduction reduction) {
  ShmemRow row{routine, op, form, reduction, kNullHandle, static_cast<std::uint8_t>(size), {}};
  row.positions.fill(kMostShmemArguments);
  for (std::size_t position = 0; position < layout.size(); ++position) {
    if (layout[position] != '-')
      row.positions[kShmemLetters.find(layout[position])] = static_cast<std::uint8_t>(position);
  }
  return row;
}

constexpr ShmemRow MakeRow(Routine routine, Op op, Form form, std::string_view layout, Handle type,
                           Reduction reduction) {
  ShmemRow row =
      MakeRow(routine, op, form, layout, static_cast<int>(BasicTypeOf(type).size), reduction);
  row.type = static_cast<std::uint8_t>(type);
  return row;
}

constexpr int TypeOrSize(int size) { return size; }
constexpr Handle TypeOrSize(std::string_view name) { return *FindBasicType(name); }

template <auto kRow>
constexpr ShmemRow kEvaluated = kRow;

// Calls visit(an unsigned zero of `size` bytes).
template <typename Visit>
auto WithInteger(std::int64_t size, const Visit& visit) {
  return size == 1   ? visit(std::uint8_t())
         : size == 2 ? visit(std::uint16_t())
         : size == 4 ? visit(std::uint32_t())
                     : visit(std::uint64_t());
}

}  // namespace

// Each is a constant of its own, since compilers limit the steps of one.
constinit const ShmemRow kShmemRows[] = {
#define CALL(name, routine, op, form, layout, type, reduction, ...)                  \
  kEvaluated<MakeRow(Routine::routine, Op::op, Form::form, layout, TypeOrSize(type), \
                     Reduction::reduction)>,
#define TYPED(...) CALL(__VA_ARGS__)
#define QUERY(...) CALL(__VA_ARGS__)
#include "recorder/shmem_calls.def"
};

std::int64_t BytesOfInteger(Word integer, std::int64_t size) {
  return WithInteger(size, [&](auto narrow) {
    narrow = static_cast<decltype(narrow)>(integer);
    ValueBytes bytes{};
    std::memcpy(bytes.data(), &narrow, sizeof narrow);
    return ToValue(bytes);
  });
}

Word IntegerOfBytes(std::int64_t bytes, std::int64_t size) {
  return WithInteger(size, [&](auto narrow) -> Word {
    std::memcpy(&narrow, ToBytes(bytes).data(), sizeof narrow);
    return narrow;
  });
}

std::vector<std::int64_t> MembersOfActiveSet(int start, int log_stride, int size, int pes) {
  if (size == 1) log_stride = 0;
  if (start < 0 || log_stride < 0 || log_stride > 30 || size < 1 ||
      start + ((size - std::int64_t{1}) << log_stride) >= pes)
    return {};
  std::vector<std::int64_t> members(size);
  for (int member = 0; member < size; ++member) members[member] = start + (member << log_stride);
  return members;
}

std::int64_t ShmemArguments::BytesToAllocate() const {
  std::int64_t bytes = 0;
  return __builtin_mul_overflow(Get<Word>(Argument::kCount),
                                static_cast<Word>(StrideOf(Argument::kBufferStride)), &bytes)
             ? -1
             : bytes;
}

WaitCondition ShmemArguments::ConditionOf(const ShmemAbi& abi, std::int64_t word) const {
  WaitCondition condition{.type = row.type, .bound = Get(Argument::kCompare)};
  if (Has(Argument::kCompares)) {
    ValueBytes bytes{};
    std::memcpy(bytes.data(), Get<const char*>(Argument::kCompares) + word * row.size, row.size);
    condition.bound = static_cast<std::int64_t>(IntegerOfBytes(ToValue(bytes), row.size));
  }
  const auto code = Get<unsigned>(Argument::kComparison);
  const std::string_view signs = !Has(Argument::kComparison)         ? "<>"
                                 : code < std::size(abi.comparisons) ? abi.comparisons[code]
                                                                     : "";
  for (const char sign : signs)
    condition.flags |= sign == '<' ? flag::kLess : sign == '>' ? flag::kGreater : flag::kEqual;
  return condition;
}

}  // namespace rmacheck::recorder
