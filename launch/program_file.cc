#include "launch/program_file.h"

#include <fcntl.h>
#include <link.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <string_view>

#include "launch/descriptor.h"
#include "traces/launchers.h"
#include "traces/shell_words.h"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT: the linker's name for this program's header

namespace rmacheck {
namespace {

namespace fs = std::filesystem;

class Elf {
 public:
  explicit Elf(std::string_view bytes) : bytes_(bytes), header_(At<ElfW(Ehdr)>(0)) {}

  [[nodiscard]] Linkage Classify() const {
    if (std::memcmp(header_.e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
        header_.e_machine != __ehdr_start.e_machine)
      return Linkage::kNotNative;
    // Even without symbols, a library's messages name its functions.
    if (!HasInterpreter())
      return bytes_.find("MPI_Init") != bytes_.npos ||
                     bytes_.find("shmem_barrier_all") != bytes_.npos
                 ? Linkage::kStaticMpi
                 : Linkage::kStaticWithoutMpi;
    bool imports = false;
    bool defines = false;
    ForEachSymbol([&](std::string_view name, bool defined) {
      imports |= !defined && name.size() >= 8 && strncasecmp(name.data(), "MPI_Init", 8) == 0;
      imports |= !defined && (name.starts_with("shmem_init") || name == "start_pes");
      defines |= defined && name == "PMPI_Init";
    });
    return defines ? Linkage::kStaticMpi : imports ? Linkage::kDynamicMpi : Linkage::kDynamicOther;
  }

 private:
  // Zero beyond the end.
  template <typename T>
  [[nodiscard]] T At(std::uint64_t offset) const {
    T value{};
    if (offset < bytes_.size()) bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
  }

  [[nodiscard]] std::string_view Contents(const ElfW(Shdr) & section) const {
    return bytes_.substr(std::min<std::uint64_t>(section.sh_offset, bytes_.size()),
                         section.sh_size);
  }

  [[nodiscard]] ElfW(Shdr) Section(std::size_t number) const {
    return At<ElfW(Shdr)>(header_.e_shoff + number * sizeof(ElfW(Shdr)));
  }

  [[nodiscard]] bool HasInterpreter() const {
    for (std::size_t number = 0; number < header_.e_phnum; ++number) {
      if (At<ElfW(Phdr)>(header_.e_phoff + number * sizeof(ElfW(Phdr))).p_type == PT_INTERP)
        return true;
    }
    return false;
  }

  template <typename Visit>
  void ForEachSymbol(Visit visit) const {
    for (std::size_t number = 0; number < header_.e_shnum; ++number) {
      const ElfW(Shdr) table = Section(number);
      if (table.sh_type != SHT_DYNSYM && table.sh_type != SHT_SYMTAB) continue;
      const std::string_view names = Contents(Section(table.sh_link));
      for (std::size_t at = 0; at < Contents(table).size(); at += sizeof(ElfW(Sym))) {
        const auto symbol = At<ElfW(Sym)>(table.sh_offset + at);
        const std::string_view name =
            names.substr(std::min<std::size_t>(symbol.st_name, names.size()));
        visit(name.substr(0, name.find('\0')), symbol.st_shndx != SHN_UNDEF);
      }
    }
  }

  std::string_view bytes_;
  ElfW(Ehdr) header_;
};

bool IsExecutableFile(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Linkage ExamineProgram(const fs::path& file) {
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) return Linkage::kNotNative;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.get(), 0);
  if (mapping == MAP_FAILED) return Linkage::kNotNative;
  const Linkage linkage = Elf({static_cast<const char*>(mapping), size}).Classify();
  munmap(mapping, size);
  const bool privileged = ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
                          ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid());
  return privileged && linkage != Linkage::kNotNative ? Linkage::kPrivileged : linkage;
}

std::string DescribeObstacle(const std::string& name, Linkage linkage) {
  if (linkage == Linkage::kPrivileged) {
    return name + " is set-user-ID or set-group-ID, so LD_PRELOAD is ignored; record a plain copy";
  }
  if (linkage != Linkage::kStaticMpi) return "";
  return name +
         " has MPI linked in statically, where the recorder cannot get between; link it to the "
         "shared library: drop -static, or on a Cray set CRAYPE_LINK_TYPE=dynamic";
}

fs::path FindProgram(const std::string& word, const fs::path& folder) {
  const char* const path = word.find('/') == std::string::npos ? std::getenv("PATH") : nullptr;
  // Launchers also look in the current folder.
  std::istringstream places(std::string(path != nullptr ? path : ".") + ":.");
  for (std::string place; std::getline(places, place, ':');) {
    if (IsExecutableFile(folder / place / word)) return folder / place / word;
  }
  return {};
}

std::string ExplainMissedLaunch(const std::vector<std::string>& words, const fs::path& folder) {
  for (const std::string& word : words) {
    if (IsLauncher(word)) continue;
    const Linkage linkage = ExamineProgram(FindProgram(word, folder));
    if (linkage == Linkage::kDynamicMpi) {
      return word +
             " never ran with the recorder: if it did run, its launcher dropped LD_PRELOAD or its "
             "node cannot see this installation and folder; put rmacheck after the launcher, as "
             "in: srun rmacheck record -o DIR -- " +
             QuotedForShell({word});
    }
    if (std::string obstacle = DescribeObstacle(word, linkage); !obstacle.empty()) return obstacle;
  }
  return "";
}

}  // namespace rmacheck
