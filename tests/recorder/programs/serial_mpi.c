// With -DLIBRARY, a stand-in for MPI such as sequential solvers ship. Without, a program for it.
int MPI_Init(int* argc, char*** argv);
int MPI_Comm_size(int comm, int* size);

#ifdef LIBRARY
int MPI_Init(int* argc, char*** argv) { return 0; }

int MPI_Comm_size(int comm, int* size) {
  *size = 1;
  return 0;
}
#else
int main(int argc, char** argv) {
  int size = 0;
  return MPI_Init(&argc, &argv) != 0 || MPI_Comm_size(0, &size) != 0 || size != 1;
}
#endif
