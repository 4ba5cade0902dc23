// Finding symbols, also in modules that were loaded with RTLD_LOCAL. It needs libc alone.
#pragma once

#include <limits.h>
#include <link.h>
#include <cstdio>
#include <cstring>

#include "traces/mpi_abi.h"
#include "traces/notes.h"

namespace rmacheck::recorder {

inline bool IsOurs(const void* address) {
  const char* const file = FileOfModule(address);
  return file != nullptr && IsOwnModule(file);
}

// Unlike dlsym, it leaves no error behind for the program's next dlerror.
inline void* Lookup(void* scope, const char* name) {
  void* address = dlsym(scope, name);
  if (address == nullptr) dlerror();
  return address;
}

// False past the last module. dlopen must not be called from within dl_iterate_phdr.
inline bool CopyModuleName(int position, char (&name)[PATH_MAX]) {
  struct Search {
    int remaining;
    char* name;
  } search{position, name};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    auto* search = static_cast<Search*>(data);
    if (search->remaining-- > 0) return 0;
    std::snprintf(search->name, PATH_MAX, "%s", module->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(visit, &search) != 0;
}

// The handle stays open, so that the definition cannot be unloaded.
inline void* OpenModuleThatReaches(const char* symbol) {
  char name[PATH_MAX];
  for (int position = 1; CopyModuleName(position, name); ++position) {
    void* module = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (module == nullptr) {
      dlerror();
      continue;
    }
    void* address = Lookup(module, symbol);
    if (address != nullptr && !IsOurs(address)) return module;
    dlclose(module);
  }
  return nullptr;
}

// The path of a file in the folder that the library with `own_address` was loaded from.
inline void NameSibling(const void* own_address, const char* stem, const char* abi,
                        char (&path)[PATH_MAX]) {
  const char* const self = FileOfModule(own_address);
  const char* const slash = std::strrchr(self, '/');
  std::snprintf(path, sizeof path, "%.*s%s%s.so", slash ? static_cast<int>(slash + 1 - self) : 0,
                self, stem, abi);
}

}  // namespace rmacheck::recorder
