// What librmacheck_mpi.so, which is preloaded, and the library for one ABI know of each other.
#pragma once

#include <cstddef>
#include <span>

#include "recorder/preload/interface.h"
#include "recorder/preload/simulator.h"

namespace rmacheck::recorder {
struct ShmemInvocation;
}  // namespace rmacheck::recorder

namespace rmacheck::mpilib {

using recorder::kMostArguments;
using recorder::Word;

// The arguments of __libc_start_main, which runs the program's constructors, `main` and `exit`.
struct Program {
  using Main = int (*)(int, char**, char**);
  using Hook = void (*)();

  int (*start)(Main, int, char**, Hook, Hook, Hook, void*);
  Main main;
  int argc;
  char** argv;
  Hook init;
  Hook fini;
  Hook loader_fini;
  void* stack_end;
};

class Heap {
 public:
  // Null if there is no room.
  virtual void* Allocate(std::size_t size, std::size_t alignment, bool zeroed) = 0;
  virtual void Free(void* block) = 0;
  [[nodiscard]] virtual std::size_t SizeOf(const void* block) const = 0;
  [[nodiscard]] virtual bool Holds(const void* address) const = 0;

 protected:
  ~Heap() = default;
};

struct Function;

struct Library {
  // Makes the ranks, and returns in each one that is a process. Without a program, `main` is
  // running already.
  void (*start)(const Program* program);
  const Function* (*find)(const char* name);
  Word (*call)(const Function& function, const Word* arguments);
  // False if the program has no OpenSHMEM library, so that the function is one of its own.
  bool (*shmem_call)(recorder::ShmemInvocation& call);
  // False if the thread has to sleep for real.
  bool (*sleep)(double seconds);
  // Returns unless the caller is a coroutine.
  void (*exit)(int status);
  // Empty unless the caller is a coroutine.
  std::span<char> (*stack)();
  // How much address space it has set aside in a rank that is a process.
  std::size_t (*reserved_bytes)();
};

#pragma GCC visibility push(default)

extern "C" recorder::Simulator rmacheck_simulator;
// The rank that is running. Unlike the rest of the library's state, each process has its own.
extern int this_rank;
// Serves malloc while it is set.
extern Heap* heap_of_ranks;

// What was allocated before the program's start. It grows no more after this call.
std::span<char> CloseEarlyHeap();
// A symbol of the MPI library that the program was linked to, which is loaded but never started.
void* FindMpiSymbol(const char* name);

extern "C" const Library* rmacheck_open_library();

#pragma GCC visibility pop

inline void WatchHeap(bool watches) {
  if (rmacheck_simulator.ignores_heap != nullptr) *rmacheck_simulator.ignores_heap = !watches;
}

}  // namespace rmacheck::mpilib
