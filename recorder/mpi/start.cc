#include "recorder/mpi/start.h"

#include "recorder/mpi/handles/lifetime.h"
#include "recorder/mpi/steering/steered_call.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "recorder/shmem/pe.h"
#include "traces/library_version.h"

namespace rmacheck::recorder {

Objects* recorded_objects = nullptr;

std::string LibraryVersion() {
  // MPICH's limit, in case the library's own differs from its header's.
  std::string text(std::max(MPI_MAX_LIBRARY_VERSION_STRING, 8192), '\0');
  int length = 0;
  PMPI(Get_library_version)(text.data(), &length);
  return FirstLineOfVersion(text.c_str());
}

void StartRecordingMpi(Origin origin) {
  const Unobserved unobserved;
  MPI_Comm parent;
  PMPI(Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL) return RunUnrecorded("it was started by MPI_Comm_spawn");
  int level = MPI_THREAD_SINGLE;
  PMPI(Query_thread)(&level);
  const Communicator world = DescribeCommunicator(MPI_COMM_WORLD);
  auto objects = std::make_unique<Objects>();
  Event init{.op = Op::kInit};
  if (!StartRecording({world.rank, world.size, level == MPI_THREAD_MULTIPLE, LibraryVersion()},
                      init, origin))
    return;
  recorded_objects = objects.release();
  mpi_needs_finalize = true;
  // The steering reports that itself, with the schedule that leads there.
  settings.steering_channel != nullptr ? SteerMpi() : WatchForMissingFinalize(init.site);
}

bool FollowMpiOfShmem() {
  const Unobserved unobserved;
  int initialised = 0;
  PMPI(Initialized)(&initialised);
  if (!initialised) return false;
  recorded_objects = new Objects;
  if (settings.steering_channel != nullptr) SteerMpi();
  return true;
}

}  // namespace rmacheck::recorder
