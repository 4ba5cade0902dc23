// What the program itself looks for: by way of `rmacheck cc`, rmacheck.h, or its OpenMP runtime.
#include <dlfcn.h>

#include "recorder/preload/interface.h"
#include "recorder/preload/loader.h"

namespace rmacheck::recorder {

#pragma GCC visibility push(default)
extern "C" {

const instrument::Hooks* rmacheck_attach_module(Word address) {
  AttachIfMpiIsLoaded();
  const Observer* recorder = observer.load(std::memory_order_acquire);
  return recorder != nullptr ? recorder->attach_module(address) : nullptr;
}

void rmacheck_declare(int what, Word first, Word second) {
  const Observer* recorder = observer.load(std::memory_order_acquire);
  if (recorder == nullptr || this_thread.busy) return;
  recorder->declare(static_cast<instrument::Declaration>(what), first, second, RMACHECK_ORIGIN());
}

void* ompt_start_tool(unsigned version, const char* runtime) {
  const ThreadObserver* recorder = thread_observer.load();
  if (recorder != nullptr && recorder->openmp_tool != nullptr) return recorder->openmp_tool;
  const auto next = reinterpret_cast<decltype(&ompt_start_tool)>(dlsym(RTLD_NEXT, __func__));
  if (next != nullptr) return next(version, runtime);
  dlerror();
  return nullptr;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::recorder
