// Correct uses of the heap that the recorder could disturb, and faults with large blocks that it
// must still see. The argument names the fault; without one the program is correct.
#define _GNU_SOURCE
#include <malloc.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define REQUIRE(condition) \
  if (!(condition)) fprintf(stderr, "line %d fails\n", __LINE__), exit(1)

static const size_t MIB = 1 << 20;

static void use(char *address) {
  memset(address, 1, 8);
  MPI_Bcast(address, 8, MPI_BYTE, 0, MPI_COMM_SELF);
}

// Of the address space, or of what is resident.
static size_t bytes_in_use(int resident) {
  size_t pages[2];
  FILE *file = fopen("/proc/self/statm", "r");
  REQUIRE(fscanf(file, "%zu %zu", &pages[0], &pages[1]) == 2);
  fclose(file);
  return pages[resident] * 4096;
}

static void realloc_keeps_usable_bytes(void) {
  const size_t sizes[] = {9, 90, 200000, 20 * MIB};
  for (int i = 0; i < 8; i++) {
    char *block = i < 4 ? malloc(sizes[i]) : memalign(256, sizes[i - 4]);
    const size_t room = malloc_usable_size(block);
    block[room - 1] = 'x';
    use(block);
    block = realloc(block, 2 * room);
    REQUIRE(block[room - 1] == 'x');
    use(block);
    free(block);
  }
}

static void a_failed_realloc_keeps_the_block(void) {
  for (size_t size = 64; size < 100 * MIB; size <<= 10) {
    char *block = malloc(size);
    use(block);
    REQUIRE(realloc(block, PTRDIFF_MAX - size) == NULL);
    if (size == 64) use(block);
    free(block);
  }
}

static void large_blocks_fit_under_a_limit(void) {
  struct rlimit before;
  getrlimit(RLIMIT_AS, &before);
  setrlimit(RLIMIT_AS, &(struct rlimit){bytes_in_use(0) + 700 * MIB, before.rlim_max});
  const size_t resident = bytes_in_use(1);
  for (int step = 0; step < 8; step++) {
    char *block = malloc(500 * MIB);
    REQUIRE(block != NULL);
    use(block);
    if (step % 2 == 1) block = realloc(block, 600 * MIB);
    REQUIRE(block != NULL && bytes_in_use(1) < resident + 32 * MIB);
    use(block + 100 * MIB);
    free(block);
    // It may lie where the large one did.
    char *small = malloc(MIB);
    use(small);
    free(small);
  }
  setrlimit(RLIMIT_AS, &before);
}

static void untouched_memory_stays_so(void) {
  enum { BLOCKS = 2000 };
  static char *blocks[BLOCKS];
  const size_t resident = bytes_in_use(1);
  for (int i = 0; i < BLOCKS; i++) blocks[i] = malloc(i % 20 == 0 ? 4 * MIB : 100000);
  REQUIRE(bytes_in_use(1) < resident + 32 * MIB);
  for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
}

static void misuse_a_large_block(const char *fault) {
  char *volatile block = malloc(100 * MIB);
  use(block);
  free(block);
  char *other = malloc(100 * MIB);
  if (strcmp(fault, "double-free") == 0) free(block);
  if (strcmp(fault, "use-after-free") == 0) use(block);
  free(other);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc > 1) {
    misuse_a_large_block(argv[1]);
  } else {
    untouched_memory_stays_so();
    realloc_keeps_usable_bytes();
    a_failed_realloc_keeps_the_block();
    large_blocks_fit_under_a_limit();
  }
  return MPI_Finalize();
}
