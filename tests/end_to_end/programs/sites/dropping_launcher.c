// Runs its arguments without LD_PRELOAD. Linked statically, it is out of the recorder's reach, as a
// batch system's daemon is.
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  unsetenv("LD_PRELOAD");
  if (argc > 1) execvp(argv[1], argv + 1);
  return 127;
}
