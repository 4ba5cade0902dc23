// Every one-sided operation, with the values that it moves.
#include "program.h"

int main(void) {
  start();
  const int other = 1 - rank;
  long *slots, in[4] = {7, 8, 9, 10}, out[4];
  MPI_Win win;
  MPI_Request requests[2];
  NAME(in);
  NAME(out);
  MPI_Win_allocate(8 * sizeof(long), sizeof(long), NO_INFO, WORLD, &slots, &win);
  for (int i = 0; i < 8; i++) slots[i] = 100 + i;

  MPI_Win_fence(0, win);
  //= 0: put target=1 disp=6 addr=&in type=long !value
  //= 1: put target=0
  MPI_Put(in, 1, MPI_LONG, other, 6, 1, MPI_LONG, win);
  //= *: get disp=0 addr=&out !fetched
  MPI_Get(out, 1, MPI_LONG, other, 0, 1, MPI_LONG, win);
  //= *: fetch_and_op disp=7 op=sum value=8 fetched=107 addr=&in+8 result_addr=&out+8
  MPI_Fetch_and_op(in + 1, out + 1, MPI_LONG, other, 7, MPI_SUM, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

  MPI_Win_lock_all(0, win);
  //= *: put value=9
  MPI_Put(in + 2, 1, MPI_LONG, other, 0, 1, MPI_LONG, win);
  //= *: put count=2 !value
  MPI_Put(in, 2, MPI_LONG, other, 1, 2, MPI_LONG, win);
  //= *: put target=null !value
  MPI_Put(in, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win);
  MPI_Win_flush(other, win);
  //= *: get fetched=9
  MPI_Get(out, 1, MPI_LONG, other, 0, 1, MPI_LONG, win);
  MPI_Win_flush_local(other, win);
  //= *: accumulate op=replace value=10
  MPI_Accumulate(in + 3, 1, MPI_LONG, other, 3, 1, MPI_LONG, MPI_REPLACE, win);
  //= *: get_accumulate op=no_op addr=0x0 result_addr=&out fetched=10 !value
  MPI_Get_accumulate(in, 1, MPI_LONG, out, 1, MPI_LONG, other, 3, 1, MPI_LONG, MPI_NO_OP, win);
  MPI_Win_flush_all(win);
  //= *: compare_and_swap value=7 compare=10 fetched=10 addr=&in compare_addr=&in+24
  MPI_Compare_and_swap(in, in + 3, out, MPI_LONG, other, 3, win);
  MPI_Win_flush_local_all(win);
  //= *: fetch_and_op op=no_op type=long fetched=7 !value
  MPI_Fetch_and_op(NULL, out, MPI_LONG, other, 3, MPI_NO_OP, win);
  MPI_Win_flush(other, win);

  //= *: rput value=7 request=$put
  MPI_Rput(in, 1, MPI_LONG, other, 0, 1, MPI_LONG, win, &requests[0]);
  //= *: raccumulate op=max request=$accumulate
  MPI_Raccumulate(in, 1, MPI_LONG, other, 1, 1, MPI_LONG, MPI_MAX, win, &requests[1]);
  //= *: waitall requests=$put,$accumulate
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  //= *: rget fetched=104 request=$get
  MPI_Rget(out, 1, MPI_LONG, other, 4, 1, MPI_LONG, win, &requests[0]);
  //= *: wait request=$get
  MPI_Wait(&requests[0], IGNORE);
  //= *: rget_accumulate op=sum value=7 fetched=105
  MPI_Rget_accumulate(in, 1, MPI_LONG, out, 1, MPI_LONG, other, 5, 1, MPI_LONG, MPI_SUM, win,
                      requests);
  MPI_Wait(&requests[0], IGNORE);
  REQUIRE(out[0] == 105);
  out[0] = 0;

  short half;
  //= *: get type=short fetched=104
  MPI_Get(&half, 1, MPI_SHORT, other, 4, 1, MPI_SHORT, win);
  long* early = malloc(sizeof(long));
  //= *: get !fetched
  MPI_Get(early, 1, MPI_LONG, other, 4, 1, MPI_LONG, win);
  free(early);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
