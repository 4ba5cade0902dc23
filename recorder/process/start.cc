#include "recorder/process/start.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <memory>
#include <mutex>

#include "recorder/heap/heap_hooks.h"
#include "recorder/heap/library_heap.h"
#include "recorder/process/declarations.h"
#include "recorder/process/ending.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/tuning_variables.h"
#include "recorder/process/unobserved.h"
#include "recorder/protocol/host.h"
#include "recorder/steering/asking.h"
#include "recorder/threads/synchronisation.h"
#include "traces/launchers.h"

namespace rmacheck::recorder {
namespace {

std::string OwnWords() {
  constexpr std::size_t kLongest = 400;
  std::string words(kLongest, '\0');
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  words.resize(std::max<ssize_t>(read(file, words.data(), kLongest), 0));
  if (file >= 0) close(file);
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

RankHeader MakeHeader(int rank, int ranks, const std::string& library) {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  return {.rank = rank,
          .ranks = ranks,
          .host = host,
          .library = library,
          .environment = TuningVariables(environ),
          .has_data = settings.data_megabytes > 0,
          .deep = settings.deep,
          .instrumented = settings.instrumented,
          .program = rank == 0 ? OwnWords() : ""};
}

struct RankFile {
  const char* folder = nullptr;
  std::unique_ptr<RankWriter> writer;
};

// Never destroyed, as other libraries' destructors may still call MPI.
RankFile& rank_file = *new RankFile;

// If it cannot, the process runs unrecorded.
bool OpenRankFile(int rank, int ranks, const std::string& library) {
  if (rank_file.writer != nullptr) return true;
  if (Host* const host = CurrentHost()) {
    host->Start({.library = kOwnLibrary, .instrumented = settings.instrumented});
    rank_file.writer = std::make_unique<RankWriter>(*host);
    return true;
  }
  std::string error;
  rank_file.folder = PrepareJobFolder(ranks);
  rank_file.writer = RankWriter::Create(rank_file.folder, MakeHeader(rank, ranks, library), error);
  if (rank_file.writer == nullptr) RunUnrecorded(error.c_str());
  return rank_file.writer != nullptr;
}

bool StartSecond(const World& world, Event& init, Origin origin) {
  Recording& recording = *Recording::Current();
  if (world.rank != settings.rank) {
    RunUnrecorded("its MPI rank is not its OpenSHMEM PE number");
    return false;
  }
  if (!recording.EnterCall()) return false;
  init.site = recording.log.SiteOf(origin);
  recording.log.Write(init);
  recording.LeaveCall();
  return true;
}

}  // namespace

bool StartRecording(const World& world, Event& init, Origin origin) {
  if (Recording::Current() != nullptr) return StartSecond(world, init, origin);
  settings.concurrent_calls = world.concurrent_calls;
  settings.thorough |= settings.concurrent_calls || settings.instrumented;
  if (settings.concurrent_calls && !settings.instrumented) ObserveThreads(nullptr);
  if (settings.concurrent_calls || settings.instrumented) IgnoreMemoryHooks();
  settings.rank = world.rank;
  settings.process = getpid();
  if (const auto launched = FindLaunchedRank(environ);
      world.ranks == 1 && launched && launched->ranks > 1) {
    RunUnrecorded(
        "it was launched as one of several ranks, but its MPI library sees only one; use the "
        "launcher of the library that the program is linked to");
    return false;
  }
  if (!OpenRankFile(world.rank, world.ranks, world.library)) return false;
  settings.thorough |= rank_file.writer->needs_saving();

  Recording::Start(std::move(rank_file.writer), ProgramHeap());
  if (settings.deep) LibraryHeap::Start();
  if (CurrentHost() == nullptr) WatchForEndings(rank_file.folder, world.rank);
  EventLog& log = Recording::Current()->log;
  init.site = log.SiteOf(origin);
  log.Write(init);
  WriteEarlyDeclarations();
  if (settings.steering_channel != nullptr) StartSteering(world.rank, world.ranks);
  return true;
}

void WriteBeforeInit(Event event, Origin origin, const std::string& library) {
  static constinit SpinLock lock;
  const std::lock_guard guard(lock);
  // The run is then made again outside the worker.
  if (CurrentHost() != nullptr) _exit(1);
  const LaunchedRank launched = FindLaunchedRank(environ).value_or(LaunchedRank{0, 1});
  if (!OpenRankFile(launched.rank, launched.ranks, library)) return;
  RankWriter& writer = *rank_file.writer;
  event.site = writer.DefineSite(RawFramesOf(*StackCache::OfThisThread().Capture(origin)));
  writer.Call(event);
  writer.Returned();
  writer.Save(/*complete=*/true);
}

void RunUnrecorded(const char* reason) {
  const Unobserved unobserved;
  ReportUnrecorded(reason);
  Recording::Stop();
}

Event ViolationEvent(Violation rule, std::string_view call, std::string_view argument,
                     std::int64_t value) {
  auto details = DetailsWithText(call);
  details->argument = argument;
  return {.op = Op::kViolation,
          .flags = ExpectedErrorFlag(),
          .violation = static_cast<std::int64_t>(rule),
          .value = value,
          .details = std::move(details)};
}

}  // namespace rmacheck::recorder
