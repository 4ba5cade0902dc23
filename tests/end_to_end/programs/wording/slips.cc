// Common mistakes, chosen by the argument, and a race behind many templates.
#include <mpi.h>

#include <string>
#include <vector>

#include "vendor/layers.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string slip = argv[1];
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<double> cells(8);
  const double value = 1;
  MPI_Win win = MPI_WIN_NULL;
  const int unit = slip == "index" ? 1 : sizeof(double);
  MPI_Win_create(cells.data(), 8 * sizeof(double), unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  if (slip == "vector") cells.push_back(0);
  MPI_Win_fence(0, win);
  const MPI_Aint place = slip == "bytes" ? 2 * rank * sizeof(double) : rank;
  if (slip == "layers") Layer<60>::Put(&value, win);  // <- here
  if (slip != "layers") MPI_Put(&value, 1, MPI_DOUBLE, 0, place, 1, MPI_DOUBLE, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  MPI_Finalize();
}
