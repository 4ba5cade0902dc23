// What the tests use of OpenSHMEM 1.5, with Sandia OpenSHMEM's ABI. Debian has no such library, so
// programs link to stubs and run on rmacheck's own.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Context* shmem_ctx_t;
typedef struct Team* shmem_team_t;
extern shmem_ctx_t SHMEM_CTX_DEFAULT;
extern shmem_team_t SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED;
enum { SHMEM_CMP_EQ = 1, SHMEM_CMP_NE, SHMEM_CMP_GT, SHMEM_CMP_GE };
enum { SHMEM_SIGNAL_SET, SHMEM_SIGNAL_ADD };

void shmem_init(void);
void shmem_finalize(void);
int shmem_my_pe(void);
void shmem_barrier_all(void);
void shmem_quiet(void);
void shmem_fence(void);
void shmem_long_p(long* to, long value, int pe);
void shmem_ctx_long_p(shmem_ctx_t context, long* to, long value, int pe);
long shmem_long_g(const long* from, int pe);
void shmem_long_atomic_set(long* to, long value, int pe);
void shmem_ctx_long_atomic_inc(shmem_ctx_t context, long* to, int pe);
void shmem_long_atomic_fetch_add_nbi(long* old, long* to, long value, int pe);
void shmem_long_put_signal(long* to, const long* from, size_t count, uint64_t* signal,
                           uint64_t value, int op, int pe);
uint64_t shmem_signal_wait_until(uint64_t* signal, int comparison, uint64_t value);
uint64_t shmem_signal_fetch(const uint64_t* signal);
void shmem_long_wait_until_all(long* words, size_t count, const int* left_out, int comparison,
                               long value);
size_t shmem_long_wait_until_any(long* words, size_t count, const int* left_out, int comparison,
                                 long value);
int shmem_team_split_strided(shmem_team_t parent, int start, int stride, int size,
                             const void* configuration, long mask, shmem_team_t* team);
int shmem_team_split_2d(shmem_team_t parent, int width, const void* of_rows, long row_mask,
                        shmem_team_t* row, const void* of_columns, long column_mask,
                        shmem_team_t* column);
int shmem_team_my_pe(shmem_team_t team);
int shmem_team_n_pes(shmem_team_t team);
int shmem_team_translate_pe(shmem_team_t team, int member, shmem_team_t other);
int shmem_team_sync(shmem_team_t team);
void shmem_team_destroy(shmem_team_t team);
int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t* context);
void shmem_ctx_destroy(shmem_ctx_t context);
int shmem_long_sum_reduce(shmem_team_t team, long* to, const long* from, size_t count);
int shmem_long_broadcast(shmem_team_t team, long* to, const long* from, size_t count, int root);
