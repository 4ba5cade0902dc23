// The wrappers of libc's string and file functions, whose own accesses are not instrumented.
#include <sys/types.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "recorder/instrument/runtime.h"

namespace rmacheck::instrument {

extern "C" {

#define WRAPPER(Result, name, ...)   \
  Result __real_##name(__VA_ARGS__); \
  Result __wrap_##name(__VA_ARGS__)

WRAPPER(void, bzero, void* to, std::size_t size) {
  Tell(hooks.store_range, to, size, RMACHECK_PLACE());
  __real_bzero(to, size);
}

// The result depends on nothing after the first difference.
WRAPPER(int, memcmp, const char* left, const char* right, std::size_t size) {
  if (hooks.load_range != nullptr) {
    const std::size_t equal = std::mismatch(left, left + size, right).first - left;
    Tell(hooks.load_range, left, std::min(equal + 1, size), RMACHECK_PLACE());
    Tell(hooks.load_range, right, std::min(equal + 1, size), RMACHECK_PLACE());
  }
  return __real_memcmp(left, right, size);
}

WRAPPER(std::size_t, strlen, const char* text) {
  const std::size_t length = __real_strlen(text);
  Tell(hooks.load_range, text, length + 1, RMACHECK_PLACE());
  return length;
}

WRAPPER(char*, strcpy, char* to, const char* from) {
  const std::size_t size = __real_strlen(from) + 1;
  Tell(hooks.load_range, from, size, RMACHECK_PLACE());
  Tell(hooks.store_range, to, size, RMACHECK_PLACE());
  return __real_strcpy(to, from);
}

WRAPPER(char*, strncpy, char* to, const char* from, std::size_t size) {
  std::size_t length = 0;
  while (length < size && from[length] != '\0') ++length;
  Tell(hooks.load_range, from, std::min(length + 1, size), RMACHECK_PLACE());
  Tell(hooks.store_range, to, size, RMACHECK_PLACE());
  return __real_strncpy(to, from, size);
}

#define STREAM(name, hook)                                                                     \
  WRAPPER(std::size_t, name, void* items, std::size_t size, std::size_t count, void* stream) { \
    const std::size_t done = __real_##name(items, size, count, stream);                        \
    Tell(hooks.hook, items, size* done, RMACHECK_PLACE());                                     \
    return done;                                                                               \
  }
#define FILE_ACCESS(name, hook, parameters, ...)                   \
  WRAPPER(ssize_t, name, __VA_ARGS__) {                            \
    const ssize_t done = __real_##name parameters;                 \
    if (done > 0) Tell(hooks.hook, bytes, done, RMACHECK_PLACE()); \
    return done;                                                   \
  }
#define FILE_ACCESSES(name, hook)                                                                  \
  FILE_ACCESS(name, hook, (file, bytes, size), int file, void* bytes, std::size_t size)            \
  FILE_ACCESS(p##name, hook, (file, bytes, size, at), int file, void* bytes, std::size_t size,     \
              off_t at)                                                                            \
  FILE_ACCESS(p##name##64, hook, (file, bytes, size, at), int file, void* bytes, std::size_t size, \
              std::int64_t at)

STREAM(fread, store_range)
STREAM(fwrite, load_range)
FILE_ACCESSES(read, store_range)
FILE_ACCESSES(write, load_range)

}  // extern "C"

}  // namespace rmacheck::instrument
