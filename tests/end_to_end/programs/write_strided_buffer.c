// A correct collective write from a buffer with gaps, which the library has to pack.
#include <mpi.h>

enum { BLOCKS = 4, BLOCK = 2 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char data[2 * BLOCKS * BLOCK] = "ab..cd..ef..gh.";
  MPI_Datatype blocks;
  MPI_Type_vector(BLOCKS, BLOCK, 2 * BLOCK, MPI_BYTE, &blocks);
  MPI_Type_commit(&blocks);
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "packed.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  const MPI_Offset offset = (MPI_Offset)rank * BLOCKS * BLOCK;
  MPI_File_write_at_all(file, offset, data, 1, blocks, MPI_STATUS_IGNORE);  // <- here
  MPI_File_close(&file);
  MPI_Type_free(&blocks);
  MPI_Finalize();
  return 0;
}
