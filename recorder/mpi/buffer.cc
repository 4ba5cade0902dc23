#include "recorder/mpi/buffer.h"

#include <endian.h>

namespace rmacheck::recorder {

Layout Layout::Of(MPI_Datatype type) {
  Layout layout;
  PMPI(Type_size_x)(type, &layout.size);
  PMPI(Type_get_extent_x)(type, &layout.lower_bound, &layout.extent);
  PMPI(Type_get_true_extent_x)(type, &layout.true_lower_bound, &layout.true_extent);
  return layout;
}

std::optional<std::int64_t> HashPayload(const KnownBlocks& blocks, const Buffer& buffer,
                                        std::int64_t bytes) {
  if (!buffer.contiguous || bytes <= 0 || bytes > kMaxHashedBytes) return std::nullopt;
  std::uint64_t words[kMaxHashedBytes / 8];
  const std::int64_t used = (bytes + 7) / 8;
  words[used - 1] = 0;
  if (!blocks.Read(buffer.first, words, bytes)) return std::nullopt;
  // Every step is reversible, so payloads that differ in one word never collide.
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  std::uint64_t hash = bytes * kOdd;
  for (std::int64_t i = 0; i < used; ++i) {
    hash = (hash ^ le64toh(words[i])) * kOdd;
    hash ^= hash >> 32;
  }
  return hash;
}

}  // namespace rmacheck::recorder
