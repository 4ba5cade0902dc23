#include "mpilib/ranks/worker.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cstring>
#include <stdexcept>

#include "mpilib/ranks/arena.h"
#include "mpilib/ranks/coroutines.h"
#include "mpilib/ranks/stage.h"
#include "recorder/preload/lookup.h"

namespace rmacheck::mpilib {

namespace {

// These look at all variables at each switch, and so learn which ones libc and the recorder write.
constexpr int kCarefulRuns = 8;

// It keeps its copy outside the arenas.
class Snapshot {
 public:
  explicit Snapshot(std::span<char> bytes)
      : bytes_(bytes),
        copy_(mmap(nullptr, bytes.size() + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                   -1, 0)) {
    if (copy_ == MAP_FAILED) throw std::bad_alloc();
    std::memcpy(copy_, bytes.data(), bytes.size());
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  void Restore() const { std::memcpy(bytes_.data(), copy_, bytes_.size()); }

 private:
  std::span<char> bytes_;
  void* copy_;
};

class Rewinder final : public Stage {
 public:
  Rewinder(Coroutines& coroutines, const Modules& modules)
      : coroutines_(coroutines), heap_(library_arena.used()), variables_(modules.of_library) {}

  [[nodiscard]] Rank ranks() const override { return job->scheduler.ranks(); }
  bool Resume(Rank rank) override { return coroutines_.Resume(rank); }
  [[nodiscard]] bool HasEnded(Rank rank) const override { return job->scheduler.HasEnded(rank); }
  [[nodiscard]] bool HasSucceeded() const override { return job->scheduler.HasSucceeded(); }
  [[nodiscard]] bool HasChangedFiles() const override { return job->has_changed_files; }
  void Read(Rank rank, std::int64_t address, std::span<char> bytes) override {
    coroutines_.Read(rank, {address, address + std::ssize(bytes)}, bytes.data());
  }

  bool Rewind() override {
    const bool missed = coroutines_.memory().Scan(/*only_program=*/false) && runs_ >= kCarefulRuns;
    if (++runs_ == kCarefulRuns) coroutines_.ScanOnlyProgram();
    coroutines_.memory().Reset();

    program_arena.Wipe(0);
    exposed_arena.Wipe(0);
    library_arena.Wipe(heap_.size());
    heap_.Restore();
    variables_.Restore();
    return !missed;
  }

  const char* ModuleOf(std::uintptr_t address, std::uintptr_t& load_bias) const override {
    Dl_info symbol{};
    link_map* module = nullptr;
    if (dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&module),
                RTLD_DL_LINKMAP) == 0)
      return nullptr;
    load_bias = module->l_addr;
    return module->l_name;
  }

 private:
  Coroutines& coroutines_;
  Snapshot heap_;
  Snapshot variables_;
  std::int64_t runs_ = 0;
};

}  // namespace

void RefuseToServe(int socket, std::string_view reason) {
  const std::string reply = std::string(kBytesOfSize, '\0').append(reason);
  _exit(write(socket, reply.data(), reply.size()) > 0 ? 0 : 1);
}

void ServeAsWorker(const Program& program, const Modules& modules, int socket) {
  char path[PATH_MAX];
  recorder::NameSibling(&this_rank, "librmacheck_worker", "", path);
  void* const worker = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
  if (worker == nullptr) throw std::runtime_error(dlerror());
  const auto open =
      reinterpret_cast<decltype(&rmacheck_open_worker)>(dlsym(worker, kOpenWorkerSymbol));
  const auto serve = reinterpret_cast<decltype(&rmacheck_serve)>(dlsym(worker, kServeSymbol));
  rmacheck_simulator.host = open(socket);
  Coroutines coroutines(program, modules);
  is_busy = true;
  Rewinder stage(coroutines, modules);
  serve(stage);
  _exit(0);
}

}  // namespace rmacheck::mpilib
