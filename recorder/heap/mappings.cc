#include "recorder/heap/mappings.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>
#include <string_view>

#include "recorder/heap/heap_hooks.h"
#include "recorder/process/modules.h"
#include "traces/known_libraries.h"
#include "traces/site.h"

namespace rmacheck::recorder {
namespace {

decltype(&mmap) next_mmap = nullptr;
decltype(&munmap) next_munmap = nullptr;

bool IsProgramRunning() {
  return this_thread.depth == 0 && !this_thread.busy && !this_thread.foreign &&
         observer.load() != nullptr;
}

void* Map(void* address, std::size_t size, int protection, int flags, int file, off_t offset) {
  void* const mapping = next_mmap(address, size, protection, flags, file, offset);
  // A fixed one is part of something larger.
  if (mapping != MAP_FAILED && (flags & MAP_FIXED) == 0 && IsProgramRunning())
    OnAllocated(mapping, size, Allocator::kMap, /*blank=*/false, RMACHECK_ORIGIN());
  return mapping;
}

int Unmap(void* address, std::size_t size) {
  if (IsProgramRunning()) OnUnmapping(address, size, RMACHECK_ORIGIN());
  return next_munmap(address, size);
}

class ModuleTables {
 public:
  explicit ModuleTables(const dl_phdr_info& module) : bias_(module.dlpi_addr) {
    const Word page = sysconf(_SC_PAGESIZE);
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const Word begin = bias_ + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(begin);
      if (segment.p_type == PT_GNU_RELRO)
        read_only_ = {begin / page * page, (begin + segment.p_memsz) / page * page};
    }
  }

  // The slots that a table of relocations has the loader fill with the two functions.
  void Redirect(int table, int size) const {
    for (const auto& relocation :
         std::span(At<ElfW(Rela)>(table), Value(size) / sizeof(ElfW(Rela)))) {
      const std::string_view name =
          At<char>(DT_STRTAB) + At<ElfW(Sym)>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)].st_name;
      if (name != "mmap" && name != "mmap64" && name != "munmap") continue;
      const Word slot = bias_ + relocation.r_offset;
      const auto protect = [&](int protection) {
        return !read_only_.Contains(slot) || mprotect(reinterpret_cast<void*>(read_only_.begin),
                                                      read_only_.size(), protection) == 0;
      };
      if (!protect(PROT_READ | PROT_WRITE)) continue;
      *reinterpret_cast<void**>(slot) =
          name == "munmap" ? reinterpret_cast<void*>(Unmap) : reinterpret_cast<void*>(Map);
      protect(PROT_READ);
    }
  }

 private:
  [[nodiscard]] Word Value(int tag) const {
    for (const auto* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }
  // The loader has added the bias, unless the table is read-only.
  template <typename T>
  [[nodiscard]] const T* At(int tag) const {
    return reinterpret_cast<const T*>(Value(tag) + (Value(tag) < bias_ ? bias_ : 0));
  }

  Word bias_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  Range read_only_;
};

}  // namespace

void WatchMappings() {
  next_mmap = reinterpret_cast<decltype(&mmap)>(FindNextFunction("mmap"));
  next_munmap = reinterpret_cast<decltype(&munmap)>(FindNextFunction("munmap"));
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void*) {
        if (LibraryOf({.module = module->dlpi_name}) != Library::kNone) return 0;
        const ModuleTables tables(*module);
        tables.Redirect(DT_JMPREL, DT_PLTRELSZ);
        tables.Redirect(DT_RELA, DT_RELASZ);
        return 0;
      },
      nullptr);
}

}  // namespace rmacheck::recorder
