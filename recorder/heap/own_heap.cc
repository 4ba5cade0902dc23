// The recorder's objects come straight from the next allocator: they are never tracked, and never
// reach an operator new that the program has replaced. The linker keeps these definitions local.
#include <new>

#include "recorder/preload/interface.h"

void* operator new(std::size_t size) {
  void* block = rmacheck::recorder::NextMalloc(size == 0 ? 1 : size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { rmacheck::recorder::NextFree(block); }
void operator delete(void* block, std::size_t) noexcept { rmacheck::recorder::NextFree(block); }
