#include "traces/binary/packing.h"

#ifndef RMACHECK_WITHOUT_ZSTD
#include <zstd.h>
#endif

#include "traces/binary/bytes.h"
#include "traces/binary/format.h"

namespace rmacheck::binary {

// A site that lacks the library stores its chunks as they are, and never reads any.
#ifdef RMACHECK_WITHOUT_ZSTD

Packer::Packer() : context_(nullptr, nullptr) {}
std::optional<std::string_view> Packer::Pack(std::string_view) { return std::nullopt; }
std::string Unpack(std::string_view) { throw Damage("this build cannot read compressed chunks"); }

#else

namespace {

// The program waits meanwhile, so speed counts for more than size.
constexpr int kLevel = -1;

}  // namespace

Packer::Packer() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

std::optional<std::string_view> Packer::Pack(std::string_view bytes) {
  if (context_ == nullptr || bytes.size() > kMaxChunkSize) return std::nullopt;
  if (packed_.size() < bytes.size()) packed_.resize(bytes.size());
  const std::size_t size = ZSTD_compressCCtx(context_.get(), packed_.data(), bytes.size(),
                                             bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return std::string_view(packed_).substr(0, size);
}

std::string Unpack(std::string_view packed) {
  const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > kMaxChunkSize) throw Damage("a compressed chunk does not say how long it is");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size) {
    throw Damage("a compressed chunk is malformed");
  }
  return bytes;
}

#endif

}  // namespace rmacheck::binary
