#include "mpilib/ranks/modules.h"

#include <unistd.h>
#include <algorithm>
#include <set>
#include <string_view>

#include "mpilib/preload/interface.h"
#include "mpilib/ranks/thread_locals.h"

namespace rmacheck::mpilib {

namespace {

// A switch of coroutines looks through all of these bytes.
constexpr std::size_t kMostPrivateBytes = 2 << 20;

// What acts on a whole process, or brings in code that was not surveyed.
constexpr std::string_view kProcessCalls[] = {
    "pthread_create", "thrd_create", "execv",           "execve",
    "execvp",         "execl",       "execlp",          "dlopen",
    "fork",           "chdir",       "fchdir",          "dup2",
    "dup3",           "freopen",     "freopen64",       "getpid",
    "signal",         "sigaction",   "alarm",           "flock",
    "timer_create",   "setitimer",   "lockf",           "sem_wait",
    "setrlimit",      "setrlimit64", "_gfortran_getpid"};
constexpr std::string_view kStartOfStdThread = "_ZNSt6thread15_M_start_thread";

// They import some of those, but call them only when the program asks.
constexpr std::string_view kRuntimes[] = {
    "libc.so",       "libm.so",  "libstdc++.so", "libgcc_s.so", "libgfortran.so", "libquadmath.so",
    "libpthread.so", "libdl.so", "librt.so",     "librmacheck", "libmpi"};

struct Module {
  dl_phdr_info info;
  std::string_view name;
  std::string_view strings;  // of its dynamic symbols
  std::vector<std::string_view> needed;
  std::span<void (*)()> destructors;
  std::span<char> variables;
  std::span<char> thread_locals;
  // The table of the functions that it calls. The loader fills it in alike for all ranks.
  Word bindings_begin = 0;
  Word bindings_size = 0;

  [[nodiscard]] bool IsRuntime() const {
    return std::ranges::any_of(kRuntimes,
                               [&](std::string_view each) { return name.starts_with(each); });
  }
  // Empty if it has none.
  [[nodiscard]] std::string_view FindProcessCall() const {
    for (const std::string_view call : kProcessCalls) {
      if (strings.find(std::string(call) + '\0') != strings.npos) return call;
    }
    return strings.find(kStartOfStdThread) != strings.npos ? "std::thread" : "";
  }
  [[nodiscard]] bool Holds(const void* address) const {
    return reinterpret_cast<Word>(address) - reinterpret_cast<Word>(variables.data()) <
           variables.size();
  }
};

void ReadDynamicSection(const ElfW(Dyn) * entries, Module& module) {
  const auto value = [&](int tag) -> Word {
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  };
  // The loader has made this address absolute, unless the section is read-only.
  const Word bias = module.info.dlpi_addr;
  const Word strings = value(DT_STRTAB) + (value(DT_STRTAB) < bias ? bias : 0);
  module.strings = {reinterpret_cast<const char*>(strings), value(DT_STRSZ)};
  if (value(DT_SONAME) != 0) module.name = &module.strings[value(DT_SONAME)];
  module.destructors = {reinterpret_cast<void (**)()>(bias + value(DT_FINI_ARRAY)),
                        value(DT_FINI_ARRAYSZ) / sizeof(Word)};
  constexpr Word kReservedBindings = 3;
  module.bindings_begin = value(DT_PLTGOT) + (value(DT_PLTGOT) < bias ? bias : 0);
  module.bindings_size =
      (kReservedBindings + value(DT_PLTRELSZ) / sizeof(ElfW(Rela))) * sizeof(Word);
  for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) module.needed.emplace_back(&module.strings[entry->d_un.d_val]);
  }
}

Module Describe(const dl_phdr_info& info) {
  Module module{.info = info, .name = info.dlpi_name};
  module.name.remove_prefix(module.name.rfind('/') + 1);
  Word begin = ~Word{0}, end = 0, read_only_end = 0;
  for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const Word address = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC)
      ReadDynamicSection(reinterpret_cast<const ElfW(Dyn)*>(address), module);
    if (segment.p_type == PT_TLS) module.thread_locals = {ThreadLocalsOf(info), segment.p_memsz};
    if (segment.p_type == PT_GNU_RELRO) read_only_end = address + segment.p_memsz;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    // Where there are two, the first is read-only by now.
    begin = address;
    end = address + segment.p_memsz;
  }
  begin = std::max(begin, read_only_end);
  if (begin - module.bindings_begin < module.bindings_size)
    begin = module.bindings_begin + module.bindings_size;
  if (begin < end) module.variables = {reinterpret_cast<char*>(begin), end - begin};
  return module;
}

std::vector<Module> ListModules() {
  std::vector<Module> modules;
  const auto visit = [](dl_phdr_info* info, std::size_t, void* data) {
    static_cast<std::vector<Module>*>(data)->push_back(Describe(*info));
    return 0;
  };
  dl_iterate_phdr(visit, &modules);
  return modules;
}

// The libraries that are never started, and what they bring in.
std::set<std::string_view> ListIdle(const std::vector<Module>& modules) {
  std::vector<std::string_view> idle;
  for (const Module& module : modules) {
    for (const std::string_view name : {"libmpi.so", "libmpich.so", "liboshmem.so", "libsma.so"}) {
      if (module.name.starts_with(name)) idle.push_back(module.name);
    }
  }
  for (std::size_t next = 0; next < idle.size(); ++next) {
    for (const std::string_view name :
         std::ranges::find(modules, idle[next], &Module::name)->needed) {
      const auto needed = std::ranges::find(modules, name, &Module::name);
      if (needed != modules.end() && !needed->IsRuntime() && std::ranges::count(idle, name) == 0)
        idle.push_back(name);
    }
  }
  return {idle.begin(), idle.end()};
}

}  // namespace

Modules SurveyModules() {
  const std::vector<Module> modules = ListModules();
  const std::set<std::string_view> idle = ListIdle(modules);
  static int own_variable;
  Modules survey{.variables = {{CloseEarlyHeap()}}};
  for (const Module& module : modules) {
    if (module.Holds(&own_variable)) survey.of_library = module.variables;
    if (module.Holds(&own_variable) || module.Holds(&this_rank) || module.name.starts_with("ld-") ||
        module.name.starts_with("linux-vdso") || idle.contains(module.name))
      continue;
    for (const std::span<char> bytes : {module.variables, module.thread_locals}) {
      if (!bytes.empty()) survey.variables.push_back({bytes, !module.IsRuntime()});
    }
    survey.destructors.insert(survey.destructors.end(), module.destructors.rbegin(),
                              module.destructors.rend());
    if (const std::string_view call = module.FindProcessCall();
        !call.empty() && !module.IsRuntime()) {
      survey.why_processes =
          (module.name.empty() ? "it" : std::string(module.name)) + " uses " + std::string(call);
    }
  }
  std::size_t total = 0;
  for (const Segment& segment : survey.variables) total += segment.bytes.size();
  if (total > kMostPrivateBytes) survey.why_processes = "it has more than 2 MB of static variables";
  return survey;
}

}  // namespace rmacheck::mpilib
