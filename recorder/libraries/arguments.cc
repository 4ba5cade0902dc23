#include "recorder/libraries/arguments.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string_view>

#include "recorder/preload/lookup.h"
#include "recorder/process/spin_lock.h"

namespace rmacheck::recorder {
namespace {

// From H5Tpublic.h and H5Spublic.h.
enum Hdf5Class { kInteger = 0, kFloat = 1, kString = 3 };
constexpr int kMostDimensions = 32;

// Calls another function of the library that `call` goes to. Gives -1 if it has none.
template <typename Result, typename... Arguments>
Result Ask(const Forwarded& call, const char* name, Arguments... arguments) {
  static constinit SpinLock lock;
  static auto& functions = *new std::map<std::pair<void*, const char*>, void*>;
  std::unique_lock guard(lock);
  void* function = functions[{call.function, name}];
  guard.unlock();
  if (function == nullptr) {
    function = Lookup(dlopen(FileOfModule(call.function), RTLD_LAZY | RTLD_NOLOAD), name);
    guard.lock();
    functions[{call.function, name}] = function;
    guard.unlock();
  }
  return function != nullptr ? reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...)
                             : static_cast<Result>(-1);
}

// HDF5 would print an error for any other.
bool IsValid(const Forwarded& call, Word id) { return Ask<int>(call, "H5Iis_valid", id) > 0; }

template <typename Number>
Number Read(std::string_view bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(sizeof number, bytes.size()));
  return number;
}

// The first element, if it is a number, and a hash of all.
std::string Summarise(std::string_view bytes, std::size_t element, bool is_floating) {
  char text[96];
  const std::string_view first = bytes.substr(0, element);
  const std::size_t hash = std::hash<std::string_view>()(bytes);
  if (is_floating) {
    std::snprintf(text, sizeof text, "%.17g",
                  element == sizeof(float) ? Read<float>(first) : Read<double>(first));
  } else if (element == sizeof(std::int32_t) || element == sizeof(std::int64_t)) {
    std::snprintf(
        text, sizeof text, "%lld",
        element == sizeof(std::int32_t) ? Read<std::int32_t>(first) : Read<long long>(first));
  } else {
    std::snprintf(text, sizeof text, "bytes with the hash %zx", hash);
    return text;
  }
  if (bytes.size() > element)
    std::snprintf(text + std::strlen(text), 48, " and more, with the hash %zx", hash);
  return text;
}

std::string Join(std::span<const std::uint64_t> dimensions) {
  std::string text;
  for (const std::uint64_t length : dimensions)
    text += (text.empty() ? "" : " x ") + std::to_string(length);
  return text.empty() ? "a scalar" : text;
}

std::string DescribeSpace(const Forwarded& call, Word space) {
  std::array<std::uint64_t, kMostDimensions> dimensions{};
  const int rank = Ask<int>(call, "H5Sget_simple_extent_dims", space, dimensions.data(), nullptr);
  return rank < 0 ? "" : Join(std::span(dimensions).first(rank));
}

// Asks about the dataspace of an attribute or a dataset.
std::int64_t AskAboutSpace(const Forwarded& call, const char* get_space, bool for_rank) {
  const auto space = Ask<std::int64_t>(call, get_space, call.arguments[0]);
  if (space < 0) return -1;
  const std::int64_t answer = for_rank
                                  ? Ask<int>(call, "H5Sget_simple_extent_ndims", space)
                                  : Ask<std::int64_t>(call, "H5Sget_simple_extent_npoints", space);
  Ask<int>(call, "H5Sclose", space);
  return answer;
}

// Other classes have padding or pointers.
std::string DescribeValue(const Forwarded& call, Word type, const char* value) {
  const std::int64_t count = AskAboutSpace(call, "H5Aget_space", false);
  const int type_class = Ask<int>(call, "H5Tget_class", type);
  const auto size = Ask<std::size_t>(call, "H5Tget_size", type);
  if (count <= 0) return {};
  if (type_class != kString) {
    const bool is_number =
        (type_class == kInteger || type_class == kFloat) && size <= sizeof(double);
    return is_number ? Summarise({value, count * size}, size,
                                 type_class == kFloat && size >= sizeof(float))
                     : "";
  }
  const bool is_pointer = Ask<int>(call, "H5Tis_variable_str", type) > 0;
  std::string all;
  for (std::int64_t i = 0; i < count; ++i) {
    const char* const text =
        is_pointer ? reinterpret_cast<const char* const*>(value)[i] : value + i * size;
    if (text != nullptr) all.append(text, is_pointer ? std::strlen(text) : strnlen(text, size));
  }
  constexpr std::size_t kLongestShown = 80;
  return all.size() <= kLongestShown ? '"' + all + '"' : Summarise(all, 1, false);
}

}  // namespace

std::string DescribeArgument(char code, const Forwarded& call, int position) {
  const Word word = call.arguments[position];
  const Word before = position > 0 ? call.arguments[position - 1] : 0;
  const auto* const bytes = reinterpret_cast<const char*>(word);
  if (code == 'i') return std::to_string(static_cast<int>(word));
  if (code == 'l') return std::to_string(static_cast<std::int64_t>(word));
  if (word == 0) return {};
  switch (code) {
    case 's':
      return '"' + std::string(bytes) + '"';
    case 'S':
      return IsValid(call, word) ? DescribeSpace(call, word) : "";
    case 'T':
      return "one of class " + std::to_string(Ask<int>(call, "H5Tget_class", word)) + " and size " +
             std::to_string(Ask<std::size_t>(call, "H5Tget_size", word));
    case 'V':
      return IsValid(call, call.arguments[0]) ? DescribeValue(call, before, bytes) : "";
    case 'E': {
      const std::int64_t rank =
          IsValid(call, call.arguments[0]) ? AskAboutSpace(call, "H5Dget_space", true) : -1;
      return rank < 0 ? ""
                      : Join({reinterpret_cast<const std::uint64_t*>(word),
                              static_cast<std::size_t>(rank)});
    }
    default:
      return static_cast<int>(before) > 0
                 ? Summarise(
                       {bytes, static_cast<std::size_t>(static_cast<int>(before)) * (code - '0')},
                       1, false)
                 : "";
  }
}

std::int64_t CountElements(const Forwarded& call, int position) {
  int rank = 0;
  Ask<int>(call, "ncmpi_inq_varndims", static_cast<int>(call.arguments[0]),
           static_cast<int>(call.arguments[1]), &rank);
  const auto* const counts = reinterpret_cast<const std::int64_t*>(call.arguments[position]);
  std::int64_t elements = 1;
  for (int dimension = 0; dimension < rank && counts != nullptr; ++dimension)
    elements *= counts[dimension];
  return elements;
}

}  // namespace rmacheck::recorder
