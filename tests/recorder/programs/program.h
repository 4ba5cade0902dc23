// What the test programs share. ../expectations.h explains their comments.
#pragma once

#define OMPI_SKIP_MPICXX 1
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL
#define IGNORE MPI_STATUS_IGNORE

static int rank;

static inline void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
}

static inline void name_address(const char* name, const void* address) {
  char path[32];
  snprintf(path, sizeof path, "names-%d", rank);
  FILE* file = fopen(path, "a");
  fprintf(file, "%s %p\n", name, address);
  fclose(file);
}

// Lets the comments speak of a pointer's value as &pointer.
#define NAME(pointer) name_address(#pointer, (const void*)(pointer))

// The program must compute what it would without the recorder.
#define REQUIRE(condition)                                    \
  do {                                                        \
    if (!(condition)) {                                       \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
      exit(1);                                                \
    }                                                         \
  } while (0)
