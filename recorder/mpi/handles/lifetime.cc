#include "recorder/mpi/handles/lifetime.h"

#include <string_view>
#include <utility>

#include "recorder/mpi/arguments.h"
#include "recorder/mpi/start.h"
#include "recorder/process/ending.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

constinit std::atomic<bool> has_session = false;
constinit SiteId site_of_init = 0;

// MPI 4.1, "MPI Functionality that is Always Available", of which MPI 3.1 lacks the infos.
bool IsAlwaysAvailable(const Row& row) {
  const std::string_view name = row.name;
  if (has_session || name.starts_with("MPI_Session_") || row.op == Op::kAbort) return true;
  int version = 0, subversion = 0;
  PMPI(Get_version)(&version, &subversion);
  return version >= 4 && name.starts_with("MPI_Info_");
}

void WriteBetweenCalls(Event violation, const Origin* origin) {
  Recording* recording = Recording::Current();
  if (recording == nullptr || !recording->TryEnterBetweenCalls()) return;
  EventLog& log = recording->log;
  violation.site = origin != nullptr ? log.SiteOf(*origin) : site_of_init;
  log.Write(std::move(violation));
  log.Save(/*complete=*/true);
  recording->LeaveCall();
}

// A process that exits with another status says itself that it has failed.
void OnExit(int status) {
  if (status != 0 || mpi_is_finalized || this_thread.depth > 0 || this_thread.busy) return;
  const Unobserved unobserved;
  int finalized = 0;
  PMPI(Finalized)(&finalized);
  if (!finalized) WriteBetweenCalls(ViolationEvent(Violation::kNoFinalize, "MPI_Init"), nullptr);
}

}  // namespace

void NoteSession() { has_session = true; }

void CheckCallBeforeInit(const Row& row, const Invocation& invocation) {
  if (std::string_view(row.name) == "MPI_Session_init") NoteSession();
  const Unobserved unobserved;
  if (row.op == Op::kInit || IsAlwaysAvailable(row)) return;
  // Another library, such as OpenSHMEM's, may have initialised MPI by an inner function.
  int initialised = 0;
  PMPI(Initialized)(&initialised);
  if (!initialised)
    WriteBeforeInit(ViolationEvent(Violation::kBeforeInit, row.name), invocation.origin,
                    LibraryVersion());
}

bool CheckCallAfterFinalize(const Row& row, const Invocation& invocation) {
  const Unobserved unobserved;
  if (IsAlwaysAvailable(row)) return false;
  WriteBetweenCalls(ViolationEvent(Violation::kAfterFinalize, row.name), &invocation.origin);
  return true;
}

void WatchForMissingFinalize(SiteId init) {
  site_of_init = init;
  exit_listener = OnExit;
}

}  // namespace rmacheck::recorder
