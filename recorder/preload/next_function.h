// The definitions behind the preloaded library's, of functions that are called where dlsym must not
// be: in a signal handler, or after vfork.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace rmacheck::recorder {

inline void* ModuleOf(const void* address) {
  Dl_info module{};
  dladdr(address, &module);
  return module.dli_fbase;
}

inline void* Next(std::atomic<void*>& next, const char* name) {
  if (next.load(std::memory_order_relaxed) == nullptr) next = dlsym(RTLD_NEXT, name);
  return next.load(std::memory_order_relaxed);
}

}  // namespace rmacheck::recorder

#define DECLARE_NEXT(name) std::atomic<void*> next_##name;
#define FIND_NEXT(name) Next(next_##name, #name);
#define NEXT(name) reinterpret_cast<decltype(&::name)>(Next(next_##name, #name))
