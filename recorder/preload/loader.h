// Finds the MPI library that the process has loaded, and loads the recorder for its ABI.
#pragma once

namespace rmacheck::recorder {

// To be called when the program calls MPI. It does its work once, as soon as there is an MPI.
void AttachToMpi();
// The same, for a process that may never call MPI, and so has nothing to report.
void AttachIfMpiIsLoaded();

// The first definition in any loaded module, even one loaded with RTLD_LOCAL, that is not ours.
void* FindInAnyModule(const char* name);

// Puts the recorder back where a script or launcher has dropped it on the way to a rank.
void StartGuardingSettings();
// What an MPI program starts is its own business.
void StopGuardingSettings();

}  // namespace rmacheck::recorder
