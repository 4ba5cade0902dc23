// ranks: 2
// expect: clean
// needs: calls
// options: --data
// Rank 0 writes over MPI's bytes, and extends the file, with stdio. MPI then reads them back.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank;
  char text[16];
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_open(MPI_COMM_WORLD, "mixed", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 4 * rank, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    FILE* stream = fopen("mixed", "r+");
    fputs("a longer header", stream);
    fclose(stream);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_sync(file);
  MPI_File_read_at_all(file, 0, text, 12, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Finalize();
  return text[2] != 'l';
}
