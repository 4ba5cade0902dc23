#include "traces/known_libraries.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string_view>
#include <vector>

#include "traces/site.h"

namespace rmacheck {
namespace {

using Patterns = std::vector<std::string_view>;

// In a pattern, a star stands for any text.
bool Matches(std::string_view text, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  text.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

bool MatchesAny(std::string_view text, const Patterns& patterns) {
  return std::ranges::any_of(patterns, [&](auto pattern) { return Matches(text, pattern); });
}

// Sites install libraries anywhere, and a static one has only its files and functions to show.
struct Marks {
  Library library;
  Patterns modules;  // base names
  Patterns files;    // base names
  Patterns functions;
  Patterns symbols;  // functions that count only without a file, as a user might choose the name
  Patterns paths;    // of the module or the file
  LibraryFacts facts;
};

constexpr std::uint16_t kOfAll = kKeepsObjects | kOwnsItsFiles;
constexpr std::uint16_t kOfArmci = kOfAll | kAccumulatesBytes | kPutsByAccumulates;

const std::vector<Marks>& AllMarks() {
  // Never destroyed, as the recorder asks until its process ends.
  static const auto& kMarks = *new std::vector<Marks>{
      {.library = Library::kMpi,
       .modules = {"libmpi.*",     "libmpi_*",     "libmpich*", "libmpifort*", "libmpicxx*",
                   "libopen-pal*", "libopen-rte*", "libompi*",  "libmca_*",    "mca_*",
                   "libpmix*",     "libucp.*",     "libuct.*",  "libucs.*",    "libucm.*",
                   "libfabric.*",  "librmacheck*", "libevent*", "liboshmem.*", "libsma.*"},
       .files = {"rmacheck.h", "rmacheck.f90"},
       // MPI reserves these names, so they are a profiling tool's, even inside the program.
       .functions = {"MPI_*", "__wrap_MPI_*", "__wrap_PMPI_*"}},
      {.library = Library::kSystem,
       .modules = {"libc.so*", "libc-2.*", "libstdc++.*", "libc++.*", "libgcc_s.*", "libgfortran*",
                   "libpthread*", "libgomp.*", "libgomp-*", "libomp.*", "libiomp5.*", "libdl.*",
                   "ld-linux*", "ld64.*", "linux-vdso*", "libpython3*", "python", "python3",
                   "python3.*"}},
      {.library = Library::kMpi4py, .paths = {"*/mpi4py/MPI.*"}},
      {.library = Library::kArmci,
       .modules = {"libarmci*", "libcomex*"},
       .functions = {"ARMCI_*", "PARMCI_*", "ARMCII_*", "ARMCIX_*", "armci_msg_*", "parmci_*",
                     "gmr_*", "comex_*"},
       .facts = {.name = "ARMCI",
                 .exemptions = kOfArmci,
                 .window_hint = "epochs_used",
                 .race_advice = "put ARMCI_Barrier or GA_Sync between them; or call ARMCI_Fence "
                                "after the put, and only then tell the other process",
                 .buffer_advice = "call ARMCI_Wait before the buffer is used again"}},
      {.library = Library::kGlobalArrays,
       .modules = {"libga.*", "libga-*", "libga++*"},
       .functions = {"NGA_*", "pnga_*", "wnga_*"},
       .symbols = {"GA_*", "GA::*", "ga_*_", "nga_*_"},
       .paths = {"*/global/src/*api.c", "*/ga++/src/*"},
       // Its frame is the innermost if ARMCI's were left by tail calls.
       .facts = {.name = "Global Arrays",
                 .exemptions = kOfArmci,
                 .race_advice =
                     "put GA_Sync between them, or give the processes patches that do not overlap",
                 .buffer_advice = "call NGA_NbWait before the buffer is used again"}},
      {.library = Library::kCoarrays,
       .modules = {"libcaf_*"},
       .files = {"mpi_caf.c"},
       .functions = {"_gfortran_caf_*"},
       // Its entry points jump to these, and so leave no frame.
       .symbols = {"finalize_internal*", "terminate_internal*", "sync_images_internal*",
                   "internal_co_reduce*", "error_stop_str*"},
       .facts =
           {.name = "OpenCoarrays",
            .exemptions = kOfAll | kCountsOnBuffering | kPollsUnderNoCheck | kAbandonsReceives,
            // Atomics, locks and events go through other functions, which do need their exclusive
            // locks.
            .local_exemptions = kLocksForItself,
            .beneath = {"_gfortran_caf_send", "_gfortran_caf_get"},
            .race_advice =
                "put an image control statement between them, such as sync all or sync images"}},
      {.library = Library::kHdf5,
       .modules = {"libhdf5*"},
       .functions = {"H5FD*"},
       .symbols = {"H5*", "h5*_c", "__h5*_MOD_*"},
       .paths = {"*/src/H5*"},
       .facts = {.name = "HDF5",
                 .exemptions = kOfAll | kCountsOnPosix,
                 .race_advice = "select hyperslabs that do not overlap, or put H5Fflush, a barrier "
                                "and H5Fflush between the two calls"}},
      {.library = Library::kPnetcdf,
       .modules = {"libpnetcdf*"},
       .functions = {"ncmpi_*", "ncmpii_*", "ncmpio_*", "nfmpi_*", "nf90mpi_*", "__pnetcdf_MOD_*",
                     "PnetCDF::*"},
       .facts = {.name = "PnetCDF",
                 .exemptions = kOfAll | kCountsOnPosix,
                 .race_advice = "give the ranks starts and counts that do not overlap, or put "
                                "ncmpi_sync, a barrier and ncmpi_sync between the two calls",
                 .buffer_advice = "call ncmpi_wait_all before the buffer is used again, or write "
                                  "with ncmpi_bput, which copies it"}},
      {.library = Library::kOther,
       .modules = {"libnetcdf*", "libboost_*", "libscalapack*", "libpetsc*", "libadios*",
                   "libdarshan*"},
       .paths = {"/lib/*", "/lib64/*", "/usr/lib*", "/usr/local/lib*", "/usr/include/*",
                 "/usr/local/include/*", "/usr/share/*", "*/include/c++/*", "*/include/boost/*",
                 "*/openmpi/ompi/mpi/cxx/*", "*/site-packages/*", "*/dist-packages/*",
                 "*/lib/python3*", "*/lib64/python3*", "<frozen *"}},
  };
  return kMarks;
}

// A folder that is not absolute may lie anywhere, since a trace may be from another machine.
bool IsInLibraryFolder(std::string_view path) {
  static const auto& kPatterns = *new std::vector<std::string>([] {
    std::vector<std::string> patterns;
    const char* const list = std::getenv(kLibraryFoldersVariable);
    std::istringstream in(list != nullptr ? list : "");
    for (std::string folder; std::getline(in, folder, ':');) {
      std::filesystem::path normal = std::filesystem::path(folder).lexically_normal();
      if (folder.empty()) continue;
      if (normal == "." || *normal.begin() == "..")
        normal = std::filesystem::absolute(normal).lexically_normal();
      patterns.push_back(normal / "*");
      if (normal.is_relative()) patterns.push_back("*" / normal / "*");
    }
    return patterns;
  }());
  return std::ranges::any_of(kPatterns,
                             [&](const std::string& each) { return Matches(path, each); });
}

}  // namespace

const LibraryFacts& FactsOf(Library library) {
  static const LibraryFacts kNothing;
  const auto marks = std::ranges::find(AllMarks(), library, &Marks::library);
  return marks != AllMarks().end() ? marks->facts : kNothing;
}

Library LibraryWithHint(std::string_view key) {
  for (const Marks& marks : AllMarks()) {
    if (!key.empty() && marks.facts.window_hint == key) return marks.library;
  }
  return Library::kNone;
}

Library LibraryOf(const Frame& frame) {
  const std::string_view module = BaseName(frame.module);
  const std::string_view file = BaseName(frame.file);
  // A program may itself be installed among the libraries.
  const bool is_shared = module.find(".so") != std::string_view::npos;
  for (const Marks& marks : AllMarks()) {
    if (MatchesAny(module, marks.modules) || MatchesAny(file, marks.files) ||
        MatchesAny(frame.file, marks.paths) ||
        (is_shared && MatchesAny(frame.module, marks.paths)) ||
        MatchesAny(frame.function, marks.functions) ||
        (file.empty() && MatchesAny(frame.function, marks.symbols))) {
      return marks.library;
    }
  }
  return IsInLibraryFolder(frame.file) || (is_shared && IsInLibraryFolder(frame.module))
             ? Library::kOther
             : Library::kNone;
}

}  // namespace rmacheck
