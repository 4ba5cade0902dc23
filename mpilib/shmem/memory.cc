// Symmetric memory. Each PE's blocks have addresses of their own, as OpenSHMEM allows.
#include <algorithm>
#include <bit>

#include "mpilib/ranks/arena.h"
#include "mpilib/shmem/world.h"

namespace rmacheck::mpilib::shmem {
namespace {

constexpr std::int64_t kAlignment = 64;

// Calls visit(bytes, position among the elements' bytes).
template <typename Visit>
void ForEachRun(const Elements& elements, std::int64_t address, std::int64_t bytes,
                const Visit& visit) {
  const std::int64_t run = elements.stride == 1 ? bytes : elements.size;
  for (std::int64_t done = 0; done < bytes; done += run) {
    const std::int64_t begin = address + done * elements.stride;
    visit(ByteSet(begin, begin + run), done);
  }
}

}  // namespace

ByteRange Elements::Reach() const {
  std::int64_t last = 0;
  if (count <= 0) return {};
  if (__builtin_mul_overflow(count - 1, stride, &last) ||
      __builtin_mul_overflow(last, 2 * size, &last))
    return {INT64_MIN / 2, INT64_MAX / 2};
  return {std::min<std::int64_t>(last / 2, 0), std::max<std::int64_t>(last / 2, 0) + size};
}

Bytes Elements::Read(Rank pe, std::int64_t address) const {
  Bytes bytes(count * size, '\0');
  ForEachRun(*this, address, count * size, [&](const ByteSet& run, std::int64_t done) {
    job->ranks->Read(pe, run, &bytes[done]);
  });
  return bytes;
}

void Elements::Write(Rank pe, std::int64_t address, std::string_view bytes) const {
  ForEachRun(
      *this, address, std::min(std::ssize(bytes) / size, count) * size,
      [&](const ByteSet& run, std::int64_t done) { job->ranks->Write(pe, &bytes[done], run); });
}

Place PlaceOf(std::int64_t address) {
  const Pe& self = world->pes[this_rank];
  const auto next = self.numbers.upper_bound(address);
  if (next == self.numbers.begin()) return {.offset = address};
  const auto [begin, number] = *std::prev(next);
  return address < self.blocks[number].end ? Place{number, address - begin}
                                           : Place{.offset = address};
}

std::int64_t AddressAt(Rank pe, Place place, ByteRange reach, bool writes) {
  const std::vector<ByteRange>& blocks = world->pes[pe].blocks;
  if (place.block >= std::ssize(blocks)) return 0;
  const bool is_static = place.block == Place::kStatic;
  const ByteRange object = !is_static ? blocks[place.block]
                           : writes   ? world->variables
                                      : world->image;
  const std::int64_t address = place.offset + (is_static ? 0 : object.begin);
  return address >= object.begin - reach.begin && address <= object.end - reach.end ? address : 0;
}

void ServeHeapCall(Call& call) {
  Pe& self = call.self;
  const std::int64_t old = call.Get(Argument::kObject);
  const std::int64_t size = call.BytesToAllocate();
  if (old == 0 && size == 0) return;
  if (old != 0) BarrierAll(Op::kShmemFree);
  const auto known = self.numbers.find(old);
  const auto alignment =
      std::bit_ceil<Word>(std::max(call.Get(Argument::kObjectStride), kAlignment));
  void* const block = size > 0 ? exposed_arena.Allocate(size, alignment, /*zeroed=*/true) : nullptr;
  if (known != self.numbers.end() && (block != nullptr || size == 0)) {
    const ByteRange freed = std::exchange(self.blocks[known->second], {});
    if (block != nullptr)
      std::memcpy(block, reinterpret_cast<void*>(old), std::min(size, freed.end - old));
    exposed_arena.Free(reinterpret_cast<void*>(old));
    self.numbers.erase(known);
  }
  if (size == 0) return;
  const auto begin = reinterpret_cast<std::int64_t>(block);
  if (block != nullptr) self.numbers[begin] = std::ssize(self.blocks);
  self.blocks.push_back({begin, block != nullptr ? begin + size : 0});
  call.Give(begin);
  BarrierAll(Op::kShmemMalloc);
}

// Another PE's static variables are out of reach.
void ServePointer(Call& call) {
  const Membership* const team = call.FindTeam(call.team());
  const Rank pe = team != nullptr ? team->PeOf(call.Get<int>(Argument::kPe)) : -1;
  const Place place = PlaceOf(call.Get(Argument::kObject));
  if (pe == this_rank || (pe >= 0 && place.block != Place::kStatic))
    call.Give(AddressAt(pe, place, {0, 1}, /*writes=*/false));
}

}  // namespace rmacheck::mpilib::shmem
