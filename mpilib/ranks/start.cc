#include "mpilib/ranks/start.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "mpilib/ranks/arena.h"
#include "mpilib/ranks/coroutines.h"
#include "mpilib/ranks/processes.h"
#include "mpilib/ranks/worker.h"
#include "traces/notes.h"

namespace rmacheck::mpilib {

constinit Job* job = nullptr;

namespace {

std::uint64_t NumberIn(const char* variable, std::uint64_t otherwise) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

void Yield() {
  const InsideLibrary inside;
  job->Yield();
}

bool IsDebugged() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("TracerPid:")) return !line.ends_with("\t0");
  }
  return false;
}

void PrepareProcess() {
  // Each rank keeps its trace open, and perhaps files of its own.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  // The network libraries behind the real MPI have set handlers that expect it to be running.
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) signal(crash, SIG_DFL);
  // A failed lookup leaves a text in libc's heap, which each rank would free. The second call does.
  dlerror();
  dlerror();
}

void Start(const Program* program, void (*prepare)()) {
  const bool steered = std::getenv(kSteeringVariable) != nullptr;
  job = new Job(static_cast<Rank>(NumberIn(kRanksVariable, 1)),
                steered ? std::nullopt : std::optional(NumberIn(kSeedVariable, 0)));
  rmacheck_simulator.yield = Yield;
  exposed_arena.Reserve();
  prepare();
  const Modules& modules = *new Modules(SurveyModules());
  const std::string_view why_processes =
      program != nullptr ? std::string_view(modules.why_processes) : "it loads MPI after its start";
  const bool shares_process = why_processes.empty();
  const auto socket = static_cast<int>(NumberIn(kWorkerVariable, 0));
  if (socket != 0 && !shares_process) RefuseToServe(socket, why_processes);
  if (!shares_process && IsDebugged()) {
    dprintf(STDERR_FILENO,
            "rmacheck: each rank is a process, as %s; gdb follows them all after 'set "
            "detach-on-fork off' and 'set schedule-multiple on'\n",
            std::string(why_processes).c_str());
  }
  if (program != nullptr) PrepareProcess();
  if (!shares_process) return RunAsProcesses(modules);
  program_arena.Reserve();
  if (socket != 0) ServeAsWorker(*program, modules, socket);
  _exit(Coroutines(*program, modules).Run());
}

}  // namespace

void EndRank(int status) {
  fflush(nullptr);
  job->ranks->Quit();
  _exit(status);
}

void NameRank() {
  static constexpr std::size_t kRoom = 32;
  auto* const setting = new char[kRoom];
  std::snprintf(setting, kRoom, "%s=%d", kRankVariable, this_rank);
  putenv(setting);
  // What a rank has printed should survive the job's end.
  if (rmacheck_simulator.host == nullptr) setvbuf(stdout, nullptr, _IOLBF, 0);
}

void StartRanks(const Program* program, void (*prepare)()) {
  try {
    Start(program, prepare);
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "rmacheck: cannot make the ranks: %s\n", error.what());
    _exit(2);
  }
}

bool Sleep(double seconds) {
  if (job == nullptr || job->ranks == nullptr) return false;
  Scheduler& scheduler = job->scheduler;
  if (!job->ranks->CanSleep()) return false;
  if (scheduler.is_steered()) return true;
  const InsideLibrary inside;
  const double end = scheduler.now() + seconds;
  const auto alarm = scheduler.alarms.insert(end);
  job->ranks->Pass([&] { return scheduler.now() >= end; });
  scheduler.alarms.erase(alarm);
  return true;
}

void ExitIfCoroutine(int status) {
  if (Coroutines* const coroutines = Coroutines::Current()) coroutines->Exit(status);
}

std::size_t ReservedBytes() { return library_arena.size() + exposed_arena.size(); }

std::span<char> StackOfCoroutine() {
  const Coroutines* const coroutines = Coroutines::Current();
  return coroutines != nullptr ? coroutines->stack() : std::span<char>();
}

}  // namespace rmacheck::mpilib
