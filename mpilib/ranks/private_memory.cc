#include "mpilib/ranks/private_memory.h"

#include <sys/mman.h>
#include <algorithm>
#include <cstring>
#include <new>

namespace rmacheck::mpilib {

namespace {

template <typename T>
std::span<T> MapArray(std::size_t count) {
  void* const range = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<T*>(range), count};
}

}  // namespace

PrivateMemory::PrivateMemory(const std::vector<Segment>& segments, Rank ranks) {
  std::vector<Chunk> chunks;
  for (const auto& [bytes, of_program] : segments) {
    for (std::size_t offset = 0; offset < bytes.size(); offset += kChunkBytes) {
      const auto size = static_cast<std::uint32_t>(std::min(kChunkBytes, bytes.size() - offset));
      chunks.push_back({&bytes[offset], size, kUnchanged, of_program});
    }
  }
  std::ranges::sort(chunks, {}, &Chunk::address);
  // The thread-local variables of a module that was opened early lie within the early heap.
  const char* end = nullptr;
  std::erase_if(chunks, [&](Chunk& chunk) {
    const auto covered = static_cast<std::uint32_t>(end > chunk.address ? end - chunk.address : 0);
    if (covered >= chunk.size) return true;
    chunk.address += covered;
    chunk.size -= covered;
    end = chunk.address + chunk.size;
    return false;
  });
  const std::size_t count = chunks.size();
  chunks_ = MapArray<Chunk>(count);
  initial_ = MapArray<char>(count * kChunkBytes);
  initial_offsets_ = MapArray<std::size_t>(count);
  changed_ = MapArray<std::size_t>(count);
  runs_ = MapArray<Run>(count);
  stores_ = MapArray<char>(ranks * count * kChunkBytes);
  filled_ = MapArray<std::size_t>(ranks);
  std::ranges::copy(chunks, chunks_.begin());
  for (std::size_t chunk = 0, offset = 0; chunk < count; offset += chunks_[chunk++].size) {
    initial_offsets_[chunk] = offset;
    std::memcpy(InitialOf(chunk), chunks_[chunk].address, chunks_[chunk].size);
  }
  ListRuns();
}

void PrivateMemory::ListRuns() {
  run_count_ = 0;
  const Chunk* previous = nullptr;
  for (const Chunk& chunk : chunks_) {
    if (chunk.slot != kUnchanged) continue;
    if (previous == nullptr || previous->address + previous->size != chunk.address ||
        previous->of_program != chunk.of_program)
      runs_[run_count_++] = {static_cast<std::size_t>(&chunk - chunks_.data()), 0, 0};
    ++runs_[run_count_ - 1].count;
    runs_[run_count_ - 1].bytes += chunk.size;
    previous = &chunk;
  }
}

void PrivateMemory::NoteChanged(std::size_t chunk) {
  chunks_[chunk].slot = static_cast<std::int32_t>(slots_);
  changed_[slots_++] = chunk;
}

bool PrivateMemory::Scan(bool only_program) {
  const std::size_t known = slots_;
  const auto differs = [&](std::size_t chunk, std::size_t bytes) {
    return std::memcmp(chunks_[chunk].address, InitialOf(chunk), bytes) != 0;
  };
  for (const Run& run : runs_.first(run_count_)) {
    if ((only_program && !chunks_[run.first].of_program) || !differs(run.first, run.bytes))
      continue;
    for (std::size_t chunk = run.first; chunk < run.first + run.count; ++chunk) {
      if (differs(chunk, chunks_[chunk].size)) NoteChanged(chunk);
    }
  }
  if (slots_ != known) ListRuns();
  return slots_ != known;
}

char* PrivateMemory::StoreOf(Rank rank) {
  char* const store = &stores_[rank * chunks_.size() * kChunkBytes];
  for (std::size_t& slot = filled_[rank]; slot < slots_; ++slot)
    std::memcpy(store + slot * kChunkBytes, InitialOf(changed_[slot]),
                chunks_[changed_[slot]].size);
  return store;
}

void PrivateMemory::Load(Rank rank) {
  filled_[resident_] = slots_;
  char* const out = StoreOf(resident_);
  const char* const in = StoreOf(rank);
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    const Chunk& chunk = chunks_[changed_[slot]];
    std::memcpy(out + slot * kChunkBytes, chunk.address, chunk.size);
    std::memcpy(chunk.address, in + slot * kChunkBytes, chunk.size);
  }
  resident_ = rank;
}

void PrivateMemory::Reset() {
  std::ranges::fill(filled_, 0);
  for (const std::size_t chunk : changed_.first(slots_))
    std::memcpy(chunks_[chunk].address, InitialOf(chunk), chunks_[chunk].size);
}

std::span<char> PrivateMemory::Locate(Rank rank, char* address, std::size_t size) {
  if (rank == resident_) return {address, size};
  const auto next = std::ranges::upper_bound(chunks_, address, {}, &Chunk::address);
  if (next == chunks_.begin() || address >= next[-1].address + next[-1].size)
    return {address,
            next == chunks_.end() ? size : std::min<std::size_t>(size, next->address - address)};
  const Chunk& chunk = next[-1];
  if (chunk.slot == kUnchanged) {
    NoteChanged(&chunk - chunks_.data());
    ListRuns();
  }
  const std::size_t offset = address - chunk.address;
  return {StoreOf(rank) + chunk.slot * kChunkBytes + offset, std::min(size, chunk.size - offset)};
}

}  // namespace rmacheck::mpilib
