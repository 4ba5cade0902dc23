// Runs the calls that a test has generated.
#include "program.h"

void call_all(void);

int main(void) {
  start();
  call_all();
  MPI_Finalize();
  return 0;
}
