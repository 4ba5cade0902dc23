// Cuts accesses into segments, within each of which the same accesses apply.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "checker/library/data/data_access.h"

namespace rmacheck::bytes {

// An access's part in a segment.
struct AccessPart {
  DataAccess* access = nullptr;
  std::int64_t position = 0;  // of the segment's first byte, in the access's type map

  [[nodiscard]] std::string_view Sent(std::int64_t length) const {
    return access->payloads.sent.At(position, length);
  }
  [[nodiscard]] std::string_view Got(std::int64_t length) const {
    return access->payloads.got.At(position, length);
  }
  [[nodiscard]] std::string_view Before(std::int64_t length) const {
    const std::string_view before = access->before;
    return position + length <= std::ssize(before) ? before.substr(position, length) : "";
  }
};

class Sweep {
 public:
  // False if it has too many blocks. It then counts as an access of all between them, without data.
  bool Add(DataAccess& access);
  // In the order of their addresses. The parts are in the order that the calls were entered.
  void ForEachSegment(const std::function<void(ByteRange, std::span<const AccessPart>)>& visit);

 private:
  struct Piece {
    ByteRange range;
    AccessPart part;
  };

  void AddRun(DataAccess& access, ByteRange run, std::int64_t position);

  std::vector<Piece> pieces_;
};

}  // namespace rmacheck::bytes
