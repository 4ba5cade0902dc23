// Checks docs/trace-format.md against the code.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "tests/traces/support.h"
#include "traces/schema.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using testing::HasSubstr;

constexpr char kManual[] = "docs/trace-format.md";

TEST(CompatibilityTest, TheManualsExamplesParse) {
  const std::string manual = ReadFile(kManual);
  int examples = 0;
  for (std::size_t at = 0; (at = manual.find("```\nrmacheck-trace", at)) != manual.npos;
       ++examples) {
    at += 4;
    const auto trace = ParseText(manual.substr(at, manual.find("```", at) - at), kManual);
    EXPECT_NE(ReadAll(*trace).back().op, Op::kCut);
  }
  EXPECT_GE(examples, 2);
}

TEST(CompatibilityTest, TheManualListsEveryKeyOfEveryOperation) {
  const std::string manual = ReadFile(kManual);
  for (int number = 0; number < kOpCount; ++number) {
    const auto op = static_cast<Op>(number);
    const Form form = IsOnlyInShmem(op) ? Form::kShmem : Form::kPlain;
    const std::string name = "`" + TextName(op, form) + "`";
    std::string rows;
    std::istringstream lines(manual);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("| `") && line.find(name) < line.find('|', 1)) rows += line;
    }
    ASSERT_NE(rows, "") << name;
    const Schema schema(op, form);
    for (const Key& key : schema.keys()) {
      // Any event may have an error.
      EXPECT_THAT(key.text == &Details::error ? manual : rows, HasSubstr(std::string(key.name)))
          << name;
    }
  }
}

}  // namespace
}  // namespace rmacheck
