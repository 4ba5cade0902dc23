// The start and the end of a rank, its clock, and what it can ask about the library.
#include <unistd.h>
#include <bit>
#include <cstdio>

#include "mpilib/mpi/attributes.h"
#include "mpilib/mpi/communicators.h"
#include "traces/launchers.h"

namespace rmacheck::mpilib {

namespace {

constexpr double kTick = 1e-6;
// A rank that only reads the clock is waiting for the time to pass.
constexpr std::int64_t kReadingsPerTurn = 16;

void InitThreads(Call& call, void*, void*, int wanted, int& provided) {
  Require(!std::exchange(call.self.initialized, true), MPI_ERR_OTHER);
  provided = call.self.thread_level = wanted;
  call.self.main_thread = pthread_self();
}

void Init(Call& call) {
  int provided = 0;
  InitThreads(call, nullptr, nullptr, MPI_THREAD_SINGLE, provided);
}

void Finalize(Call& call) {
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD})
    DeleteAttributes(call, ToWord(comm), *call.Find<Comm>(comm));
  WaitForAll(*world->everyone, call.self.rank, Op::kFinalize);
  job->finalized[call.self.rank] = call.self.finalized = true;
}

void Abort(Call& call, MPI_Comm, int code) {
  dprintf(STDERR_FILENO, "rmacheck: rank %d calls MPI_Abort with code %d\n", call.self.rank, code);
  EndRank((code & 0xff) != 0 ? code : 1);
}

void IsInitialized(Call& call, int& initialized) { initialized = call.self.initialized; }
void IsFinalized(Call& call, int& finalized) { finalized = call.self.finalized; }
void ThreadLevel(Call& call, int& level) { level = call.self.thread_level; }
void IsMainThread(Call& call, int& is_main) {
  is_main = pthread_equal(call.self.main_thread, pthread_self()) != 0;
}

void Version(Call&, int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
}

void LibraryVersion(Call&, char* text, int& length) {
  length = CopyText(kOwnLibrary, text, MPI_MAX_LIBRARY_VERSION_STRING);
}
void ProcessorName(Call&, char* text, int& length) {
  length = CopyText("localhost", text, MPI_MAX_PROCESSOR_NAME);
}

// In a steered run no rank can know how far the others have come, so each has its own time.
void Time(Call& call) {
  Scheduler& scheduler = job->scheduler;
  const std::int64_t readings = ++call.self.clock_readings;
  if (!scheduler.is_steered() && readings % kReadingsPerTurn == 0) job->Yield();
  scheduler.AdvanceTo(scheduler.now() + kTick);
  constexpr double kSteeredTick = 1e-3;
  call.result = std::bit_cast<Word>(
      scheduler.is_steered() ? static_cast<double>(readings) * kSteeredTick : scheduler.now());
}

void Tick(Call& call) { call.result = std::bit_cast<Word>(kTick); }
void Nothing(Call&) {}
void GiveZero(Call&, int& count) { count = 0; }
void InitTools(Call&, int wanted, int& provided) { provided = wanted; }
void FindNoVariable(Call& call) { call.result = MPI_T_ERR_INVALID_NAME; }
void HasNoDevice(Call&, int, int& supported) { supported = 0; }

const Functions kFunctions{
    ANY_TIME(MPI_Init, Init), ANY_TIME(MPI_Init_thread, InitThreads), SERVE(MPI_Finalize, Finalize),
    ANY_TIME(MPI_Abort, Abort), ANY_TIME(MPI_Initialized, IsInitialized),
    ANY_TIME(MPI_Finalized, IsFinalized), SERVE(MPI_Query_thread, ThreadLevel),
    SERVE(MPI_Is_thread_main, IsMainThread), ANY_TIME(MPI_Get_version, Version),
    ANY_TIME(MPI_Get_library_version, LibraryVersion),
    ANY_TIME(MPI_Get_processor_name, ProcessorName), AS(MPI_Wtime, double(), Time),
    AS(MPI_Wtick, double(), Tick), AS(MPI_Pcontrol, int(), Nothing),
    AS(MPII_Grequest_set_lang_f77, int(), Nothing), AS(MPIX_Query_cuda_support, int(), Nothing),
    AS(MPIX_GPU_query_support, int(int, int*), HasNoDevice),
    // The tool interface has no variables.
    ANY_TIME(MPI_T_init_thread, InitTools), ANY_TIME(MPI_T_finalize, Nothing),
    ANY_TIME(MPI_T_cvar_get_num, GiveZero), ANY_TIME(MPI_T_pvar_get_num, GiveZero),
    ANY_TIME(MPI_T_category_get_num, GiveZero), ANY_TIME(MPI_T_cvar_get_index, FindNoVariable),
    ANY_TIME(MPI_T_pvar_get_index, FindNoVariable)};

}  // namespace

}  // namespace rmacheck::mpilib
