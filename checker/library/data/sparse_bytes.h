// Bytes at any addresses. Those never written are zero, and take no room.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "traces/layout/byte_set.h"

namespace rmacheck::bytes {

class SparseBytes {
 public:
  void Write(std::int64_t address, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::int64_t offset = address & (kPage - 1);
      std::string& page = pages_.try_emplace(address - offset, kPage, '\0').first->second;
      const std::size_t length = bytes.copy(&page[offset], kPage - offset);
      bytes.remove_prefix(length);
      address += static_cast<std::int64_t>(length);
    }
  }

  void Erase(ByteRange range) {
    for (std::int64_t at = range.begin; at < range.end;) {
      const std::int64_t offset = at & (kPage - 1);
      const std::int64_t length = std::min(kPage - offset, range.end - at);
      const auto page = pages_.find(at - offset);
      if (page != pages_.end()) page->second.replace(offset, length, length, '\0');
      at += length;
    }
  }

  [[nodiscard]] std::string Read(ByteRange range) const {
    std::string bytes;
    for (std::int64_t at = range.begin; at < range.end;) {
      const std::int64_t offset = at & (kPage - 1);
      const std::int64_t length = std::min(kPage - offset, range.end - at);
      const auto page = pages_.find(at - offset);
      page != pages_.end() ? bytes.append(page->second, offset, length)
                           : bytes.append(length, '\0');
      at += length;
    }
    return bytes;
  }

 private:
  static constexpr std::int64_t kPage = 4096;

  std::unordered_map<std::int64_t, std::string> pages_;
};

}  // namespace rmacheck::bytes
