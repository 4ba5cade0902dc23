// Each rank writes a megabyte of a derived type, in which no two bytes need be alike.
#include <mpi.h>
#include <stdlib.h>

enum { WORDS = 1 << 18 };

int main(int argc, char **argv) {
  int rank, *words = malloc(2 * WORDS * sizeof(int));
  MPI_Datatype even;
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 2 * WORDS; i++) words[i] = i + 1;
  MPI_Type_vector(WORDS, 1, 2, MPI_INT, &even);
  MPI_Type_commit(&even);
  MPI_File_open(MPI_COMM_WORLD, "long.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * WORDS * sizeof(int), words, 1, even, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Type_free(&even);
  free(words);
  MPI_Finalize();
}
