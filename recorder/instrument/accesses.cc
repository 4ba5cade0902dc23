// The functions that -fsanitize=thread makes GCC and Clang call for loads, stores and functions,
// and the wrappers of memcpy and its like.
#include <dlfcn.h>

#include <cerrno>
#include <cstddef>

#include "recorder/instrument/runtime.h"

namespace rmacheck::instrument {

Hooks hooks;

namespace {

void TellCopy(void* to, const void* from, std::size_t size, Word place) {
  Tell(hooks.load_range, from, size, place);
  Tell(hooks.store_range, to, size, place);
}

}  // namespace

extern "C" {

void __tsan_init() {
  static bool done;
  if (done) return;
  done = true;
  const int saved_errno = errno;
  const auto attach = reinterpret_cast<AttachFunction>(dlsym(RTLD_DEFAULT, kAttachSymbol));
  if (attach == nullptr) {
    dlerror();
  } else if (const Hooks* recorder = attach(ToWord(&hooks))) {
    hooks = *recorder;
  }
  errno = saved_errno;
}

void __tsan_func_entry(void* return_address) {
  if (hooks.enter != nullptr)
    hooks.enter(ToWord(__builtin_dwarf_cfa()), ToWord(return_address), RMACHECK_PLACE());
}

void __tsan_func_exit() {
  if (hooks.leave != nullptr) hooks.leave(RMACHECK_PLACE());
}

#define ACCESS(name, hook, size) \
  void __tsan_##name(const void* address) { Tell(hooks.hook, address, size, RMACHECK_PLACE()); }
#define ACCESSES(prefix, size)                             \
  ACCESS(prefix##read##size, load, size)                   \
  ACCESS(prefix##write##size, store, size)                 \
  ACCESS(prefix##volatile_read##size, volatile_load, size) \
  ACCESS(prefix##volatile_write##size, store, size)
#define SIZE(size) ACCESSES(, size) ACCESSES(unaligned_, size)
SIZE(1)
SIZE(2)
SIZE(4)
SIZE(8)
SIZE(16)
ACCESS(vptr_read, load, sizeof(void*))
ACCESS(vptr_update, store, sizeof(void*))

void __tsan_read_range(const void* address, std::size_t size) {
  Tell(hooks.load_range, address, size, RMACHECK_PLACE());
}

void __tsan_write_range(const void* address, std::size_t size) {
  Tell(hooks.store_range, address, size, RMACHECK_PLACE());
}

// gcc/loop_ranges.cc calls these two.
#define LOOP(name, writes)                                                                         \
  void name(Word address, Word size, Word step, Word count, Word outer_step, Word outer_count) {   \
    if (hooks.loop != nullptr)                                                                     \
      hooks.loop({address, size, step, count, outer_step, outer_count}, writes, RMACHECK_PLACE()); \
  }
LOOP(__rmacheck_loop_loads, false)
LOOP(__rmacheck_loop_stores, true)

void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}

#define COPY(name, real)                                     \
  void* name(void* to, const void* from, std::size_t size) { \
    TellCopy(to, from, size, RMACHECK_PLACE());              \
    return real(to, from, size);                             \
  }
#define CHECKED_COPY(name)                                                              \
  void* __real_##name(void* to, const void* from, std::size_t size, std::size_t room);  \
  void* __wrap_##name(void* to, const void* from, std::size_t size, std::size_t room) { \
    TellCopy(to, from, size, RMACHECK_PLACE());                                         \
    return __real_##name(to, from, size, room);                                         \
  }
#define FILL(name)                                       \
  void* name(void* to, int byte, std::size_t size) {     \
    Tell(hooks.store_range, to, size, RMACHECK_PLACE()); \
    return __real_memset(to, byte, size);                \
  }

void* __real_memcpy(void* to, const void* from, std::size_t size);
void* __real_memmove(void* to, const void* from, std::size_t size);
void* __real_memset(void* to, int byte, std::size_t size);
void* __real___memset_chk(void* to, int byte, std::size_t size, std::size_t room);

COPY(__wrap_memcpy, __real_memcpy)
COPY(__wrap_memmove, __real_memmove)
COPY(__tsan_memcpy, __real_memcpy)
COPY(__tsan_memmove, __real_memmove)
CHECKED_COPY(__memcpy_chk)
CHECKED_COPY(__memmove_chk)
FILL(__wrap_memset)
FILL(__tsan_memset)

void* __wrap___memset_chk(void* to, int byte, std::size_t size, std::size_t room) {
  Tell(hooks.store_range, to, size, RMACHECK_PLACE());
  return __real___memset_chk(to, byte, size, room);
}

}  // extern "C"

}  // namespace rmacheck::instrument
