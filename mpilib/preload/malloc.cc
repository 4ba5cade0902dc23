// The malloc family. Ranks that share a process cannot use libc's, since each has its own copy of
// libc's variables.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "mpilib/preload/interface.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::mpilib {

Heap* heap_of_ranks;

namespace {

using recorder::Next;

constexpr std::size_t kAlignment = alignof(std::max_align_t);

#define FUNCTIONS(X) X(malloc) X(calloc) X(realloc) X(memalign) X(free) X(malloc_usable_size)
FUNCTIONS(DECLARE_NEXT)

// What the libraries' constructors allocate is as much a rank's own as their variables are, so it
// is kept in one piece. Nothing in it is ever given out again.
class EarlyHeap final : public Heap {
 public:
  void* Allocate(std::size_t size, std::size_t alignment, bool /*zeroed*/) override {
    // Starting a thread allocates, so the first call comes while there is only one.
    if (begin_ == nullptr) {
      begin_ = static_cast<char*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    }
    if (begin_ == MAP_FAILED || size > kSize || alignment > kSize) return nullptr;
    const std::size_t room = (size + kAlignment - 1) / kAlignment * kAlignment + alignment;
    const std::size_t offset = used_.fetch_add(room);
    if (offset + room > kSize) return nullptr;
    auto* const block = reinterpret_cast<std::size_t*>(
        (reinterpret_cast<Word>(begin_) + offset + alignment) / alignment * alignment);
    block[-1] = size;
    return block;
  }
  void Free(void* /*block*/) override {}
  [[nodiscard]] std::size_t SizeOf(const void* block) const override {
    return static_cast<const std::size_t*>(block)[-1];
  }
  [[nodiscard]] bool Holds(const void* address) const override {
    return begin_ != nullptr &&
           reinterpret_cast<Word>(address) - reinterpret_cast<Word>(begin_) < kSize;
  }
  [[nodiscard]] std::span<char> used() const { return {begin_, std::min(used_.load(), kSize)}; }

 private:
  static constexpr std::size_t kSize = 256 << 20;

  char* begin_ = nullptr;
  std::atomic<std::size_t> used_ = 0;
};

constinit EarlyHeap early_heap;
constinit bool is_early = true;

// Null stands for the next allocator.
Heap* CurrentHeap() { return is_early ? &early_heap : heap_of_ranks; }
Heap* HeapOf(const void* block) {
  if (heap_of_ranks != nullptr && heap_of_ranks->Holds(block)) return heap_of_ranks;
  return early_heap.Holds(block) ? &early_heap : nullptr;
}

void* Allocate(std::size_t size, std::size_t alignment, bool zeroed) {
  Heap* const heap = CurrentHeap();
  if (heap == nullptr) {
    if (zeroed) return NEXT(calloc)(1, size);
    return alignment <= kAlignment ? NEXT(malloc)(size) : NEXT(memalign)(alignment, size);
  }
  void* const block = heap->Allocate(size, std::max(alignment, kAlignment), zeroed);
  if (block == nullptr) errno = ENOMEM;
  return block;
}

void Free(void* block) {
  if (Heap* const heap = HeapOf(block)) return heap->Free(block);
  if (block != nullptr) NEXT(free)(block);
}

}  // namespace

std::span<char> CloseEarlyHeap() {
  FUNCTIONS(FIND_NEXT)
  is_early = false;
  return early_heap.used();
}

#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) noexcept { return Allocate(size, kAlignment, false); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t bytes = 0;
  return Allocate(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, kAlignment, true);
}

void free(void* block) noexcept { Free(block); }

void* realloc(void* block, std::size_t size) noexcept {
  if (block == nullptr) return Allocate(size, kAlignment, false);
  const Heap* const heap = HeapOf(block);
  if (heap == nullptr) return NEXT(realloc)(block, size);
  const std::size_t old_size = heap->SizeOf(block);
  if (size <= old_size && size > old_size / 2) return block;
  void* const moved = size > 0 ? Allocate(size, kAlignment, false) : nullptr;
  if (moved != nullptr) std::memcpy(moved, block, std::min(size, old_size));
  if (moved != nullptr || size == 0) Free(block);
  return moved;
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return Allocate(size, alignment, false);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return Allocate(size, alignment, false);
}
void* valloc(std::size_t size) noexcept { return Allocate(size, getpagesize(), false); }

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* const allocated = Allocate(size, alignment, false);
  if (allocated != nullptr) *block = allocated;
  return allocated != nullptr ? 0 : ENOMEM;
}

std::size_t malloc_usable_size(void* block) noexcept {
  const Heap* const heap = HeapOf(block);
  return heap != nullptr ? heap->SizeOf(block) : NEXT(malloc_usable_size)(block);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::mpilib
