// Every window flavour and synchronisation mode.
#include "program.h"

static long memory[8];

static void active_target(MPI_Win win) {
  //= *: win_fence win=$created noprecede nostore !noput
  MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, win);
  //= *: win_fence nosucceed noput
  MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT, win);
  MPI_Group world, other;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &other);
  //= 0: win_post group=1
  //= 1: win_post group=0
  MPI_Win_post(other, 0, win);
  MPI_Barrier(WORLD);
  //= 0: win_start group=1 !nocheck
  MPI_Win_start(other, 0, win);
  //= *: win_complete win=$created
  MPI_Win_complete(win);
  //= *: win_wait win=$created
  MPI_Win_wait(win);
  MPI_Win_post(other, 0, win);
  MPI_Win_start(other, 0, win);
  MPI_Win_complete(win);
  //= *: win_test win=$created
  for (int done = 0; !done;) MPI_Win_test(win, &done);
  MPI_Group_free(&other);
  MPI_Group_free(&world);
}

static void passive_target(MPI_Win win) {
  //= *: win_lock target=1 exclusive
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
  //= *: win_flush target=1
  MPI_Win_flush(1, win);
  //= *: win_flush_local target=1
  MPI_Win_flush_local(1, win);
  //= *: win_unlock target=1
  MPI_Win_unlock(1, win);
  MPI_Barrier(WORLD);
  //= *: win_lock_all nocheck
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  //= *: win_sync
  for (int i = 0; i < 1000; i++) MPI_Win_sync(win);
  //= *: win_sync
  MPI_Win_sync(win);
  //= *: win_flush_local_all
  MPI_Win_flush_local_all(win);
  //= *: win_flush_all
  MPI_Win_flush_all(win);
  //= *: win_unlock_all
  MPI_Win_unlock_all(win);
}

int main(void) {
  start();
  NAME(memory);
  MPI_Win win;
  MPI_Info info;
  //= *: info_create new=$info call=MPI_Info_create
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "none");
  //= *: win_create new=$created comm=world addr=&memory size=64 unit=8
  //+ hint.accumulate_ordering=none
  MPI_Win_create(memory, sizeof memory, 8, info, WORLD, &win);
  //= *: win_set_info hint.accumulate_ordering=none
  MPI_Win_set_info(win, info);
  //= *: info_free info=$info
  MPI_Info_free(&info);
  active_target(win);
  passive_target(win);
  //= *: win_free win=$created
  MPI_Win_free(&win);

  char *allocated, *first, *second;
  //= *: win_allocate addr=&allocated size=40 unit=4
  MPI_Win_allocate(40, 4, NO_INFO, WORLD, &allocated, &win);
  NAME(allocated);
  //= *: win_free
  MPI_Win_free(&win);

  MPI_Aint size;
  int unit;
  //= 0: win_allocate_shared addr=&first size=16 segments=&first,&second sizes=16,32
  //= 1: win_allocate_shared addr=&second size=32 segments=&first,&second sizes=16,32
  MPI_Win_allocate_shared(16 + 16 * rank, 1, NO_INFO, WORLD, &allocated, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &first);
  MPI_Win_shared_query(win, 1, &size, &unit, &second);
  NAME(first);
  NAME(second);
  MPI_Win_free(&win);

  //= *: malloc addr=&region size=100
  char* region = malloc(100);
  NAME(region);
  //= *: win_create_dynamic new=$dynamic
  MPI_Win_create_dynamic(NO_INFO, WORLD, &win);
  //= *: win_attach win=$dynamic addr=&region+16 size=32
  MPI_Win_attach(win, region + 16, 32);
  //= *: win_detach win=$dynamic addr=&region+16
  MPI_Win_detach(win, region + 16);
  MPI_Win_free(&win);
  //= *: finalize
  MPI_Finalize();
  //= *: free addr=&region
  free(region);
  return 0;
}
