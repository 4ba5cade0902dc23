#include "recorder/heap/known_blocks.h"
#include "recorder/process/settings.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostQuarantined = 4096;

constexpr Word kPagesAlwaysProbed = 4096;
constexpr Word kPagesForEachProbe = 61;
// By Allocator.
constexpr Op kAllocations[] = {Op::kMalloc, Op::kNew, Op::kMmap};
constexpr Op kFrees[] = {Op::kFree, Op::kDelete, Op::kMunmap};

const Word kPageBytes = sysconf(_SC_PAGESIZE);

void* ToPointer(Word address) { return reinterpret_cast<void*>(address); }

// The kernel reports what would be a fault: device memory, or a wild pointer.
bool ReadThroughKernel(Word first, void* bytes, std::size_t size) {
  const iovec to{bytes, size};
  const iovec from{ToPointer(first), size};
  const ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (copied >= 0 || errno == EFAULT) return copied == static_cast<ssize_t>(size);
  // Containers may forbid that call. Writing to a pipe checks the address just as well.
  int ends[2];
  if (pipe(ends) != 0) return false;
  bool whole = true;
  for (std::size_t done = 0; whole && done < size; done += PIPE_BUF) {
    const auto piece = static_cast<ssize_t>(std::min<std::size_t>(size - done, PIPE_BUF));
    whole = write(ends[1], ToPointer(first + done), piece) == piece &&
            read(ends[0], static_cast<char*>(bytes) + done, piece) == piece;
  }
  close(ends[0]);
  close(ends[1]);
  return whole;
}

// Pages are protected whole, so a smaller block shares its fate with the allocator's own data.
bool IsReadable(Range range, KnownBlocks::Owner owner) {
  // The program may protect any part of a mapping at any time.
  if (owner == KnownBlocks::Owner::kMapping) return false;
  char byte;
  return (owner == KnownBlocks::Owner::kHeap && range.size() < kPageBytes) ||
         ReadThroughKernel(range.begin, &byte, 1);
}

bool IsMapped(Word address) {
  unsigned char resident;
  return mincore(ToPointer(address / kPageBytes * kPageBytes), 1, &resident) == 0 ||
         errno != ENOMEM;
}

// Gives all but the first page back to the allocator. False if that has taken the whole block.
bool ShrinkInPlace(Word start) {
  void* const shrunk = NextRealloc(ToPointer(start), kPageBytes);
  if (shrunk == ToPointer(start)) return true;
  NextFree(shrunk != nullptr ? shrunk : ToPointer(start));
  return false;
}

// Empty for any but the main thread, whose stack alone is never unmapped.
Range MainStack() { return IsMainThread() ? ThreadStack() : Range{}; }

}  // namespace

KnownBlocks::KnownBlocks(HeapIndex& heap, EventLog& log)
    : heap_(heap), log_(log), plain_{MainStack(), ExecutableRange()} {}

KnownBlocks::Blocks::const_iterator KnownBlocks::BlockAt(Word address) const {
  auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin()) return blocks_.end();
  --block;
  return address - block->first < block->second.size ? block : blocks_.end();
}

void KnownBlocks::TouchSlowly(Word first) {
  auto block = BlockAt(first);
  if (block != blocks_.end() && block->second.dead) {
    // What is held back, or no longer mapped, cannot have been given out again.
    const bool held = block->second.shrunk ? first - block->first < kPageBytes : block->second.held;
    if (held || !IsMapped(first)) return;
    Forget(block);
    block = blocks_.end();
  }
  if (block == blocks_.end()) block = Announce(first);
  if (block == blocks_.end() || !block->second.readable) return NoteIfUnreadable(first);
  if (block->second.dead) return;
  next_recent_ = (next_recent_ + 1) % (plain_.size() - kLastingRanges);
  plain_[kLastingRanges + next_recent_] = {block->first, block->first + block->second.size};
}

// Asking the kernel takes as long as many Puts, so a program that roams is asked about less often.
void KnownBlocks::NoteIfUnreadable(Word first) {
  const Word page = first / kPageBytes;
  if (noted_unreadable_ ||
      std::exchange(probed_pages_[page % probed_pages_.size()], page) == page ||
      (++new_pages_ > kPagesAlwaysProbed && new_pages_ % kPagesForEachProbe != 0)) {
    return;
  }
  if (char byte; ReadThroughKernel(first, &byte, 1) || !IsMapped(first)) return;
  noted_unreadable_ = true;
  Write(Op::kUnreadable, first, nullptr, /*of_library=*/false);
}

bool KnownBlocks::ReadSlowly(Word first, void* bytes, std::size_t size) const {
  if (const auto block = BlockAt(first); block != blocks_.end()) {
    if (block->second.dead) return false;
    if (block->second.readable && first + size <= block->first + block->second.size) {
      std::memcpy(bytes, ToPointer(first), size);
      return true;
    }
  }
  return ReadThroughKernel(first, bytes, size);
}

bool KnownBlocks::IsPlain(Range range) const {
  if (std::ranges::any_of(plain_, [&](Range plain) { return plain.Contains(range); })) return true;
  const auto block = BlockAt(range.begin);
  return block != blocks_.end() && !block->second.dead && block->second.readable &&
         range.end <= block->first + block->second.size;
}

bool KnownBlocks::IsOutside(Word address, bool was_window) {
  Touch(address);
  if (const auto block = BlockAt(address); block != blocks_.end()) return block->second.dead;
  // rmacheck's own MPI gives such addresses to nothing but other windows and MPI_Alloc_mem.
  return !was_window || settings.simulator != nullptr || !IsMapped(address);
}

std::optional<Range> KnownBlocks::TakeUnexamined(Word address) {
  const auto block = BlockAt(address);
  if (block == blocks_.end() || block->second.dead || !block->second.readable ||
      block->second.owner == Owner::kWindow || std::exchange(block->second.examined, true))
    return std::nullopt;
  return Range{block->first, block->first + block->second.size};
}

void KnownBlocks::Write(Op op, Word start, Stack* stack, bool of_library, Word size) {
  if (of_library && op != Op::kReuse) log_.EnterLibrary();
  log_.Write({.op = op,
              .site = stack != nullptr ? log_.SiteOf(stack) : 0,
              .flags = of_library ? flag::kInside : 0,
              .address = static_cast<std::int64_t>(start),
              .size = static_cast<std::int64_t>(size)});
}

void KnownBlocks::WriteDoubleFree(const HeapNotice& notice) {
  Write(Op::kMalloc, notice.start, notice.allocated, true, notice.size);
  Write(Op::kFree, notice.start, notice.first_freed, true);
  Write(Op::kFree, notice.start, notice.stack, true);
  Write(Op::kReuse, notice.start, nullptr, true);
}

KnownBlocks::Blocks::const_iterator KnownBlocks::Announce(Word address) {
  const std::optional<HeapBlock> found = heap_.MakeKnown(address);
  if (!found || found->known) return blocks_.end();
  Write(kAllocations[static_cast<int>(found->allocator)], found->start, found->stack,
        found->of_library, found->size);
  const auto block =
      Insert(found->range(), found->allocator == Allocator::kMap ? Owner::kMapping : Owner::kHeap,
             found->of_library);
  if (found->freed == nullptr) return block;
  Notice({HeapNotice::Kind::kFreedByProgram, found->start, found->freed_by, found->freed});
  return block;
}

// As in the trace, an allocation ends whatever it overlaps.
KnownBlocks::Blocks::const_iterator KnownBlocks::Insert(Range range, Owner owner, bool of_library) {
  auto old = BlockAt(range.begin);
  if (old == blocks_.end()) old = blocks_.lower_bound(range.begin);
  while (old != blocks_.end() && old->first < range.end) {
    if (old->first != range.begin) heap_.Remove(old->first);
    if (old->first != range.begin && old->second.shrunk) NextFree(ToPointer(old->first));
    old = blocks_.erase(old);
    DropRecentRanges();
  }
  const Block block{.size = range.size(),
                    .owner = owner,
                    .readable = IsReadable(range, owner),
                    .of_library = of_library,
                    .serial = ++serials_};
  return blocks_.emplace_hint(old, range.begin, block);
}

void KnownBlocks::Adopt(Word start, Word size, Owner owner) {
  if (start == 0) return;
  size = std::max<Word>(size, 1);
  Insert({start, start + size}, owner);
  heap_.Add({.start = start, .size = size, .known = true});
}

void KnownBlocks::Release(Word start) {
  const auto block = blocks_.find(start);
  if (block != blocks_.end()) Quarantine(block, /*held=*/false);
}

bool KnownBlocks::PrepareFreeMem(Word start) {
  if (!blocks_.contains(start)) Touch(start);
  const auto block = blocks_.find(start);
  if (block == blocks_.end()) return true;
  if (block->second.dead) return false;
  if (block->second.owner != Owner::kHeap) return block->second.owner == Owner::kAllocMem;
  Quarantine(block, /*held=*/true);
  return false;
}

void KnownBlocks::Notice(const HeapNotice& notice) {
  if (notice.kind == HeapNotice::Kind::kFreedTwice) return WriteDoubleFree(notice);
  // A retired block is being freed again.
  if (notice.kind != HeapNotice::Kind::kDisplaced && !blocks_.contains(notice.start) &&
      heap_.FindKnown(notice.start))
    Announce(notice.start);
  const auto block = blocks_.find(notice.start);
  if (block == blocks_.end()) return;
  const bool of_library = block->second.of_library;
  if (notice.kind == HeapNotice::Kind::kFreedByProgram ||
      (of_library && notice.kind == HeapNotice::Kind::kFreedByMpi)) {
    Write(kFrees[static_cast<int>(notice.allocator)], notice.start, notice.stack, of_library);
  }
  switch (notice.kind) {
    case HeapNotice::Kind::kFreedTwice:
    case HeapNotice::Kind::kFreedByProgram:
      // MPI's memory may never have come from malloc, so it stays as it is.
      if (block->second.owner == Owner::kHeap) Quarantine(block, notice.may_hold);
      if (block->second.owner == Owner::kMapping && !notice.may_hold)
        Quarantine(block, /*held=*/false);
      return;
    case HeapNotice::Kind::kFreedByMpi:
      return Quarantine(block, notice.may_hold);
    case HeapNotice::Kind::kDisplaced:
      if (block->second.owner == Owner::kHeap || block->second.owner == Owner::kMapping)
        Quarantine(block, /*held=*/false);
      return;
  }
}

void KnownBlocks::Quarantine(Blocks::iterator position, bool held) {
  auto& [start, block] = *position;
  if (block.held || (block.dead && (!held || block.owner == Owner::kHeap))) return;
  block.dead = true;
  block.held = held;
  block.serial = ++serials_;
  DropRecentRanges();
  Word bytes = held ? block.size : 0;
  if (bytes > kMostHeldBytes) {
    // Its start stays taken, so that a second free, or a use from there, is still certain.
    block.held = block.shrunk = ShrinkInPlace(start);
    bytes = block.held ? kPageBytes : 0;
  }
  quarantine_.push_back({start, block.serial, bytes});
  held_bytes_ += bytes;
  while (quarantine_.size() > kMostQuarantined || held_bytes_ > kMostHeldBytes) {
    const FreedBlock oldest = quarantine_.front();
    quarantine_.pop_front();
    held_bytes_ -= oldest.held_bytes;
    const auto freed = blocks_.find(oldest.start);
    if (freed != blocks_.end() && freed->second.serial == oldest.serial) Forget(freed);
  }
}

void KnownBlocks::Forget(Blocks::const_iterator block) {
  const Word start = block->first;
  Write(Op::kReuse, start, nullptr, block->second.of_library);
  // Unless the block was held, a new one may stand in the index in its place.
  if (heap_.FindKnown(start)) heap_.Remove(start);
  if (block->second.held) NextFree(ToPointer(start));
  blocks_.erase(block);
}

void KnownBlocks::DropRecentRanges() {
  std::fill(plain_.begin() + kLastingRanges, plain_.end(), Range{});
}

}  // namespace rmacheck::recorder
