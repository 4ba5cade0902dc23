// Operator new and delete, and exceptions that pass through the recorder.
#include <new>
#include <vector>

#include "program.h"

namespace {

struct alignas(128) Aligned {
  char bytes[256];
};

void Use(void* address) { MPI_Bcast(address, 4, MPI_BYTE, 0, MPI_COMM_SELF); }

void Throw(MPI_Comm*, int* code, ...) { throw *code; }

}  // namespace

int main() {
  start();
  //= 0: new addr=&one size=8
  long* one = new long;
  //= 0: new addr=&many size=40
  int* many = new (std::nothrow) int[10];
  //= 0: new addr=&aligned size=256
  auto* aligned = new Aligned;
  NAME(one), NAME(many), NAME(aligned);
  Use(one), Use(many), Use(aligned);
  //= 0: delete addr=&one
  delete one;
  //= 0: delete addr=&many
  delete[] many;
  //= 0: delete addr=&aligned
  delete aligned;

  bool thrown = false;
  try {
    Use(new char[std::size_t{1} << 60]);
  } catch (const std::bad_alloc&) {
    thrown = true;
  }
  REQUIRE(thrown);
  //= 0: malloc size=12
  void* plain = malloc(12);
  Use(plain);

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(Throw, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  try {
    //= 0: send failed
    MPI_Send(&thrown, 1, MPI_BYTE, 9, 0, WORLD);
  } catch (int) {
    thrown = false;
  }
  REQUIRE(!thrown);
  //= 0: new size=400
  std::vector<int> elements(100);
  Use(elements.data());
  //= 0: finalize
  MPI_Finalize();
  return 0;
}
