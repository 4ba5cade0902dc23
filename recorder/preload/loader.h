// Finds the MPI library that the process has loaded, and loads the recorder for its ABI.
#pragma once
#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// To be called when the program calls MPI. It does its work once, as soon as there is an MPI.
void AttachToMpi();
// Likewise for OpenSHMEM. Any other library may have a function of the same name as one of its.
void AttachToShmem();
// The same, for a process that may never call MPI, and so has nothing to report.
void AttachIfMpiIsLoaded();

// The first definition in any loaded module, even one loaded with RTLD_LOCAL, that is not ours.
void* FindInAnyModule(const char* name);
// The definition that the code at `caller` would have got. Modules that were loaded with RTLD_LOCAL
// may each have a library of their own. One that serves all is kept in `global`.
void* FindNextFor(std::atomic<void*>& global, const char* name, Word caller);

// Puts the recorder back where a script or launcher has dropped it on the way to a rank.
void StartGuardingSettings();
// What an MPI program starts is its own business.
void StopGuardingSettings();

}  // namespace rmacheck::recorder
