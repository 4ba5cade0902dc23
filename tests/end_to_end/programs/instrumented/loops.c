// Loops of many shapes over a window, each between two barriers, with bounds from the arguments.
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 40, CELLS = 4096 };

struct particle {
  double x, y, z;
};

static double sink;

static void forwards(double* a, int n) {
  for (int i = 0; i < n; i++) a[i] = a[i + 100] + 1;
}

static void backwards(double* a, int n) {
  for (int i = n; i > 0; i--) a[3 * i] = i;
}

static void variable_step(double* a, int n) {
  for (long i = 0; i < 20; i++) a[2000 + i * (n - 10)] += 1;
}

static void by_pointer(double* a, int n) {
  for (double* end = a + 2 * n; a != end; a += 2) *a = 1;
}

static void tile(double* a, int n) {
  for (int row = 0; row < n; row++)
    for (int column = 2; column < 30; column++) a[row * WIDTH + column] *= 2;
}

static void down_columns(double* a, int n) {
  for (int column = 0; column < n; column++)
    for (int row = 19; row >= 0; row--) a[row * WIDTH + column] = row;
}

static void chessboard(double* a, int n) {
  for (int row = n; row > 0; row--)
    for (int column = 0; column < 24; column += 2) a[row * (WIDTH + 1) + column] = row;
}

static void triangle(double* a, int n) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column <= row; column++) a[row * WIDTH + column] = column;
}

static void cube(double* a, int n) {
  for (int plane = 0; plane < n % 5; plane++)
    for (int row = 0; row < 18; row++)
      for (int column = 0; column < 20; column++) a[plane * 900 + row * WIDTH + column] = row;
}

static void structures(double* a, int n) {
  struct particle* particles = (struct particle*)a;
  for (int i = 0; i < n; i++) particles[2 * i] = particles[2 * i + 101];
  for (int i = 0; i < n; i++) particles[i].y = sqrt(fabs(particles[i].z));
}

static void conditional(double* a, int n) {
  for (int i = 0; i < n; i++)
    if (i % 3 == 0) a[i] = a[i + 200];
}

static void early_exit(double* a, int n) {
  a[n / 2] = -1;
  for (int i = 0; i < n && a[i] != -1; i++) a[i + 300] = 1;
}

static void exit_in_the_middle(double* a, int n) {
  for (int i = 0;; i++) {
    a[i] = 1;
    if (i >= n) break;
    a[i + 500] = 2;
  }
}

static void wrapping_index(double* a, int n) {
  uint8_t index = 250;
  for (int i = 0; i < n; i++) a[index++] = i;
}

static void indirect(double* a, int n) {
  for (int i = 0; i < n; i++) sink += a[i * i];
}

static void with_calls(double* a, int n) {
  for (int i = 0; i < n % 4; i++) {
    a[i] = i;
    MPI_Barrier(MPI_COMM_SELF);
  }
}

static void past_the_window(double* a, int n) {
  for (int i = 0; i < n; i++) a[CELLS - 20 + 2 * i] = i;
}

int main(int argc, char** argv) {
  void (*const loops[])(double*, int) = {
      forwards,           backwards,      variable_step, by_pointer, tile,           down_columns,
      chessboard,         triangle,       cube,          structures, conditional,    early_exit,
      exit_in_the_middle, wrapping_index, indirect,      with_calls, past_the_window};
  MPI_Win win;
  MPI_Init(&argc, &argv);
  double* a = calloc(2 * CELLS, sizeof(double));
  MPI_Win_create(a, CELLS * sizeof(double), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  for (int argument = 1; argument < argc; argument++) {
    for (size_t loop = 0; loop < sizeof loops / sizeof *loops; loop++) {
      loops[loop](a, atoi(argv[argument]));
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  MPI_Win_free(&win);
  for (int cell = 0; cell < 2 * CELLS; cell++) sink += a[cell] * cell;
  printf("%g\n", sink);
  free(a);
  MPI_Finalize();
  return 0;
}
