// Everything that reads bytes which it has not just written, as targets for a fuzzer.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "checker/result.h"

namespace rmacheck::fuzz {

using Inputs = std::vector<std::string>;

struct Reader {
  const char* name;
  // False if it refuses the bytes as it should. Any other exception is a fault.
  bool (*read)(const std::string& bytes);
  // Sound inputs, some of them read from the checkout, which must be the current folder.
  Inputs (*seeds)();
  bool is_text = false;
};

extern const Reader kTextTraces, kRecordings, kModels, kLists, kExchanges, kPrograms;
// These go on to check what they have read, and so try far fewer inputs.
extern const Reader kCheckedTextTraces, kCheckedRecordings, kCheckedModels;
inline constexpr const Reader* kReaders[] = {
    &kTextTraces,        &kRecordings,        &kModels,       &kLists, &kExchanges, &kPrograms,
    &kCheckedTextTraces, &kCheckedRecordings, &kCheckedModels};

// An input is about this small, so a check that needs longer has nothing new to show.
inline constexpr double kCheckSeconds = 0.05;

// In the order of their names.
Inputs ReadFiles(const std::filesystem::path& folder, std::string_view extension = "");
// The parts of `text` that begin with `mark`.
Inputs SplitBefore(std::string_view mark, std::string_view text);

// In every format.
void WriteReports(const TraceInfo& info, const Result& result);

}  // namespace rmacheck::fuzz
