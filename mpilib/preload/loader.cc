#include "mpilib/preload/loader.h"

#include <unistd.h>
#include <cerrno>

#include "recorder/preload/lookup.h"
#include "recorder/preload/next_function.h"
#include "traces/shmem_abi.h"

namespace rmacheck::mpilib {

recorder::Simulator rmacheck_simulator;
int this_rank;
const Library* library;

namespace {

using recorder::Lookup;
using recorder::Next;

DECLARE_NEXT(start_main)
void* local_scope;

[[noreturn]] void Refuse(const char* cause) {
  dprintf(STDERR_FILENO, "rmacheck: %s cannot run on rmacheck's own MPI: %s\n",
          program_invocation_name, cause);
  _exit(2);
}

// Null if the program has neither MPI nor OpenSHMEM.
const MpiAbi* AbiOfProgram() {
  const MpiAbi* const abi = IdentifyAbi(FindMpiSymbol);
  return abi == nullptr && IdentifyShmemAbi(FindMpiSymbol) != nullptr ? &kOnlyShmem : abi;
}

void StartRanks(const MpiAbi& abi, const Program* program) {
  char path[PATH_MAX];
  recorder::NameSibling(&library, "librmacheck_mpi_", abi.name, path);
  void* const module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* const open = module != nullptr ? dlsym(module, "rmacheck_open_library") : nullptr;
  if (open == nullptr) Refuse(dlerror());
  library = reinterpret_cast<decltype(&rmacheck_open_library)>(open)();
  library->start(program);
}

}  // namespace

void* FindMpiSymbol(const char* name) {
  void* const address = Lookup(RTLD_DEFAULT, name);
  return address == nullptr && local_scope != nullptr ? Lookup(local_scope, name) : address;
}

void StartRanksLate() {
  CloseEarlyHeap();
  local_scope = recorder::OpenModuleThatReaches("PMPI_Init");
  const MpiAbi* const abi = IdentifyAbi(FindMpiSymbol);
  if (abi == nullptr) Refuse("it is linked to neither MPICH nor Open MPI");
  StartRanks(*abi, nullptr);
}

void StartShmemLate() {
  if (local_scope == nullptr) local_scope = recorder::OpenModuleThatReaches("shmem_barrier_all");
  if (IdentifyShmemAbi(FindMpiSymbol) == nullptr) return;
  CloseEarlyHeap();
  StartRanks(*AbiOfProgram(), nullptr);
}

// A process without MPI, such as a shell or a debugger in front of the program, is left alone.
extern "C" [[gnu::visibility("default")]] int __libc_start_main(Program::Main main, int argc,
                                                                char** argv, Program::Hook init,
                                                                Program::Hook fini,
                                                                Program::Hook loader_fini,
                                                                void* stack_end) {
  CloseEarlyHeap();
  const auto start =
      reinterpret_cast<decltype(Program::start)>(Next(next_start_main, "__libc_start_main"));
  const Program program{start, main, argc, argv, init, fini, loader_fini, stack_end};
  // What the recorder allocated now would lie in libc's heap, which no rank has to itself.
  WatchHeap(false);
  if (const MpiAbi* const abi = AbiOfProgram(); abi != nullptr && library == nullptr)
    StartRanks(*abi, &program);
  WatchHeap(true);
  return start(main, argc, argv, init, fini, loader_fini, stack_end);
}

}  // namespace rmacheck::mpilib
