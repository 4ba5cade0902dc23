// Programs that show how rmacheck's own MPI treats its ranks. The first argument names one.
#include <mpi.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

const int kOne = 1;
int me;
int ranks;
volatile int* words;
MPI_Win win;

void Barrier() { MPI_Barrier(MPI_COMM_WORLD); }

// On rank 0, the rank whose message comes first.
int FirstSender() {
  int sender = me;
  if (me != 0) MPI_Send(&me, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  for (int i = 1, heard = 0; i < ranks && me == 0; ++i) {
    MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (i == 1) sender = heard;
  }
  return sender;
}

struct Farewell {
  ~Farewell() {
    if (rank >= 0) std::printf("rank %d has ended\n", rank);
  }
  int rank = -1;
} farewell;
std::vector<int> made_before_main = {0, 0};
thread_local int own_to_thread;

// Each rank changes every kind of state, lets the others do so, and finds its own again.
void Variables() {
  static std::string text = "rank ";
  assert(farewell.rank == -1 && made_before_main[0] == 0 && own_to_thread == 0);
  made_before_main[0] = own_to_thread = farewell.rank = me;
  text += std::to_string(me);
  setenv("OWN_TO_RANK", text.c_str(), 1);
  srandom(me + 1);
  const long drawn = random();
  srandom(me + 1);
  try {
    throw std::runtime_error(text);
  } catch (const std::exception&) {
    Barrier();
    try {
      throw;
    } catch (const std::exception& again) {
      assert(again.what() == "rank " + std::to_string(me));
    }
  }
  assert(made_before_main[0] == me && own_to_thread == me && random() == drawn);
  assert(text == std::getenv("OWN_TO_RANK"));
  FirstSender();
}

void Clock() {
  const double start = MPI_Wtime();
  sleep(1000);
  const int first = FirstSender();
  if (me == 0) std::printf("%d %.9f\n", first, MPI_Wtime() - start);
}

// It prints what rank 1 finds after a Put that is not complete.
void Unflushed() {
  if (me == 0) MPI_Put(&kOne, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
  Barrier();
  if (me == 1) std::printf("%d\n", words[0]);
}

// It prints whether a call has returned before rank 1 has come to its own.
void PrintWhetherEarly(void (*call)()) {
  if (me == 1) {
    MPI_Win_sync(win);
    MPI_Win_sync(win);
    std::printf("%d\n", words[0]);
  }
  call();
  if (me == 0) MPI_Put(&kOne, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
  MPI_Win_flush(1, win);
}

void Spins() {
  if (me == 0) {
    while (words[0] == 0) {
    }
  } else {
    MPI_Accumulate(&kOne, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_flush(0, win);
  }
}

// The window has room for five ranks.
void Roster() { MPI_Put(&me, 1, MPI_INT, 0, me, 1, MPI_INT, win); }

void Lacking() {
  char port[MPI_MAX_PORT_NAME];
  MPI_Open_port(MPI_INFO_NULL, port);
}

// It needs kept.dat to hold "old", and no made.dat.
void Files() {
  MPI_File file;
  char text[4] = "";
  int error = MPI_File_open(MPI_COMM_WORLD, "kept.dat", MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                            MPI_INFO_NULL, &file);
  if (me == 0) MPI_File_read_at(file, 0, text, 3, MPI_CHAR, MPI_STATUS_IGNORE);
  if (me == 0) MPI_File_write_at(file, 0, "newer", 5, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  error |= MPI_File_open(MPI_COMM_WORLD, "made.dat",
                         MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_close(&file);
  if (error != MPI_SUCCESS || (me == 0 && text != std::string("old"))) std::abort();
  FirstSender();
}

// Every schedule has a race, and only those in which the last rank comes first a failure too.
void TwoFaults() {
  if (me < 2) MPI_Put(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_flush(0, win);
  if (FirstSender() == ranks - 1 && me == 0) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> programs = {
      {"variables", Variables},
      {"clock", Clock},
      {"unflushed", Unflushed},
      {"sends", [] { PrintWhetherEarly([] {
        if (me == 0) MPI_Send(&me, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        if (me == 1) MPI_Recv(&me, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }); }},
      {"broadcasts", [] { PrintWhetherEarly([] { MPI_Bcast(&ranks, 1, MPI_INT, 0, MPI_COMM_WORLD); }); }},
      {"spins", Spins},
      {"roster", Roster},
      {"lacking", Lacking},
      {"files", Files},
      {"two_faults", TwoFaults}};
#ifdef WITH_PROCESSES
  if (getpid() == 0) return 1;
#endif
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_allocate(5 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &win);
  MPI_Win_lock_all(0, win);
  words[0] = 0;
  MPI_Win_sync(win);
  Barrier();
  programs.at(argv[1])();
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
