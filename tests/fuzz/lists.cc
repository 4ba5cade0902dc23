// Suppressions and baselines. Each input goes to both readers.
#include <stdexcept>

#include "report/triage.h"
#include "tests/fuzz/readers.h"

namespace rmacheck::fuzz {
namespace {

bool ReadSuppressions(const std::string& text) {
  const TraceInfo info{.sites = {{{{.function = "halo::Swap(int)",
                                    .file = "/src/app/halo.cc",
                                    .line = 7,
                                    .module = "/lib/libhalo.so.2"}}}}};
  Result result{.findings = {{.finding = {.sides = {{}}}}}};
  try {
    Triage().Suppress(ParseSuppressions(text, "input"), info, result);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

bool ReadBaseline(const std::string& text) {
  Baseline baseline;
  try {
    baseline = ParseBaseline(text, "input");
  } catch (const InputError&) {
    return false;
  }
  if (ParseBaseline(FormatBaseline(baseline), "written") != baseline)
    throw std::logic_error("a baseline has changed on being written and read");
  return true;
}

bool ReadList(const std::string& text) {
  const bool suppresses = ReadSuppressions(text);
  return ReadBaseline(text) || suppresses;
}

}  // namespace

const Reader kLists = {"lists", ReadList, [] { return ReadFiles("tests/cli/fixtures"); }};

}  // namespace rmacheck::fuzz
