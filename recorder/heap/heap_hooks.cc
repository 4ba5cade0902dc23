#include "recorder/heap/heap_hooks.h"

#include <unistd.h>
#include <array>
#include <atomic>
#include <optional>

#include "recorder/accesses/hooks.h"
#include "recorder/accesses/unwritten.h"
#include "recorder/heap/library_heap.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "recorder/threads/openmp.h"

namespace rmacheck::recorder {
namespace {

// Never destroyed: threads allocate until the very end.
HeapIndex& heap = *new HeapIndex;

void Notify(const HeapNotice& notice) {
  if (Recording* recording = Recording::Current()) recording->Notice(notice);
}

// False for a block that is not the library's.
bool Hold(LibraryHeap& library, Word start, Origin origin) {
  if (library.SizeOf(start) == 0) return false;
  Stack* stack = StackCache::OfThisThread().CaptureAllocation(origin, 0);
  if (const std::optional<HeapNotice> again = library.Free(start, stack)) Notify(*again);
  return true;
}

// The latest few freed blocks of one class of sizes.
template <std::size_t kBlocks>
class Ring {
 public:
  // Returns the one that makes room, or zero.
  Word Push(Word start) { return starts_[next_++ % kBlocks].exchange(start); }

 private:
  std::array<std::atomic<Word>, kBlocks> starts_{};
  std::atomic<std::size_t> next_ = 0;
};

// Holds back a block that MPI has not used, as it may yet be given it. The trace hears of the block
// only then.
bool Retire(Word start, Allocator allocator, Origin origin) {
  constexpr Word kLargestSmallBlock = 16 << 10;
  constexpr Word kLargestBlock = 1 << 20;
  static constinit Ring<256> small;
  static constinit Ring<8> large;
  const Word size = heap.RetirableSize(start);
  if (size == 0 || size > kLargestBlock) return false;
  heap.Retire(start, StackCache::OfThisThread().CaptureAllocation(origin, size), allocator);
  const Word oldest = size <= kLargestSmallBlock ? small.Push(start) : large.Push(start);
  if (oldest != 0 && heap.RemoveIfRetired(oldest)) NextFree(reinterpret_cast<void*>(oldest));
  return true;
}

}  // namespace

HeapIndex& ProgramHeap() { return heap; }

void OnAllocated(void* block, std::size_t size, Allocator allocator, bool blank, Origin origin) {
  const Unobserved unobserved;
  const auto start = reinterpret_cast<Word>(block);
  // Unless the recording is deep, MPI's own blocks only end what was at their address.
  const bool of_library = this_thread.depth > 0;
  LibraryHeap* library = LibraryHeap::Current();
  if ((of_library && library == nullptr) || size == 0) return heap.Remove(start);
  Stack* stack = StackCache::OfThisThread().CaptureAllocation(origin, size);
  if (kHasPython && !of_library) stack = WithPythonFramesIfOfNumpy(stack);
  if (of_library) library->Add(start, size, stack);
  if (settings.instrumented && !of_library) {
    if (blank && IsInstrumented(origin.return_address)) MarkUnwritten({start, start + size});
    openmp::NoteAllocation({start, start + size});
  }
  const Word displaced = heap.Add({.start = start,
                                   .size = size,
                                   .stack = stack,
                                   .allocator = allocator,
                                   .of_library = of_library});
  if (displaced != 0) Notify({HeapNotice::Kind::kDisplaced, displaced});
}

bool OnFreeing(void* block, Allocator allocator, Disposal disposal, Origin origin) {
  const Unobserved unobserved;
  const auto start = reinterpret_cast<Word>(block);
  LibraryHeap* library = LibraryHeap::Current();
  if (disposal == Disposal::kFree && this_thread.depth == 0 && Retire(start, allocator, origin))
    return true;
  const bool may_hold = disposal != Disposal::kResize;
  const bool is_known = !heap.RemoveUnlessKnown(start);
  if (!is_known && may_hold) return library != nullptr && Hold(*library, start, origin);
  if (library != nullptr) library->Forget(start);
  if (!is_known) return false;
  const bool by_mpi = this_thread.depth > 0;
  const PythonScope scope(PythonScope::Gil::kIfHeld);
  Notify({by_mpi ? HeapNotice::Kind::kFreedByMpi : HeapNotice::Kind::kFreedByProgram, start,
          allocator,
          by_mpi && library == nullptr ? nullptr : StackCache::OfThisThread().Capture(origin),
          may_hold});
  return may_hold;
}

// A mapping is not held back, as the program may map its addresses again.
void OnUnmapping(void* start, std::size_t size, Origin origin) {
  const Unobserved unobserved;
  const auto address = reinterpret_cast<Word>(start);
  if (heap.RemoveUnlessKnown(address)) return;
  const std::optional<HeapBlock> block = heap.FindKnown(address);
  if (!block || block->allocator != Allocator::kMap) return;
  const bool is_whole = size + sysconf(_SC_PAGESIZE) > block->size;
  const PythonScope scope(PythonScope::Gil::kIfHeld);
  Notify({is_whole ? HeapNotice::Kind::kFreedByProgram : HeapNotice::Kind::kDisplaced, address,
          Allocator::kMap, StackCache::OfThisThread().Capture(origin), /*may_hold=*/false});
}

std::size_t KnownSize(void* block) {
  const Unobserved unobserved;
  const auto start = reinterpret_cast<Word>(block);
  LibraryHeap* library = LibraryHeap::Current();
  const std::optional<HeapBlock> known = heap.FindKnown(start);
  // MPI's memory has no stack, and may never have come from the allocator.
  if (known && known->stack == nullptr) return known->size;
  Word size = known ? known->size : library != nullptr ? library->SizeOf(start) : 0;
  if (size == 0) return 0;
  if (const Word usable = NextUsableSize(block)) size = usable;
  // To copy a larger one would take twice the room, and make its untouched pages resident.
  return size <= KnownBlocks::kMostHeldBytes ? size : 0;
}

}  // namespace rmacheck::recorder
