#include "mpilib/ranks/arena.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

namespace rmacheck::mpilib {

constinit Arena library_arena(true);
constinit Arena exposed_arena(true);
constinit Arena program_arena(false);
constinit volatile bool is_busy = false;

// A block that was aligned further has a second one, which leads back to the first.
struct Arena::Header {
  enum class State : std::uint32_t {
    kLive = 0x6c697665,
    kFree = 0x66726565,
    kAligned = 0x616c676e
  };

  Header* link;
  std::uint32_t size_class;
  State state;

  static Header* Of(const void* block) {
    Header* const header = static_cast<Header*>(const_cast<void*>(block)) - 1;
    return header->state == State::kAligned ? header->link : header;
  }
};

namespace {

constexpr std::size_t kLargestRange = std::size_t{1} << 38;
constexpr std::size_t kSmallestRange = 1 << 24;
// The pages of a free block of this size go back to the system.
constexpr std::size_t kLargeBlock = 32 << 20;
constexpr std::size_t kUnit = 16;

// There are four sizes to each power of two.
std::size_t SizeOfClass(std::uint32_t size_class) {
  return (size_class < 4 ? size_class + 1
                         : std::size_t{size_class % 4 + 5} << (size_class / 4 - 1)) *
         kUnit;
}
std::uint32_t ClassOfSize(std::size_t size) {
  const std::size_t units = (std::max<std::size_t>(size, 1) - 1) / kUnit;
  if (units < 4) return units;
  const auto shift = std::bit_width(units) - 3;
  return 4 * shift + (units >> shift);
}

class Uninterrupted {
 public:
  Uninterrupted() { is_busy = true; }
  ~Uninterrupted() { is_busy = before_; }

 private:
  bool before_ = is_busy;
};

}  // namespace

void Arena::Reserve() {
  if (begin_ != nullptr) return;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  for (std::size_t size = std::min<std::size_t>(kLargestRange, limit.rlim_cur / (shared_ ? 8 : 2));
       begin_ == nullptr && size >= kSmallestRange; size /= 4) {
    void* const range =
        mmap(nullptr, size, PROT_READ | PROT_WRITE,
             (shared_ ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) continue;
    madvise(range, size, MADV_DONTDUMP);
    begin_ = static_cast<char*>(range);
    size_ = size;
  }
}

void Arena::Zero(std::span<char> bytes) const {
  if (bytes.size() >= kLargeBlock) {
    const Word page = getpagesize();
    const std::size_t head = -reinterpret_cast<Word>(bytes.data()) % page;
    const std::size_t whole = (bytes.size() - head) / page * page;
    if (madvise(&bytes[head], whole, shared_ ? MADV_REMOVE : MADV_DONTNEED) == 0) {
      std::memset(bytes.data(), 0, head);
      bytes = bytes.subspan(head + whole);
    }
  }
  std::ranges::fill(bytes, 0);
}

void* Arena::Allocate(std::size_t size, std::size_t alignment, bool zeroed) {
  const Uninterrupted uninterrupted;
  Reserve();
  if (size > size_ || alignment > size_) return nullptr;
  const std::uint32_t size_class = ClassOfSize(size + alignment - kUnit);
  const std::size_t room = SizeOfClass(size_class);
  Header* header = free_[size_class];
  if (header != nullptr) {
    free_[size_class] = header->link;
    if (zeroed && room < kLargeBlock) std::memset(header + 1, 0, room);
  } else if (sizeof(Header) + room <= size_ - used_) {
    header = reinterpret_cast<Header*>(begin_ + used_);
    used_ += sizeof(Header) + room;
  } else {
    return nullptr;
  }
  *header = {nullptr, size_class, Header::State::kLive};
  Header* const block = header + 1 + -reinterpret_cast<Word>(header + 1) % alignment / kUnit;
  if (block != header + 1) block[-1] = {header, size_class, Header::State::kAligned};
  return block;
}

bool Arena::IsLive(const void* block) const {
  return Holds(block) && block != begin_ && reinterpret_cast<Word>(block) % kUnit == 0 &&
         Header::Of(block)->state == Header::State::kLive;
}

void Arena::Free(void* block) {
  if (!IsLive(block)) {
    dprintf(STDERR_FILENO, "free(): invalid pointer\n");
    std::abort();
  }
  const Uninterrupted uninterrupted;
  Header* const header = Header::Of(block);
  const std::size_t room = SizeOfClass(header->size_class);
  if (room >= kLargeBlock) Zero({reinterpret_cast<char*>(header + 1), room});
  *header = {free_[header->size_class], header->size_class, Header::State::kFree};
  free_[header->size_class] = header;
}

std::size_t Arena::SizeOf(const void* block) const {
  const Header* const header = Header::Of(block);
  return SizeOfClass(header->size_class) - (static_cast<const Header*>(block) - header - 1) * kUnit;
}

}  // namespace rmacheck::mpilib
