#include "recorder/mpi/start.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <memory>
#include <mutex>
#include <string>

#include "recorder/heap/heap_hooks.h"
#include "recorder/heap/library_heap.h"
#include "recorder/mpi/handles/lifetime.h"
#include "recorder/mpi/steering/steer.h"
#include "recorder/process/declarations.h"
#include "recorder/process/ending.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/tuning_variables.h"
#include "recorder/process/unobserved.h"
#include "recorder/protocol/host.h"
#include "recorder/threads/synchronisation.h"
#include "traces/launchers.h"
#include "traces/library_version.h"

namespace rmacheck::recorder {
namespace {

std::string LibraryVersion() {
  // MPICH's limit, in case the library's own differs from its header's.
  std::string text(std::max(MPI_MAX_LIBRARY_VERSION_STRING, 8192), '\0');
  int length = 0;
  PMPI(Get_library_version)(text.data(), &length);
  return FirstLineOfVersion(text.c_str());
}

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

RankHeader MakeHeader(int rank, int ranks) {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  return {.rank = rank,
          .ranks = ranks,
          .host = host,
          .library = LibraryVersion(),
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
bool OpenRankFile(int rank, int ranks) {
  if (rank_file.writer != nullptr) return true;
  if (Host* const host = CurrentHost()) {
    host->Start({.library = kOwnLibrary, .instrumented = settings.instrumented});
    rank_file.writer = std::make_unique<RankWriter>(*host);
    return true;
  }
  std::string error;
  rank_file.folder = PrepareJobFolder(ranks);
  rank_file.writer = RankWriter::Create(rank_file.folder, MakeHeader(rank, ranks), error);
  if (rank_file.writer == nullptr) RunUnrecorded(error.c_str());
  return rank_file.writer != nullptr;
}

}  // namespace

Objects* recorded_objects = nullptr;

void StartRecording(Origin origin) {
  const Unobserved unobserved;
  MPI_Comm parent;
  PMPI(Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL) return RunUnrecorded("it was started by MPI_Comm_spawn");
  int level = MPI_THREAD_SINGLE;
  PMPI(Query_thread)(&level);
  settings.concurrent_calls = level == MPI_THREAD_MULTIPLE;
  settings.thorough |= settings.concurrent_calls || settings.instrumented;
  if (settings.concurrent_calls && !settings.instrumented) ObserveThreads(nullptr);
  if (settings.concurrent_calls || settings.instrumented) IgnoreMemoryHooks();
  const Communicator world = DescribeCommunicator(MPI_COMM_WORLD);
  settings.rank = world.rank;
  settings.process = getpid();
  if (const auto launched = FindLaunchedRank(environ);
      world.size == 1 && launched && launched->ranks > 1) {
    return RunUnrecorded(
        "it was launched as one of several ranks, but its MPI library sees only one; use the "
        "launcher of the library that the program is linked to");
  }
  if (!OpenRankFile(world.rank, world.size)) return;
  settings.thorough |= rank_file.writer->needs_saving();
  recorded_objects = new Objects;
  Recording::Start(std::move(rank_file.writer), ProgramHeap());
  if (settings.deep) LibraryHeap::Start();
  if (CurrentHost() == nullptr) WatchForEndings(rank_file.folder, world.rank);
  EventLog& log = Recording::Current()->log;
  const SiteId site = log.SiteOf(origin);
  log.Write({.op = Op::kInit, .site = site});
  // The steering reports that itself, with the schedule that leads there.
  if (settings.steering_channel == nullptr) WatchForMissingFinalize(site);
  WriteEarlyDeclarations();
  if (settings.steering_channel != nullptr) StartSteering(world.rank, world.size);
}

void WriteBeforeInit(Event event, Origin origin) {
  static constinit SpinLock lock;
  const std::lock_guard guard(lock);
  // The run is then made again outside the worker.
  if (CurrentHost() != nullptr) _exit(1);
  const LaunchedRank launched = FindLaunchedRank(environ).value_or(LaunchedRank{0, 1});
  if (!OpenRankFile(launched.rank, launched.ranks)) return;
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

}  // namespace rmacheck::recorder
