// Three callers reach one MPI call site through a library, all at the same depth of the stack.
#include "program.h"

#define NOINLINE __attribute__((noinline))

NOINLINE void library_send(int tag) { MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, tag, WORLD); }
NOINLINE void library_entry(int tag) { library_send(tag); }
NOINLINE void caller_0(void) { library_entry(0); }
NOINLINE void caller_1(void) { library_entry(1); }
NOINLINE void caller_2(void) { library_entry(2); }

int main(void) {
  start();
  void (*volatile callers[])(void) = {caller_0, caller_1, caller_2};
  for (int i = 0; i < 300; i++) callers[i / 2 % 3]();
  MPI_Finalize();
  return 0;
}
