#include "models/input.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "traces/schema.h"

namespace rmacheck::model {
namespace {

constexpr std::int64_t kFarthestPosition = std::int64_t{1} << 40;

constexpr QueryForm kForms[] = {
    {"input.given", Query::kGiven, "", ""},
    {"input.ranks", Query::kRanks, "", ""},
    {"input.calls", Query::kCalls, "n", "(RANK)"},
    {"input.is", Query::kIs, "nns", "(RANK, CALL, \"OPERATION\")"},
    {"input.argument", Query::kArgument, "nns", "(RANK, CALL, \"KEY\")"},
    {"input.writes", Query::kWrites, "", ""},
    {"input.files", Query::kFiles, "", ""},
    {"input.file_end", Query::kFileEnd, "", ""},
    {"input.most_bytes", Query::kMostBytes, "", ""},
    {"input.file", Query::kFile, "n", "(WRITE)"},
    {"input.hint", Query::kHint, "nsn", "(WRITE, \"NAME\", DEFAULT)"},
    {"input.writers", Query::kWriters, "n", "(WRITE)"},
    {"input.bytes", Query::kBytes, "nn", "(WRITE, RANK)"},
    {"input.offset", Query::kOffset, "nnn", "(WRITE, RANK, POSITION)"},
    {"input.run", Query::kRun, "nnn", "(WRITE, RANK, POSITION)"},
    {"input.uses_pointer", Query::kUsesPointer, "nn", "(WRITE, RANK)"},
    {"input.contiguous", Query::kContiguous, "nn", "(WRITE, RANK)"},
};

template <typename Item>
const Item& At(const std::vector<Item>& items, std::int64_t index, std::string_view noun) {
  if (index >= 0 && index < std::ssize(items)) return items[index];
  throw std::out_of_range(
      fmt::format("the input has no {} {}; it has {}", noun, index, items.size()));
}

// The greatest of 1 to `most` that fits. It tries short ones first, which cost the least.
template <typename Predicate>
std::int64_t LongestLength(std::int64_t most, const Predicate& fits) {
  std::int64_t low = 1;
  for (std::int64_t high = most; low < high;) {
    const std::int64_t length = std::min(2 * low, (low + high + 1) / 2);
    if (fits(length)) {
      low = length;
    } else {
      high = length - 1;
    }
  }
  return low;
}

}  // namespace

std::span<const QueryForm> QueryForms() { return kForms; }

std::int64_t Input::AnswerOfCall(Query query, const Event& call, std::string_view text) const {
  const std::string name = TextName(call.op, call.form);
  if (query == Query::kIs) return name == text ? 1 : 0;
  const Schema schema(call.op, call.form);
  for (const Key& key : schema.keys()) {
    if (key.name == text && key.field != nullptr) return call.*key.field;
  }
  throw std::out_of_range(fmt::format("{} has no number named '{}'", name, text));
}

std::int64_t Input::AnswerOfWrite(Query query, std::span<const std::int64_t> numbers,
                                  std::string_view text) const {
  const Write& write = At(writes_, numbers[0], "collective write");
  if (query == Query::kFile) return write.file;
  if (query == Query::kWriters) return std::ssize(write.shares);
  if (query == Query::kHint) {
    std::int64_t number = numbers[1];
    for (const auto& [key, value] : write.hints) {
      if (key != text) continue;
      if (value == "true" || value == "enable") return 1;
      if (value == "false" || value == "disable") return 0;
      std::from_chars(value.data(), value.data() + value.size(), number);
    }
    return number;
  }
  const Share share = numbers[1] >= std::ssize(write.shares) && numbers[1] < std::ssize(calls_)
                          ? Share{}
                          : At(write.shares, numbers[1], "rank");
  if (query == Query::kBytes) return share.bytes;
  if (query == Query::kUsesPointer) return share.uses_pointer ? 1 : 0;
  if (query == Query::kContiguous) return share.contiguous ? 1 : 0;
  const std::int64_t position = numbers[2];
  if (position < 0 || position > kFarthestPosition) {
    throw std::out_of_range(fmt::format("{} is not a position in a write's data", position));
  }
  const std::int64_t within = position % share.view.etype_size;
  const auto select = [&](std::int64_t length) {
    return share.view.Select(share.offset + position / share.view.etype_size, within + length)
        .Slice(within, length);
  };
  if (query == Query::kOffset) return select(1).begin();
  return LongestLength(std::max<std::int64_t>(share.bytes, 1), [&](std::int64_t length) {
    const ByteSet bytes = select(length);
    return bytes.end() - bytes.begin() == length;
  });
}

std::int64_t Input::Answer(Query query, std::span<const std::int64_t> numbers,
                           std::string_view text) const {
  switch (query) {
    case Query::kGiven:
      return given_ ? 1 : 0;
    case Query::kRanks:
      return std::ssize(calls_);
    case Query::kCalls:
      return std::ssize(At(calls_, numbers[0], "rank"));
    case Query::kIs:
    case Query::kArgument:
      return AnswerOfCall(query, At(At(calls_, numbers[0], "rank"), numbers[1], "call"), text);
    case Query::kWrites:
      return std::ssize(writes_);
    case Query::kFiles:
      return writes_.empty() ? 0 : std::ranges::max_element(writes_, {}, &Write::file)->file + 1;
    case Query::kFileEnd:
    case Query::kMostBytes: {
      std::int64_t most = 0;
      for (const Write& write : writes_) {
        for (const Share& share : write.shares) {
          if (share.bytes == 0) continue;
          most = std::max(most, query == Query::kMostBytes
                                    ? share.bytes
                                    : share.view.Select(share.offset, share.bytes).end());
        }
      }
      return most;
    }
    default:
      return AnswerOfWrite(query, numbers, text);
  }
}

}  // namespace rmacheck::model
