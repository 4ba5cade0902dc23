// A recorded run as a model's input: its calls, and where its collective writes go.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/layout/file_view.h"
#include "traces/trace.h"

namespace rmacheck::model {

// clang-format off
enum class Query : std::uint8_t {
  kGiven, kRanks, kCalls, kIs, kArgument,
  kWrites, kFiles, kFileEnd, kMostBytes,
  kFile, kHint, kWriters, kBytes, kOffset, kRun, kUsesPointer, kContiguous,
};
// clang-format on

struct QueryForm {
  std::string_view name;
  Query query;
  std::string_view arguments;  // n for a number and s for a string
  std::string_view usage;
};

std::span<const QueryForm> QueryForms();

// By default there is no trace, and so there are no ranks and no calls.
class Input {
 public:
  // Throws std::out_of_range, with the cause.
  [[nodiscard]] std::int64_t Answer(Query query, std::span<const std::int64_t> numbers,
                                    std::string_view text) const;

 private:
  friend class InputReader;

  struct Share {
    FileView view;
    std::int64_t offset = 0;  // in the view's etypes
    std::int64_t bytes = 0;
    bool uses_pointer = false;
    bool contiguous = true;
  };

  struct Write {
    std::vector<Share> shares;  // by rank of the file's group
    std::vector<std::pair<std::string, std::string>> hints;
    std::int64_t file = 0;  // each opening counts, from its first collective write
  };

  [[nodiscard]] std::int64_t AnswerOfCall(Query query, const Event& call,
                                          std::string_view text) const;
  [[nodiscard]] std::int64_t AnswerOfWrite(Query query, std::span<const std::int64_t> numbers,
                                           std::string_view text) const;

  bool given_ = false;
  std::vector<std::vector<Event>> calls_;  // by rank
  std::vector<Write> writes_;
};

}  // namespace rmacheck::model
