// Compares calls.def with the mpi.h of each installed library.
#include <gmock/gmock.h>

#include <cctype>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "tests/recorder/harness.h"

namespace rmacheck::recorder {
namespace {

enum class Listed { kModelled, kHarmless, kUnmodelled, kUntouched };

struct Listing {
  const char* name;
  Listed as;
  std::string_view arguments;
};

constexpr Listing kListings[] = {
#define MODELLED(name, handler, op, form, arguments) {#name, Listed::kModelled, arguments},
#define HARMLESS(name, arguments) {#name, Listed::kHarmless, arguments},
#define UNMODELLED(name) {#name, Listed::kUnmodelled},
#define UNTOUCHED(name) {#name, Listed::kUntouched},
#include "recorder/calls.def"
};

class TableTest : public RecorderTest {
 protected:
  // The parameters of each function.
  std::map<std::string, std::vector<std::string>> Declarations() {
    std::ofstream(folder_ / "header.c")
        << "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n";
    const Result header = Shell(mpi().cc + " -E -P -DOMPI_OMIT_MPI1_COMPAT_DECLS=0 header.c");
    EXPECT_TRUE(header.succeeded) << header.output;
    std::map<std::string, std::vector<std::string>> functions;
    const std::regex function(R"(\b(MPIX?_\w+)\s*\(([^()]*)\))");
    std::istringstream statements(header.output);
    for (std::string statement; std::getline(statements, statement, ';');) {
      std::smatch match;
      if (statement.find("typedef") != std::string::npos ||
          !std::regex_search(statement, match, function))
        continue;
      std::istringstream parameters(match[2]);
      std::vector<std::string>& list = functions[match[1]];
      list.clear();
      for (std::string parameter; std::getline(parameters, parameter, ',');)
        list.push_back(parameter);
    }
    EXPECT_GT(functions.size(), 400);
    // Each profiling name has a twin, which shows up a declaration that the pattern above missed.
    const std::regex twin(R"(\bP(MPIX?_\w+))");
    for (std::sregex_iterator name(header.output.begin(), header.output.end(), twin), end;
         name != end; ++name) {
      EXPECT_TRUE(functions.contains((*name)[1])) << (*name)[1];
    }
    return functions;
  }
};

TEST_P(TableTest, ListsEveryFunctionOnce) {
  std::map<std::string, int> times_listed;
  for (const Listing& listing : kListings) ++times_listed[listing.name];
  for (const auto& [name, parameters] : Declarations()) EXPECT_EQ(times_listed[name], 1) << name;
}

TEST_P(TableTest, InterposesBothNamesOfAllButTheUntouched) {
  const Result symbols = Shell("nm -D --defined-only '" + PreloadedLibrary().string() + "'");
  ASSERT_TRUE(symbols.succeeded) << symbols.output;
  for (const Listing& listing : kListings) {
    for (const std::string prefix : {" T ", " T P"}) {
      const bool defined = symbols.output.find(prefix + listing.name + "\n") != std::string::npos;
      EXPECT_EQ(defined, listing.as != Listed::kUntouched) << prefix << listing.name;
    }
  }
}

TEST_P(TableTest, LeavesNoOneSidedOrFileCallUnmodelled) {
  const auto declarations = Declarations();
  const std::regex window_or_file(R"(MPI_(Win|File)(\b|_))");
  const std::regex accesses_or_orders(
      "put|get(_c)?$|accumulate|fetch|swap|read|write|lock|flush|sync|fence", std::regex::icase);
  int seen = 0;
  for (const Listing& listing : kListings) {
    const auto declaration = declarations.find(listing.name);
    if (declaration == declarations.end()) continue;
    std::string signature = listing.name;
    for (const std::string& parameter : declaration->second) signature += " " + parameter;
    if (!std::regex_search(signature, window_or_file)) continue;
    ++seen;
    EXPECT_NE(listing.as, Listed::kUnmodelled) << listing.name;
    if (std::regex_search(listing.name, accesses_or_orders)) {
      EXPECT_EQ(listing.as, Listed::kModelled) << listing.name;
    }
  }
  EXPECT_GT(seen, 100);
}

// Empty functions stand behind the recorder, as the real ones need ports and other jobs.
TEST_P(TableTest, ReportsEachUnmodelledFunctionWhenCalled) {
  std::vector<std::string> expected;
  std::string definitions;
  std::string calls;
  for (const Listing& listing : kListings) {
    if (listing.as != Listed::kUnmodelled) continue;
    for (const std::string& name : {std::string(listing.name), "P" + std::string(listing.name)}) {
      definitions += "int " + name + "(void) { return 0; }\n";
      calls += "extern int " + name + "(void); " + name + "();\n";
      expected.emplace_back(listing.name);
    }
  }
  std::ofstream(folder_ / "empty.c") << definitions;
  std::ofstream(folder_ / "calls.c") << "void call_all(void) {\n" << calls << "}\n";
  ASSERT_TRUE(Shell("cc -shared -fPIC -o empty.so empty.c").succeeded);
  Build("calls_all.c", "-o program calls.c ./empty.so");
  const Result result = Preloaded(Launch(1));
  EXPECT_TRUE(result.succeeded) << result.output;
  std::vector<std::string> reported;
  for (const Event& event : ReadTrace().All(0, Op::kUnmodelled))
    reported.push_back(event.more().text);
  EXPECT_EQ(reported, expected);
}

TEST_P(TableTest, ArgumentLettersMatchTheDeclarations) {
  const std::map<char, std::string> types = {
      {'c', "MPI_Comm "}, {'t', "MPI_Datatype "}, {'g', "MPI_Group "},
      {'i', "MPI_Info "}, {'o', "MPI_Op "},       {'w', "MPI_Win "},
      {'f', "MPI_File "}, {'k', "_function"},     {'e', "andler_function"},
      {'.', ""},          {'n', "int "}};
  const auto declarations = Declarations();
  for (const Listing& listing : kListings) {
    const auto declaration = declarations.find(listing.name);
    if (declaration == declarations.end()) continue;
    ASSERT_LE(listing.arguments.size(), declaration->second.size()) << listing.name;
    for (std::size_t i = 0; i < listing.arguments.size(); ++i) {
      const auto letter = static_cast<char>(std::tolower(listing.arguments[i]));
      const std::string parameter = declaration->second[i] + " ";
      if (letter == 'p') {
        EXPECT_NE(parameter.find_first_of("*["), std::string::npos) << listing.name;
        continue;
      }
      EXPECT_THAT(parameter, testing::HasSubstr(types.at(letter))) << listing.name;
      if (letter != '.' && letter != 'k' && letter != 'e') {
        EXPECT_EQ(parameter.find_first_of("*["), std::string::npos) << listing.name;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Installed, TableTest, testing::ValuesIn(InstalledMpis()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace rmacheck::recorder
