#include "recorder/mpi/buffer.h"

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "traces/basic_type.h"

namespace rmacheck::recorder {
namespace {

constexpr Word kPageBytes = 4096;

const rmacheck::Datatype& TypeMapOf(Datatype& type) {
  if (IsBasicType(type.constructor.created)) return PredefinedDatatype(type.constructor.created);
  if (type.type_map != nullptr) return *type.type_map;
  // The members are asked for once each, in their order.
  auto member = type.members.begin();
  const auto next_member = [&](Handle handle) -> const rmacheck::Datatype& {
    while (member != type.members.end() && *member == nullptr) ++member;
    if (member != type.members.end()) return TypeMapOf(**member++);
    if (!IsBasicType(handle)) throw std::invalid_argument("a member is unknown");
    return PredefinedDatatype(handle);
  };
  type.type_map =
      std::make_shared<rmacheck::Datatype>(BuildDatatype(type.constructor, next_member));
  return *type.type_map;
}

}  // namespace

bool TouchSpannedBlocks(KnownBlocks& blocks, Datatype& type, const Buffer& buffer) {
  const Word span =
      static_cast<Word>(buffer.count - 1) * std::abs(type.layout.extent) + type.layout.true_extent;
  if (blocks.IsPlain({buffer.first, buffer.first + span})) return false;
  try {
    Word foreign_page = 0;  // the latest that is not the heap's, and so needs no second look
    TypeMapOf(type).Select(buffer.address, buffer.count).ForEachRun([&](ByteRange run) {
      const auto first = static_cast<Word>(run.begin);
      if (first / kPageBytes == foreign_page) return;
      blocks.Touch(first);
      if (!blocks.IsPlain({first, first + 1})) foreign_page = first / kPageBytes;
    });
  } catch (const std::logic_error&) {
    // The arguments are not valid, which is for the library and the checker to say.
    return false;
  } catch (const std::overflow_error&) {
    return false;
  }
  return true;
}

}  // namespace rmacheck::recorder
