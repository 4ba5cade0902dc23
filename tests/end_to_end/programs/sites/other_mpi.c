// With -DLIBRARY, an MPI of one process with an ABI of its own, or with -DSTANDARD too, one that
// claims the standard's. With -DPROGRAM, what calls it.
int MPI_Init(int* argc, char*** argv);

#ifdef LIBRARY
int PMPI_Init(int* argc, char*** argv) { return 0; }
int MPI_Init(int* argc, char*** argv) { return 0; }
double PMPI_Wtime(void) { return 0; }
#endif

#ifdef STANDARD
int MPI_Abi_get_version(int* major, int* minor) { return 0; }
#endif

#ifdef PROGRAM
int main(int argc, char** argv) { return MPI_Init(&argc, &argv); }
#endif
