// Runs the traces under rules/, which show each rule of docs/memory-model.md kept and broken.
//
// A line "## TITLE" starts a trace, and stands for its first line, "rmacheck-trace 1". Each call at
// fault has a comment such as "#> error rma-race" or "#> predicted warning epoch-misuse", with
// commas between several. "#> inconclusive" marks the call at which checking has to give up. There
// must be no other finding, so a trace without such comments is clean.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "checker/check.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using Marks = std::set<std::pair<int, std::string>>;  // by line

struct Example {
  std::string file;
  int line = 0;
  std::string title;
  std::string text;
  Marks marks;
};

std::vector<Example> ReadExamples(const std::filesystem::path& path) {
  std::vector<Example> examples;
  std::ifstream in(path);
  std::string line;
  for (int number = 1; std::getline(in, line); ++number) {
    if (line.starts_with("## ")) {
      // Blank lines keep each call at its line of the file.
      examples.push_back(
          {path, number, line.substr(3), "rmacheck-trace 1" + std::string(number, '\n'), {}});
    } else if (!examples.empty()) {
      examples.back().text += line + '\n';
      const std::size_t comment = line.find("#>");
      std::istringstream marks(comment == std::string::npos ? "" : line.substr(comment + 2));
      for (std::string mark; std::getline(marks >> std::ws, mark, ',');) {
        examples.back().marks.emplace(number, mark);
      }
    }
  }
  return examples;
}

int LineOf(const Trace& trace, const sim::CallInstance& place) {
  return UserFrame(trace.info().sites[place.site]).line;
}

Marks MarksOf(const Trace& trace, const sim::Finding& finding) {
  const std::string mark = (finding.certainty == sim::Certainty::kPredicted ? "predicted " : "") +
                           std::string(Name(finding.severity)) + " " +
                           std::string(Name(finding.kind));
  Marks marks;
  for (const sim::Location& side : finding.sides) marks.emplace(LineOf(trace, side.place), mark);
  return marks;
}

Marks MarksOf(const Trace& trace, const Result& result) {
  Marks marks;
  for (const ReportedFinding& each : result.findings) marks.merge(MarksOf(trace, each.finding));
  for (const Gap& gap : result.gaps) {
    if (gap.fatal) marks.emplace(gap.place ? LineOf(trace, *gap.place) : 0, "inconclusive");
  }
  return marks;
}

bool WitnessShowsIt(const Trace& trace, const ReportedFinding& reported) {
  sim::Finding wanted = reported.finding;
  wanted.certainty = sim::Certainty::kObserved;
  const std::unique_ptr<Trace> witness = ParseText(reported.witness, "witness");
  return std::ranges::any_of(Check(*witness, {.other_schedules = false}).findings,
                             [&](const ReportedFinding& again) {
                               return MarksOf(*witness, again.finding) == MarksOf(trace, wanted);
                             });
}

class ExampleTest : public testing::Test {
 public:
  explicit ExampleTest(Example example) : example_(std::move(example)) {}

  void TestBody() override {
    SCOPED_TRACE(example_.file + ":" + std::to_string(example_.line));
    const std::unique_ptr<Trace> trace = ParseText(example_.text, example_.file);
    const Result result = Check(*trace);
    EXPECT_EQ(MarksOf(*trace, result), example_.marks);
    for (const ReportedFinding& reported : result.findings) {
      EXPECT_TRUE(WitnessShowsIt(*trace, reported)) << reported.witness;
    }
    std::ostringstream text;
    WriteText(*trace, text);
    const std::unique_ptr<Trace> dump = ParseText(text.str(), "dump");
    EXPECT_EQ(MarksOf(*dump, Check(*dump)), example_.marks) << text.str();
  }

 private:
  Example example_;
};

// "Rule 1, A3: two puts race" gives "Rule_1_A3_two_puts_race".
std::string Identifier(const std::string& words) {
  std::string name;
  for (const unsigned char letter : words) {
    if (std::isalnum(letter) != 0) {
      name += static_cast<char>(letter);
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name;
}

std::vector<Example> RegisterExamples() {
  std::vector<Example> all;
  for (const std::filesystem::path& path : std::set<std::filesystem::path>(
           std::filesystem::directory_iterator("tests/sim/rules"), {})) {
    for (const Example& example : ReadExamples(path)) {
      testing::RegisterTest(Identifier(path.stem()).c_str(), Identifier(example.title).c_str(),
                            nullptr, nullptr, example.file.c_str(), example.line,
                            [example]() -> testing::Test* { return new ExampleTest(example); });
      all.push_back(example);
    }
  }
  return all;
}

const std::vector<Example> kExamples = RegisterExamples();

// A title starts with the rules that it is about: "6, A3: ...".
bool IsAbout(const Example& example, const std::string& rule) {
  const std::string rules = ", " + example.title.substr(0, example.title.find(':')) + ",";
  return rules.find(", " + rule + ",") != std::string::npos;
}

TEST(Rules, EachIsKeptByOneTraceAndBrokenByAnother) {
  std::vector<std::string> rules;
  for (int number = 1; number <= 36; ++number) rules.push_back(std::to_string(number));
  for (int number = 1; number <= 11; ++number) rules.push_back("A" + std::to_string(number));
  // These are about loads and stores alone.
  for (const char* rule : {"21", "A6", "A7"}) std::erase(rules, rule);
  for (const std::string& rule : rules) {
    std::set<bool> outcomes;
    for (const Example& example : kExamples) {
      if (IsAbout(example, rule)) outcomes.insert(example.marks.empty());
    }
    EXPECT_EQ(outcomes.size(), 2) << "rule " << rule;
  }
}

}  // namespace
}  // namespace rmacheck
