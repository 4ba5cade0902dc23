// Heap blocks that MPI touches, and faulty frees that the program must survive.
#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "program.h"

static void use(void* address) { MPI_Bcast(address, 4, MPI_BYTE, 0, MPI_COMM_SELF); }

static void allocators(void) {
  //= 0: malloc addr=&zeroed size=60
  char* zeroed = calloc(15, 4);
  //= 0: malloc addr=&large size=3000000
  char* large = malloc(3000000);
  //= 0: malloc addr=&aligned size=8192
  char* aligned = aligned_alloc(4096, 8192);
  void* posix;
  //= 0: malloc addr=&posix size=100
  REQUIRE(posix_memalign(&posix, 64, 100) == 0);
  //= 0: none
  char* unused = malloc(10);
  NAME(zeroed), NAME(large), NAME(aligned), NAME(posix);
  use(zeroed + 56), use(zeroed), use(large + 2999990), use(aligned + 5000), use(posix);
  strcpy(zeroed, "kept");
  //= 0: free addr=&zeroed
  //= 0: malloc addr=&grown size=600
  char* grown = realloc(zeroed, 600);
  NAME(grown);
  REQUIRE(strcmp(grown, "kept") == 0);
  use(grown);
  //= 0: none
  free(unused);
  errno = EDOM;
  //= 0: free addr=&large
  free(large);
  REQUIRE(errno == EDOM);
}

static void absolute_addresses(void) {
  //= 0: malloc addr=&far size=32
  int* far = malloc(32);
  NAME(far);
  MPI_Aint address;
  MPI_Datatype type;
  MPI_Get_address(far + 2, &address);
  MPI_Type_create_hindexed_block(1, 2, &address, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, 0, MPI_COMM_SELF);
  MPI_Type_free(&type);
}

static void faulty_frees(void) {
  char* twice = malloc(24);
  NAME(twice);
  use(twice);
  //= 0: free addr=&twice
  free(twice);
  REQUIRE(malloc(24) != twice);
  //= 0: free addr=&twice
  free(twice);

  char* special;
  //= 0: alloc_mem addr=&special size=48
  MPI_Alloc_mem(48, NO_INFO, &special);
  NAME(special);
  //= 0: free addr=&special
  free(special);
  //= 0: free_mem addr=&special
  MPI_Free_mem(special);
  //= 0: free_mem addr=&special
  MPI_Free_mem(special);
  char* plain = malloc(8);
  NAME(plain);
  //= 0: free_mem addr=&plain
  MPI_Free_mem(plain);

  char* window;
  MPI_Win win;
  MPI_Win_allocate(64, 1, NO_INFO, WORLD, &window, &win);
  NAME(window);
  //= 0: free addr=&window
  free(window);
  //= 0: win_free
  MPI_Win_free(&win);
  //= 0: free_mem addr=&window
  MPI_Free_mem(window);
}

// Far more than is held back, so that addresses come round again.
static void churn(void) {
  for (int i = 0; i < 20000; i++) {
    char* block = malloc(i % 100 == 0 ? 40 << 20 : 16 + i % 7 * 1000);
    use(block + 8);
    free(block);
  }
  const struct mallinfo2 heap = mallinfo2();
  REQUIRE(heap.uordblks + heap.hblkhd < 300 << 20);
}

int main(void) {
  //= 0: malloc addr=&early size=16
  char* early = malloc(16);
  start();
  NAME(early);
  use(early);
  allocators();
  absolute_addresses();
  faulty_frees();
  churn();
  MPI_Finalize();
  return 0;
}
