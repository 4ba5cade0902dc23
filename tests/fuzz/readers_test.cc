#include "tests/fuzz/readers.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace rmacheck::fuzz {
namespace {

class Readers : public testing::TestWithParam<const Reader*> {};

// Otherwise a fuzzer would test nothing but a refusal.
TEST_P(Readers, AcceptTheirSeeds) {
  const Inputs seeds = GetParam()->seeds();
  ASSERT_FALSE(seeds.empty());
  EXPECT_GE(std::ranges::count_if(seeds, GetParam()->read), 0.9 * std::ssize(seeds));
}

INSTANTIATE_TEST_SUITE_P(All, Readers, testing::ValuesIn(kReaders), [](const auto& reader) {
  std::string name = reader.param->name;
  std::erase(name, '-');
  return name;
});

}  // namespace
}  // namespace rmacheck::fuzz
