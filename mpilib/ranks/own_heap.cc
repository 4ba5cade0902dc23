// The library's objects lie where all ranks can reach them, and outlive any one rank. The linker
// keeps these definitions local.
#include <new>

#include "mpilib/ranks/arena.h"

void* operator new(std::size_t size) {
  void* block = rmacheck::mpilib::library_arena.Allocate(size, alignof(std::max_align_t), false);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) rmacheck::mpilib::library_arena.Free(block);
}
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

// A rank that exits must not destroy the variables that it shares with the others.
extern "C" int __cxa_atexit(void (*)(void*), void*, void*) noexcept { return 0; }
