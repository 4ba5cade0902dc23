// The malloc family, forwarded to the next allocator.
#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "recorder/preload/heap_watch.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::recorder {
namespace {

struct {
  decltype(&::malloc) malloc;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::free) free;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::memalign) memalign;
  decltype(&::valloc) valloc;
  decltype(&::malloc_usable_size) usable_size;
} next;

// Serves dlsym, which may allocate while it looks for the allocator.
alignas(std::max_align_t) char early_arena[4096];
std::size_t early_bytes;

void* AllocateEarly(std::size_t size) {
  constexpr std::size_t kAlignment = alignof(std::max_align_t);
  if (size > sizeof early_arena - early_bytes) return nullptr;
  void* block = early_arena + early_bytes;
  early_bytes += (size + kAlignment - 1) / kAlignment * kAlignment;
  return block;
}

bool IsEarly(const void* block) {
  return reinterpret_cast<Word>(block) - reinterpret_cast<Word>(early_arena) < sizeof early_arena;
}

template <typename Function>
void Find(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

// Starting a thread allocates, so the first call comes while there is only one.
[[gnu::cold]] bool FindAllocator() {
  static bool searching;
  if (searching) return false;
  searching = true;
  Find(next.calloc, "calloc");
  Find(next.realloc, "realloc");
  Find(next.free, "free");
  Find(next.posix_memalign, "posix_memalign");
  Find(next.aligned_alloc, "aligned_alloc");
  Find(next.memalign, "memalign");
  Find(next.valloc, "valloc");
  Find(next.usable_size, "malloc_usable_size");
  // An allocator that lacks this function must not get libc's.
  if (ModuleOf(reinterpret_cast<void*>(next.usable_size)) !=
      ModuleOf(reinterpret_cast<void*>(next.free)))
    next.usable_size = nullptr;
  Find(next.malloc, "malloc");
  return true;
}

bool HaveAllocator() { return next.malloc != nullptr || FindAllocator(); }

// The allocator's locks order nothing of the program's, and neither do those of the hooks that
// MPI libraries put on sbrk and munmap. To follow them would also mean allocating inside it.
template <typename Function, typename... Arguments>
auto InAllocator(Function function, Arguments... arguments) {
  struct Foreign {
    bool before = std::exchange(this_thread.foreign, true);
    ~Foreign() { this_thread.foreign = before; }
  } const foreign;
  return function(arguments...);
}

// An array that grows in small steps would be copied at each, so copying has to be earned by
// growth.
bool CanAffordToMove(std::size_t old_size, std::size_t size) {
  constexpr std::int64_t kAlwaysMoved = 16 << 10, kCopiesOfEachByte = 16;
  static constinit std::atomic<std::int64_t> credit = 32 << 20;
  const auto copied = static_cast<std::int64_t>(std::min(old_size, size));
  if (copied <= kAlwaysMoved) return true;
  const auto change =
      static_cast<std::int64_t>(std::min(std::max(old_size, size) - copied, old_size));
  if ((credit += kCopiesOfEachByte * change + kAlwaysMoved) < copied) return false;
  credit -= copied;
  return true;
}

// Moves a block by hand, so that the old one can be held back.
void* Move(void* block, std::size_t old_size, std::size_t size, Origin origin) {
  void* moved = nullptr;
  if (size != 0) {
    moved = Allocated(NextMalloc(size), size, origin);
    if (moved == nullptr) return nullptr;
    std::memmove(moved, block, std::min(old_size, size));
  }
  if (!Freeing(block, origin)) NextFree(block);
  return moved;
}

}  // namespace

void* NextMalloc(std::size_t size) {
  return HaveAllocator() ? InAllocator(next.malloc, size) : AllocateEarly(size);
}

void NextFree(void* block) {
  if (!IsEarly(block) && HaveAllocator()) InAllocator(next.free, block);
}

void* NextRealloc(void* block, std::size_t size) {
  return HaveAllocator() ? InAllocator(next.realloc, block, size) : nullptr;
}

std::size_t NextUsableSize(void* block) {
  return next.usable_size != nullptr && !IsEarly(block) ? InAllocator(next.usable_size, block) : 0;
}

#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) noexcept {
  return Allocated(NextMalloc(size), size, RMACHECK_ORIGIN());
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  if (!HaveAllocator()) return AllocateEarly(count * size);
  return Allocated(InAllocator(next.calloc, count, size), count * size, RMACHECK_ORIGIN(),
                   /*blank=*/false);
}

void free(void* block) noexcept {
  if (!Freeing(block, RMACHECK_ORIGIN(), Disposal::kFree)) NextFree(block);
}

void* realloc(void* block, std::size_t size) noexcept {
  const Origin origin = RMACHECK_ORIGIN();
  if (block == nullptr) return Allocated(NextMalloc(size), size, origin);
  if (IsEarly(block)) {
    return Move(block, early_arena + early_bytes - static_cast<char*>(block), size, origin);
  }
  if (const Observer* recorder = HeapObserver()) {
    const std::size_t known_size = recorder->known_size(block);
    if (known_size != 0 && CanAffordToMove(known_size, size))
      return Move(block, known_size, size, origin);
    Freeing(block, origin, Disposal::kResize);
  }
  void* const resized = NextRealloc(block, size);
  // After a failure the block lives on, so the recorder has to hear of it again.
  if (resized == nullptr && size != 0)
    Allocated(block, NextUsableSize(block), origin, /*blank=*/false);
  return Allocated(resized, size, origin, /*blank=*/false);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  HaveAllocator();
  const int error = InAllocator(next.posix_memalign, block, alignment, size);
  Allocated(error == 0 ? *block : nullptr, size, RMACHECK_ORIGIN());
  return error;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  HaveAllocator();
  return Allocated(InAllocator(next.aligned_alloc, alignment, size), size, RMACHECK_ORIGIN());
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  HaveAllocator();
  return Allocated(InAllocator(next.memalign, alignment, size), size, RMACHECK_ORIGIN());
}

void* valloc(std::size_t size) noexcept {
  HaveAllocator();
  return Allocated(InAllocator(next.valloc, size), size, RMACHECK_ORIGIN());
}

// AddressSanitizer refuses to start behind another library, which might keep allocations from it.
// This one passes them all on.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::recorder
