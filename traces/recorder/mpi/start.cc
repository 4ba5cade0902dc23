#include "traces/recorder/mpi/start.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <string>

#include "traces/launchers.h"
#include "traces/library_version.h"
#include "traces/recorder/mpi/steering/steer.h"
#include "traces/recorder/process/declarations.h"
#include "traces/recorder/process/ending.h"
#include "traces/recorder/process/heap_hooks.h"
#include "traces/recorder/process/library_heap.h"
#include "traces/recorder/process/recording.h"
#include "traces/recorder/process/settings.h"
#include "traces/recorder/process/tuning_variables.h"
#include "traces/recorder/process/unobserved.h"
#include "traces/recorder/threads/synchronisation.h"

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

RankHeader MakeHeader() {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  const Communicator world = DescribeCommunicator(MPI_COMM_WORLD);
  return {.rank = world.rank,
          .ranks = world.size,
          .host = host,
          .library = LibraryVersion(),
          .environment = TuningVariables(environ),
          .has_data = settings.data_megabytes > 0,
          .deep = settings.deep,
          .instrumented = settings.instrumented,
          .program = world.rank == 0 ? OwnWords() : ""};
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
  if (settings.instrumented) IgnoreMemoryHooks();
  std::string error;
  const RankHeader header = MakeHeader();
  settings.rank = header.rank;
  if (const auto launched = FindLaunchedRank(environ);
      header.ranks == 1 && launched && launched->ranks > 1) {
    return RunUnrecorded(
        "it was launched as one of several ranks, but its MPI library sees only one; use the "
        "launcher of the library that the program is linked to");
  }
  const char* const folder = PrepareJobFolder(header.ranks);
  std::unique_ptr<RankWriter> writer = RankWriter::Create(folder, header, error);
  if (writer == nullptr) return RunUnrecorded(error.c_str());
  settings.thorough |= writer->needs_saving();
  recorded_objects = new Objects;
  Recording::Start(std::move(writer), ProgramHeap());
  if (settings.deep) LibraryHeap::Start();
  WatchForEndings(folder, header.rank);
  EventLog& log = Recording::Current()->log;
  log.Write({.op = Op::kInit, .site = log.SiteOf(StackCache::OfThisThread().Capture(origin))});
  WriteEarlyDeclarations();
  if (settings.steering_channel != nullptr) StartSteering(header.rank, header.ranks);
}

void RunUnrecorded(const char* reason) {
  const Unobserved unobserved;
  ReportUnrecorded(reason);
  Recording::Stop();
}

}  // namespace rmacheck::recorder
