#include "recorder/process/modules.h"

#include <limits.h>
#include <pthread.h>
#include <sys/auxv.h>

#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include <span>

namespace rmacheck::recorder {

Range RangeOf(const dl_phdr_info& module) {
  Range range{.begin = ~Word{0}, .end = 0};
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    range.begin = std::min<Word>(range.begin, module.dlpi_addr + segment.p_vaddr);
    range.end = std::max<Word>(range.end, module.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return range.end == 0 ? Range{} : range;
}

namespace {

// Unlike dladdr, this does not wait for a thread that is running a library's constructors.
std::optional<Module> FindAsLoaded(Word address) {
  struct Search {
    Word address;
    std::optional<Module> found;
  } search{address};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto* search = static_cast<Search*>(data);
    const Range range = RangeOf(*module);
    if (!range.Contains(search->address)) return 0;
    search->found = Module{module->dlpi_name, module->dlpi_addr, range};
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

std::string RealPath(const char* name, const std::string& otherwise) {
  char path[PATH_MAX];
  return realpath(name, path) != nullptr ? path : otherwise;
}

}  // namespace

std::optional<Module> FindModule(Word address) {
  std::optional<Module> module = FindAsLoaded(address);
  if (!module || module->path.starts_with('/')) return module;
  // A program with thousands of call sites asks for it at each frame.
  static const auto& executable = *new std::string(RealPath("/proc/self/exe", ""));
  module->path = module->path.empty() ? executable : RealPath(module->path.c_str(), module->path);
  return module;
}

Range ModuleRange(Word address) { return FindAsLoaded(address).value_or(Module{}).range; }

Range ExecutableRange() { return ModuleRange(getauxval(AT_ENTRY)); }

Range ThreadStack() {
  // With no limit on its size, the main stack is said to reach down to the heap.
  constexpr std::size_t kLargest = 1 << 28;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const Word end = reinterpret_cast<Word>(lowest) + size;
  return {end - std::min(size, kLargest), end};
}

std::vector<Range> ThreadLocalRanges() {
  std::vector<Range> ranges;
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    const auto begin = reinterpret_cast<Word>(module->dlpi_tls_data);
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_TLS && begin != 0)
        static_cast<std::vector<Range>*>(data)->push_back({begin, begin + segment.p_memsz});
    }
    return 0;
  };
  dl_iterate_phdr(visit, &ranges);
  return ranges;
}

// glibc 2.28 has no gettid.
bool IsMainThread() { return syscall(SYS_gettid) == getpid(); }

}  // namespace rmacheck::recorder
