"""Small OpenSHMEM programs on three PEs. `FIX(...)` holds what only the correct twin has."""

from dataclasses import dataclass

PROGRAM = """#include <assert.h>
#include <stdlib.h>
#include <unistd.h>
#include <{header}>
#define FIX(...) {fix}
static long a[8], b[8], flag, flags[3], lock, work[64], psync[2][64];
static uint64_t signal;
int main(void) {{
  {prepare}
  shmem_init();
  const int me = shmem_my_pe();
  shmem_barrier_all();
{body}
  shmem_finalize();
  return 0;
}}
"""
PREPARE = "for (int i = 0; i < 64; ++i) psync[0][i] = psync[1][i] = SHMEM_SYNC_VALUE;"


@dataclass
class Scenario:
    kinds: str  # of the faulty twin; empty if there is none
    body: str
    instrumented: bool = False
    needs_1_5: bool = False
    verb: str = "run"

    def source(self, fixed):
        return PROGRAM.format(
            header="shmem_1_5.h" if self.needs_1_5 else "shmem.h", body=self.body,
            prepare="" if self.needs_1_5 else PREPARE, fix="__VA_ARGS__" if fixed else "")


SCENARIOS = {
    "fence_orders_no_get": Scenario("rma-race", """
  if (me == 0) {
    shmem_long_get_nbi(b, a, 1, 1);  // <- here
    shmem_fence(); FIX(shmem_quiet();)
    shmem_long_p(a, 1, 1);  // <- here
  }"""),
    "fence_orders_one_target": Scenario("rma-race", """
  if (me == 0) {
    shmem_long_p(a, 7, 2);  // <- here
    shmem_fence(); FIX(shmem_quiet();)
    shmem_long_atomic_set(&flag, 1, 1);
  } else if (me == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    shmem_long_g(a, 2);  // <- here
  }"""),
    "strided_puts": Scenario("rma-race", """
  if (me == 0) shmem_long_iput(a, b, 2, 1, 4, 2);  // <- here
  if (me == 1) shmem_long_iput(a + 2 FIX(-1), b, 2, 1, 3, 2);  // <- here"""),
    "atomics_of_any_operator": Scenario("rma-race", """
  if (me == 0) shmem_long_atomic_add(a, 1, 2);  // <- here
  if (me == 1) shmem_long_atomic_compare_swap(a, 0, 5, 2);
  if (me == 2) shmem_int_atomic_inc((int*)(a FIX(+1)), 2);  // <- here"""),
    "lock": Scenario("rma-race", """
  if (me > 0 FIX(|| 1)) shmem_set_lock(&lock);
  long seen = shmem_long_g(a, 0);  // <- here
  shmem_long_p(a, seen + 1, 0);  // <- here
  if (me > 0 FIX(|| 1)) shmem_clear_lock(&lock);
  shmem_barrier_all();
  FIX(assert(shmem_long_g(a, 0) == 3);)"""),
    "address_on_the_stack": Scenario("out-of-bounds", """
  FIX(static) long word;
  if (me == 0) shmem_long_p(&word, 1, 1);  // <- here"""),
    "past_a_block": Scenario("out-of-bounds", """
  long* block = shmem_malloc(32 FIX(+32));
  if (me == 0) shmem_long_put(block, b, 8, 1);  // <- here
  shmem_free(block);"""),
    "block_freed_twice": Scenario("double-free", """
  long* block = shmem_malloc(8);
  shmem_free(block);  // <- here
  FIX(block = 0;)
  shmem_free(block);  // <- here"""),
    "wait_for_nobody": Scenario("deadlock", """
  FIX(if (me == 0) shmem_long_atomic_set(&flag, 1, 1);)
  if (me == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);  // <- here"""),
    "store_through_pointer": Scenario("rma-race", """
  long* block = shmem_calloc(1, sizeof(long));
  long* other = shmem_ptr(block, 1);
  if (me == 0) *other = 1;  // <- here
  FIX(shmem_barrier_all();)
  if (me == 2) shmem_long_g(block, 1);  // <- here
  shmem_free(block);""", instrumented=True),
    "loop_of_tests": Scenario("rma-race", """
  if (me == 0) {
    shmem_long_p(a, 7, 1);  // <- here
    FIX(shmem_fence();)
    shmem_long_atomic_inc(&flag, 1);
  } else if (me == 1) {
    while (!shmem_long_test(&flag, SHMEM_CMP_GT, 0))
      shmem_long_g(work, 0);  // Open MPI's test makes no progress
    b[0] = a[0];  // <- here
    FIX(assert(b[0] == 7);)
  }""", instrumented=True),
    "first_ticket": Scenario("assertion|crash", """
  FIX(if (me != 0) shmem_barrier_all();)
  const long ticket = shmem_long_atomic_fetch_inc(a, 0);
  FIX(if (me == 0) shmem_barrier_all();)
  assert(me != 0 || ticket == 0);  // <- here""", verb="explore"),
    "values": Scenario("", """
  static double real; static long double wide; static float narrow;
  const int next = (me + 1) % 3;
  shmem_double_p(&real, me + 0.5, next);
  shmem_longdouble_p(&wide, me + 0.25L, next);
  shmem_float_atomic_set(&narrow, me + 0.75f, next);
  for (int i = 0; i < 8; ++i) a[i] = 10 * me + i;
  shmem_barrier_all();
  assert(shmem_double_g(&real, next) == me + 0.5);
  assert(shmem_longdouble_g(&wide, next) == me + 0.25L);
  assert(shmem_float_atomic_fetch(&narrow, next) == me + 0.75f);
  shmem_long_sum_to_all(b, a, 2, 0, 0, 3, work, psync[0]);
  assert(b[0] == 30 && b[1] == 33);
  shmem_barrier_all();
  shmem_collect64(b, a, me + 1, 0, 0, 3, psync[0]);
  assert(b[0] == 0 && b[2] == 11 && b[5] == 22);
  shmem_barrier_all();
  shmem_alltoall64(b, a, 2, 0, 0, 3, psync[0]);
  assert(b[1] == 2 * me + 1 && b[4] == 20 + 2 * me);
  shmem_barrier_all();
  if (me != 1) shmem_broadcast64(b, a, 1, 1, 0, 1, 2, psync[1]);
  assert(me != 0 || b[0] == 20);
  long* block = shmem_malloc(8);
  *block = me;
  block = shmem_realloc(block, 800);
  assert(shmem_long_g(block, next) == next);
  shmem_free(block);""", instrumented=True),
    "beside_mpi": Scenario("rma-race", """
  int started; MPI_Initialized(&started);
  if (!started) MPI_Init(0, 0);
  if (me == 0) shmem_long_p(a, 1, 2);  // <- here
  FIX(shmem_quiet();)
  MPI_Barrier(MPI_COMM_WORLD);
  if (me == 1) shmem_long_g(a, 2);  // <- here
  shmem_barrier_all();
  if (!started) MPI_Finalize();"""),
    "profiling_names": Scenario("rma-race", """
  void pshmem_long_p(long*, long, int);
  if (me < 2 FIX(- 1)) pshmem_long_p(a, me, 1);  // <- here"""),
    "thread_before_the_call": Scenario("buffer-race", """
  long got = 0;
#pragma omp parallel num_threads(2)
  {
#pragma omp master
    usleep(50000);
    volatile long seen = got;  // <- here
    FIX(_Pragma("omp barrier"))
#pragma omp master
    shmem_long_get(&got, a, 1, 0);  // <- here
  }""", instrumented=True),
    "signal_covers_its_own_put": Scenario("rma-race", """
  if (me == 0) {
    shmem_long_p(a + 4, 1, 1);  // <- here
    FIX(shmem_fence();)
    shmem_long_put_signal(a, b, 4, &signal, 1, SHMEM_SIGNAL_ADD, 1);
  } else if (me == 1) {
    assert(shmem_signal_wait_until(&signal, SHMEM_CMP_GE, 1) == 1);
    assert(shmem_signal_fetch(&signal) == 1);
    b[0] = a[0];
    b[1] = a[4];  // <- here
  }""", instrumented=True, needs_1_5=True),
    "wait_for_any": Scenario("rma-race", """
  if (me > 0) {
    shmem_long_p(a + me, me, 0);  // <- here
    shmem_fence();
    shmem_long_atomic_set(flags + me, 1, 0);
  } else {
    assert(shmem_long_wait_until_any(flags, 3, 0, SHMEM_CMP_EQ, 1) > 0);
    FIX(shmem_long_wait_until_all(flags + 1, 2, 0, SHMEM_CMP_EQ, 1);)
    b[0] = a[1] + a[2];  // <- here
  }""", instrumented=True, needs_1_5=True),
    "nonblocking_fetch": Scenario("buffer-race", """
  shmem_long_atomic_fetch_add_nbi(b, a, 1, 0);  // <- here
  FIX(shmem_quiet();)
  assert(b[0] < 3);  // <- here""", instrumented=True, needs_1_5=True),
    "teams": Scenario("rma-race", """
  shmem_team_t even, row, column;
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, 0, 0, &row, 0, 0, &column);
  assert(shmem_team_n_pes(row) == (me < 2 ? 2 : 1) && shmem_team_my_pe(column) == me / 2);
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, 2, 0, 0, &even);
  assert((even == 0) == (me == 1));
  if (even != 0) {
    assert(shmem_team_translate_pe(even, 1, SHMEM_TEAM_WORLD) == 2);
    shmem_ctx_t context;
    shmem_team_create_ctx(even, 0, &context);
    if (me == 0) shmem_ctx_long_p(context, &flag, 9, 1);  // <- here
    FIX(shmem_ctx_destroy(context);)
    shmem_team_sync(even);
    if (me == 2) a[0] = shmem_long_g(&flag, 2);  // <- here
    shmem_long_sum_reduce(even, b, a, 1);
    FIX(assert(b[0] == 9);)
    shmem_team_destroy(even);
  }""", needs_1_5=True),
}
