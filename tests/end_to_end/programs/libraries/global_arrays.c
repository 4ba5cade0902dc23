// Global Arrays: ranks draw rows from a counter and put them, and then all add to the whole matrix.
// With an argument, no sync separates the two.
#include <ga.h>
#include <macdecls.h>
#include <mpi.h>

enum { N = 12 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  GA_Initialize();
  const int matrix = NGA_Create(C_DBL, 2, (int[]){N, N}, "matrix", NULL);
  const int counter = NGA_Create(C_LONG, 1, (int[]){1}, "counter", NULL);
  GA_Zero(matrix);
  GA_Zero(counter);
  double values[N * N];
  for (int i = 0; i < N * N; i++) values[i] = 1;
  int first[] = {0, 0};
  int last[] = {N - 1, N - 1};
  int stride[] = {N};

  for (int row; (row = (int)NGA_Read_inc(counter, first, 1)) < N;) {
    NGA_Put(matrix, (int[]){row, 0}, (int[]){row, N - 1}, values, stride);  // <- here
  }
  if (argc == 1) GA_Sync();
  NGA_Acc(matrix, first, last, values, stride, values);  // <- here
  GA_Sync();
  NGA_Get(matrix, first, last, values, stride);
  const int wrong = values[N * N - 1] != 1 + GA_Nnodes();

  // All put the same word, which is harmless.
  NGA_Put(counter, first, first, (long[]){7}, stride);
  GA_Destroy(counter);
  GA_Destroy(matrix);
  GA_Terminate();
  MPI_Finalize();
  return wrong;
}
