#include "tests/recorder/harness.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "traces/binary/folder.h"
#include "traces/open_trace.h"
#include "traces/symbols/symbolizer.h"

namespace rmacheck::recorder {
namespace {

namespace fs = std::filesystem;

Environment MpiEnvironment() {
  Environment environment = CurrentEnvironment();
  std::istringstream settings(ReadFile("tools/mpi.env"));
  for (std::string line; std::getline(settings, line);) {
    const std::size_t equals = line.find('=');
    if (!line.starts_with('#') && equals != std::string::npos) {
      environment.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
  }
  return environment;
}

}  // namespace

std::vector<Mpi> InstalledMpis() {
  return {
#include "tests/recorder/installed_mpis.inc"
  };
}

std::string ReadFile(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

fs::path ProgramSource(const std::string& name) {
  return fs::absolute("tests/recorder/programs") / name;
}

fs::path PreloadedLibrary() { return fs::absolute("recorder/librmacheck.so"); }

std::vector<Event> RecordedTrace::All(Rank rank, Op op) const {
  std::vector<Event> events;
  std::ranges::copy_if(ranks.at(rank), std::back_inserter(events),
                       [&](const Event& event) { return event.op == op; });
  return events;
}

void RecorderTest::SetUp() {
  std::string pattern = testing::TempDir() + "recorder-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = fs::canonical(pattern);
  EmptyTraceFolder();
}

void RecorderTest::TearDown() { fs::remove_all(folder_); }

Result RecorderTest::Shell(const std::string& command, const Environment& more, double seconds) {
  Job job{
      .command = {"sh", "-c", "cd \"$0\" && exec >output 2>&1 </dev/null && " + command, folder_},
      .environment = MpiEnvironment(),
      .timeout_seconds = seconds};
  for (const auto& [name, value] : more) job.environment[name] = value;
  const Outcome outcome = RunJob(job);
  return {.succeeded = outcome.wait_status == 0 && !outcome.timed_out,
          .timed_out = outcome.timed_out,
          .output = ReadFile(folder_ / "output")};
}

void RecorderTest::Build(const std::string& source, const std::string& flags,
                         std::string compiler) {
  if (compiler.empty())
    compiler = source.ends_with(".c")    ? mpi().cc
               : source.ends_with(".cc") ? mpi().cxx
                                         : mpi().fortran;
  const Result result =
      Shell(compiler + " -g -O0 -pthread '" + ProgramSource(source).string() + "' " + flags);
  EXPECT_TRUE(result.succeeded) << result.output;
}

Result RecorderTest::Preloaded(const std::string& command, double seconds) {
  Environment environment = extra_environment_;
  environment.emplace("LD_PRELOAD", PreloadedLibrary());
  environment.emplace("RMACHECK_TRACE_DIR", trace_folder());
  return Shell(command, environment, seconds);
}

std::string RecorderTest::Launch(int ranks, const std::string& command) const {
  return mpi().exec + " -n " + std::to_string(ranks) + " " + command;
}

RecordedTrace RecorderTest::ReadTrace() {
  RunSummary summary;
  Symbolizer symbolizer;
  for (const RawFrame& frame : ListRawFrames(trace_folder())) {
    EXPECT_EQ(frame.module.find("librmacheck"), std::string::npos);
    // The debug information of the C library takes long to read.
    if (frame.module.starts_with(folder_.string()))
      summary.frames[frame] = symbolizer.Resolve(frame.module, frame.offset);
  }
  WriteManifest(trace_folder(), summary);
  const std::unique_ptr<Trace> trace = OpenTrace(trace_folder());
  RecordedTrace recorded{.info = trace->info()};
  for (Rank rank = 0; rank < trace->info().ranks; ++rank) {
    std::vector<Event>& events = recorded.ranks.emplace_back();
    const std::unique_ptr<EventReader> reader = trace->Open(rank);
    for (auto batch = reader->Read(); !batch.empty(); batch = reader->Read()) {
      events.insert(events.end(), batch.begin(), batch.end());
    }
  }
  return recorded;
}

void RecorderTest::EmptyTraceFolder() const {
  fs::remove_all(trace_folder());
  fs::create_directory(trace_folder());
}

std::vector<std::string> RecorderTest::Complaints() const {
  std::vector<std::string> complaints;
  for (const fs::directory_entry& entry : fs::directory_iterator(trace_folder())) {
    if (entry.path().filename().string().starts_with("unrecorded-"))
      complaints.push_back(ReadFile(entry.path()));
  }
  return complaints;
}

INSTANTIATE_TEST_SUITE_P(Installed, RecorderTest, testing::ValuesIn(InstalledMpis()),
                         testing::PrintToStringParamName());

}  // namespace rmacheck::recorder
