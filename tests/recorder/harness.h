// Builds the programs of programs/ with a real MPI library, and runs them under the recorder.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "launch/job.h"
#include "traces/trace.h"

namespace rmacheck::recorder {

struct Mpi {
  std::string name;
  int version = 0;  // of the standard
  std::string cc;
  std::string cxx;
  std::string fortran;
  std::string exec;

  friend std::ostream& operator<<(std::ostream& out, const Mpi& mpi) { return out << mpi.name; }
};

std::vector<Mpi> InstalledMpis();

// Runs the tests of `suite` under each installed library for which `condition` holds of `mpi`.
#define RUN_UNDER_MPIS_WHERE(suite, condition)                                                 \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite);                                        \
  INSTANTIATE_TEST_SUITE_P(Installed, suite, testing::ValuesIn([] {                            \
                             std::vector<Mpi> mpis = InstalledMpis();                          \
                             std::erase_if(mpis, [](const Mpi& mpi) { return !(condition); }); \
                             return mpis;                                                      \
                           }()),                                                               \
                           testing::PrintToStringParamName())

std::string ReadFile(const std::filesystem::path& path);
std::filesystem::path ProgramSource(const std::string& name);
std::filesystem::path PreloadedLibrary();

struct Result {
  bool succeeded = false;
  bool timed_out = false;
  std::string output;  // stdout and stderr
};

struct RecordedTrace {
  TraceInfo info;
  std::vector<std::vector<Event>> ranks;

  [[nodiscard]] std::vector<Event> All(Rank rank, Op op) const;
};

// Each test has a folder of its own, in which its commands run.
class RecorderTest : public testing::TestWithParam<Mpi> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] const Mpi& mpi() const { return GetParam(); }
  [[nodiscard]] std::filesystem::path trace_folder() const { return folder_ / "trace"; }

  Result Shell(const std::string& command, const Environment& more = {}, double seconds = 30);
  // With the MPI library's compiler for the file's language, unless another is given.
  void Build(const std::string& source, const std::string& flags = "-o program",
             std::string compiler = "");
  Result Preloaded(const std::string& command, double seconds = 30);
  [[nodiscard]] std::string Launch(int ranks, const std::string& command = "./program") const;
  RecordedTrace ReadTrace();
  void EmptyTraceFolder() const;
  // The reasons that unrecorded processes left.
  [[nodiscard]] std::vector<std::string> Complaints() const;

  std::filesystem::path folder_;
  Environment extra_environment_;
};

}  // namespace rmacheck::recorder
