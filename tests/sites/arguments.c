// The recorder's stubs take 13 arguments, however many the caller gives. That must neither lose one
// nor touch the caller's frame. With -DLIBRARY, the functions that are called.
int MPI_Init(int* count, char*** words);
int MPI_Rget_accumulate(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                        long j, long k, long l, long m);

#ifdef LIBRARY

int MPI_Init(int* count, char*** words) { return *count; }

int MPI_Rget_accumulate(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                        long j, long k, long l, long m) {
  return (int)(a + b + c + d + e + f + g + h + 2 * i + 3 * j + 4 * k + 5 * l + 6 * m);
}

#else

__attribute__((noinline)) static int keeps_its_frame(void) {
  volatile long cells[16];
  int count = 7;
  for (int i = 0; i < 16; ++i) cells[i] = 1000 + i;
  int same = MPI_Init(&count, 0) == 7;
  for (int i = 0; i < 16; ++i) same &= cells[i] == 1000 + i;
  return same;
}

int main(void) {
  const int sum = MPI_Rget_accumulate(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);
  return sum == 36 + 18 + 30 + 44 + 60 + 78 && keeps_its_frame() && keeps_its_frame() ? 0 : 1;
}

#endif
