/* Tells rmacheck what it cannot see. Without the recorder, these functions do nothing.
 * There is no library to link, except -ldl before glibc 2.34. */
#ifndef RMACHECK_H
#define RMACHECK_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef void (*rmacheck_recorder_)(int what, uint64_t first, uint64_t second);

static __inline__ void rmacheck_tell_(int what, uint64_t first, uint64_t second) {
  static rmacheck_recorder_ known_recorder;
  static int searched;
  rmacheck_recorder_ recorder;
  if (!__atomic_load_n(&searched, __ATOMIC_ACQUIRE)) {
    void* program = dlopen(NULL, RTLD_LAZY);
    void* symbol = program ? dlsym(program, "rmacheck_declare") : NULL;
    if (!symbol) dlerror();
    memcpy(&recorder, &symbol, sizeof recorder);
    __atomic_store_n(&known_recorder, recorder, __ATOMIC_RELAXED);
    __atomic_store_n(&searched, 1, __ATOMIC_RELEASE);
  }
  recorder = __atomic_load_n(&known_recorder, __ATOMIC_RELAXED);
  if (recorder) recorder(what, first, second);
  /* A tail call would take the caller's line off the stack. */
  __asm__ __volatile__("");
}

/* Your allocator has given out this block, or is about to take it back. */
static __inline__ void rmacheck_pool_alloc(const void* block, size_t size) {
  rmacheck_tell_(0, (uintptr_t)block, size);
}
static __inline__ void rmacheck_pool_free(const void* block) {
  rmacheck_tell_(1, (uintptr_t)block, 0);
}
/* The block belongs to this rank of MPI_COMM_WORLD, and has this address there. */
static __inline__ void rmacheck_pool_free_at(int rank, uint64_t address) {
  rmacheck_tell_(2, address, (uint64_t)rank);
}

/* What is complete at happens_before(id) comes before all that follows a later happens_after(id),
 * on any rank or thread. Call the first before you signal, and the second once you see the signal.
 */
static __inline__ void rmacheck_happens_before(uint64_t id) { rmacheck_tell_(3, id, 0); }
static __inline__ void rmacheck_happens_after(uint64_t id) { rmacheck_tell_(4, id, 0); }

/* Races on these bytes of the caller's memory are intended, until they are freed or checked again.
 */
static __inline__ void rmacheck_intend_races(const volatile void* bytes, size_t size) {
  rmacheck_tell_(5, (uintptr_t)bytes, size);
}
static __inline__ void rmacheck_check_races(const volatile void* bytes, size_t size) {
  rmacheck_tell_(6, (uintptr_t)bytes, size);
}

/* The MPI calls of this process between these two test error handling, and may be illegal or fail.
 */
static __inline__ void rmacheck_expect_errors(void) { rmacheck_tell_(7, 0, 0); }
static __inline__ void rmacheck_check_errors(void) { rmacheck_tell_(8, 0, 0); }

#endif
