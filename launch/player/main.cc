// The MPI program that `rmacheck conform` launches. Usage: rmacheck-player FOLDER
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "launch/player/interpreter.h"
#include "launch/player/journal.h"
#include "traces/basic_type.h"
#include "traces/library_version.h"

namespace rmacheck::player {
namespace {

constexpr std::size_t kPage = 4096;
// More than any library's MPI_MAX_LIBRARY_VERSION_STRING.
constexpr std::size_t kLongestVersion = 1 << 14;

int journal = -1;

void OnSignal(int signal) {
  Append(journal, Entry::Kind::kKilled, signal);
  _exit(1);
}

// The library's own handlers would spend seconds on a backtrace.
void CatchSignals() {
  static char stack[1 << 16];
  const stack_t alternate{.ss_sp = stack, .ss_size = sizeof stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) {
    sigaction(signal, &action, nullptr);
  }
}

Script ReadScript() {
  std::ifstream in(kScriptFile, std::ios::binary);
  if (!in) throw std::runtime_error("the script cannot be read");
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return DecodeScript(bytes.view());
}

void Introduce(Library& library, int ranks) {
  std::string version(kLongestVersion, '\0');
  int length = 0;
  library.Call("MPI_Get_library_version", {AddressOf(version.data()), AddressOf(&length)});
  Append(journal, Entry::Kind::kRanks, ranks, FirstLineOfVersion(version.c_str()));
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  Append(journal, Entry::Kind::kHost, std::endian::native == std::endian::big ? 1 : 0, host);
  for (Handle handle = kFirstBasicType; IsBasicType(handle); ++handle) {
    const Word type = library[BasicTypeOf(handle).mpi_name];
    int size = 0;
    if (type == 0 || type == library["MPI_DATATYPE_NULL"]) continue;
    library.Call("MPI_Type_size", {type, AddressOf(&size)});
    if (size == BasicTypeOf(handle).size) Append(journal, Entry::Kind::kHasType, handle);
  }
}

void PlayAll(const Script& script, const Setting& setting, int ranks) {
  Library& library = setting.library;
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(script.milliseconds);
  std::vector<Word> memories(ranks);
  for (std::int64_t number = 0; number < std::ssize(script.routines); ++number) {
    const Routine& routine = script.routines[number];
    // Only the pages that are used take up room, and a datatype may span far more.
    const std::size_t size = (routine.memory / kPage + 1) * kPage;
    void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    const auto unmap = [size](void* pages) { munmap(pages, size); };
    const std::unique_ptr<void, decltype(unmap)> memory(start, unmap);
    // A rank whose time is up stops them all.
    const Word mine =
        number > 0 && std::chrono::steady_clock::now() > end ? 0 : AddressOf(memory.get());
    const Word type = library["MPI_AINT"];
    // If another rank hangs, it is for that one to say so.
    alarm(0);
    library.Call("MPI_Allgather", {AddressOf(&mine), 1, type, AddressOf(memories.data()), 1, type,
                                   library["MPI_COMM_WORLD"]});
    if (std::ranges::count(memories, 0) > 0) return;
    Append(journal, Entry::Kind::kBegins, number);
    Play(routine, setting, memories);
    Append(journal, Entry::Kind::kEnds, number);
  }
}

void Main() {
  const Script script = ReadScript();
  for (const auto& [name, value] : script.environment) {
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }
  Library library({script.library, script.prefix},
                  std::filesystem::read_symlink("/proc/self/exe").parent_path());
  library.Call("MPI_Init", {0, 0});
  const Word world = library["MPI_COMM_WORLD"];
  int rank = 0;
  int ranks = 0;
  library.Call("MPI_Comm_rank", {world, AddressOf(&rank)});
  library.Call("MPI_Comm_size", {world, AddressOf(&ranks)});
  const std::string path = kJournalFile + std::to_string(rank);
  journal = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (journal < 0) {
    throw std::runtime_error(errno == EEXIST ? "the launcher does not belong to this MPI library: "
                                               "name the right one with --library"
                                             : path + ": " + std::strerror(errno));
  }
  CatchSignals();
  for (const Word comm : {world, library["MPI_COMM_SELF"]}) {
    library.Call("MPI_Comm_set_errhandler", {comm, library["MPI_ERRORS_RETURN"]});
  }
  Introduce(library, ranks);
  PlayAll(script, {library, journal, rank}, ranks);
  alarm(0);
  library.Call("MPI_Finalize", {});
}

}  // namespace
}  // namespace rmacheck::player

int main(int argc, char** argv) {
  try {
    if (argc != 2 || chdir(argv[1]) != 0) {
      throw std::runtime_error(
          "rmacheck conform's folder cannot be entered; every node must see it");
    }
    rmacheck::player::Main();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s%s\n", rmacheck::player::kComplaintMark, error.what());
    return 2;
  }
}
