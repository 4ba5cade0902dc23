#include <complex.h>

#include "scenarios.h"

struct particle {
  int id;
  float mass;
  double position[3];
};

// What is sent goes nowhere, so that an overrun harms nothing.
#define SEND(buffer, count, type) \
  (sink = MPI_Sendrecv(buffer, count, type, 1 - rank, 0, room, count, type, 1 - rank, 0, \
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE))
#define room ((void*)mine)

static void local(void) {
  int values[4] = {0};
  SEND(values, 4 + bad, MPI_INT);  // <- local
}

static void static_array(void) {
  static double values[6] = {1};
  SEND(&values[2], 4 + bad, MPI_DOUBLE);  // <- static_array
}

__attribute__((noinline)) static void send_ints(const int* values, int count) {
  SEND(values, count, MPI_INT);  // <- of_caller
}

static void of_caller(void) {
  const int longer[8] = {rank};
  const int shorter[2] = {rank};
  send_ints(longer, 8);
  send_ints(shorter, 2 + bad);
}

static void two_scopes(void) {
  {
    int longer[16] = {0};
    SEND(longer, 16, MPI_INT);
  }
  {
    int shorter[4] = {0};
    SEND(shorter, 4 + bad, MPI_INT);  // <- two_scopes
  }
}

static void strided(void) {
  int grid[4][4] = {{0}};
  MPI_Datatype column;
  MPI_Type_vector(4 + bad, 1, 4, MPI_INT, &column);
  MPI_Type_commit(&column);
  SEND(&grid[0][1], 1, column);  // <- strided
  MPI_Type_free(&column);
}

static void doubles(void) {
  double values[4] = {0};
  SEND(values, 4, bad ? MPI_FLOAT : MPI_DOUBLE);  // <- doubles
}

static void sizes(void) {
  size_t length = 0;
  SEND(&length, 1, bad ? MPI_INT : MPI_UNSIGNED_LONG);  // <- sizes
}

static void sign(void) {
  unsigned flags = 0;
  SEND(&flags, 1, bad ? MPI_INT : MPI_UNSIGNED);  // <- sign
}

static void members(void) {
  struct particle one = {0};
  MPI_Datatype type;
  MPI_Type_create_struct(3, (int[]){1, 1, 3}, (MPI_Aint[]){0, 4, 8},
                         (MPI_Datatype[]){MPI_INT, bad ? MPI_INT : MPI_FLOAT, MPI_DOUBLE}, &type);
  MPI_Type_commit(&type);
  SEND(&one, 1, type);  // <- members
  MPI_Type_free(&type);
}

// Only the last is a fault.
static void habits(void) {
  double values[2] = {0};
  double complex wave[2] = {0};
  struct particle one = {0};
  union {
    double real;
    int words[2];
  } either = {0};
  struct {
    double value;
    int rank;
  } best = {0};
  char raw[16] = {0};
  enum { IDLE, BUSY } state = IDLE;
  SEND(values, sizeof values, MPI_BYTE);
  SEND(values, sizeof values, MPI_CHAR);
  SEND((long*)values, 2, MPI_LONG);
  SEND(wave, 4, MPI_DOUBLE);
  SEND(values, 1, MPI_C_DOUBLE_COMPLEX);
  SEND(&one, sizeof one / sizeof(int), MPI_INT);
  SEND(one.position, 3, MPI_DOUBLE);
  SEND(&either, 2, MPI_INT);
  SEND(&best, 1, MPI_DOUBLE_INT);
  SEND(raw, 2, MPI_DOUBLE);
  SEND(&state, 1, MPI_INT);
  SEND(&one.mass, 1, bad ? MPI_INT : MPI_FLOAT);  // <- habits
}

MAIN(MPI_THREAD_SINGLE, SCENARIO(local), SCENARIO(static_array), SCENARIO(of_caller),
     SCENARIO(two_scopes), SCENARIO(strided), SCENARIO(doubles), SCENARIO(sizes), SCENARIO(members),
     SCENARIO(sign), SCENARIO(habits))
