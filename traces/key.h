// One argument of an operation: where an Event keeps it, and how the text form spells it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "traces/basic_type.h"
#include "traces/event.h"
#include "traces/fields.h"

namespace rmacheck {

enum class Syntax : std::uint8_t {
  kInteger,
  kAddress,
  kData,  // the bytes of a small buffer
  kHash,
  kRank,
  kTag,
  kReduction,
  kViolation,
  kHandle,
  kNewHandle,
  kText,   // Key::text
  kHints,  // Details::hints
  kParts,  // Key::parts
  kBytes,  // Key::bytes, in hexadecimal
};

// What a key is when a line of text leaves it out.
enum class Default : std::uint8_t {
  kRequired,
  kConstant,      // Key::constant; an empty list; Key::constant_text
  kCopy,          // the value of Key::original, which an earlier key sets
  kFreshAddress,  // one that overlaps nothing
};

// Keys that are given or left out as a whole: if a line has none of them, all of them are zero.
enum class Side : std::uint8_t { kNone, kRead, kWritten };

using List = std::vector<std::int64_t> Details::*;
using PartList = std::vector<Part> Details::*;
using Bytes = std::string Details::*;

struct Key {
  std::string_view name;
  Syntax syntax = Syntax::kInteger;
  Field field = nullptr;
  List list = nullptr;  // in place of `field`: any number of values of `syntax`
  PartList parts = nullptr;
  Bytes bytes = nullptr;
  std::string Details::*text = &Details::text;
  std::string_view handle_kind;  // how the names of its handles begin

  Default fallback = Default::kRequired;
  std::int64_t constant = 0;
  std::string_view constant_text;
  Field original = nullptr;

  Side side = Side::kNone;
  std::int64_t presence = 0;  // the flag that says that this key, and others with it, are there

  template <typename T>
  [[nodiscard]] constexpr Key With(T Key::*member, T value) const {
    Key key = *this;
    key.*member = value;
    return key;
  }
  [[nodiscard]] constexpr Key Or(std::int64_t value) const {
    return With(&Key::fallback, Default::kConstant).With(&Key::constant, value);
  }
  [[nodiscard]] constexpr Key OrText(std::string_view value) const {
    return Or(0).With(&Key::constant_text, value);
  }
  [[nodiscard]] constexpr Key OrCopyOf(Field source) const {
    return With(&Key::fallback, Default::kCopy).With(&Key::original, source);
  }
  [[nodiscard]] constexpr Key OrFresh() const {
    return With(&Key::fallback, Default::kFreshAddress);
  }
  [[nodiscard]] constexpr Key If(std::int64_t flag) const { return With(&Key::presence, flag); }
  [[nodiscard]] constexpr Key On(Side buffer) const { return With(&Key::side, buffer); }
  [[nodiscard]] constexpr Key Named(std::string_view other) const {
    return With(&Key::name, other);
  }
};

// The keys that the operations of schema.h share.
namespace keys {

constexpr Key Integer(std::string_view name, Field field) {
  return {name, Syntax::kInteger, field};
}
constexpr Key Address(std::string_view name, Field field) {
  return {name, Syntax::kAddress, field};
}
constexpr Key Peer(std::string_view name) { return {name, Syntax::kRank, &Event::peer}; }
constexpr Key Text(std::string_view name, std::string Details::*text = &Details::text) {
  return {.name = name, .syntax = Syntax::kText, .text = text};
}
constexpr Key Type(std::string_view name, Field field) {
  return {.name = name, .syntax = Syntax::kHandle, .field = field, .handle_kind = "type"};
}
constexpr Key Object(std::string_view kind) {
  return {.name = kind, .syntax = Syntax::kHandle, .field = &Event::object, .handle_kind = kind};
}
constexpr Key New(std::string_view kind, Field field = &Event::created) {
  return {.name = "new", .syntax = Syntax::kNewHandle, .field = field, .handle_kind = kind};
}
constexpr Key ListOf(std::string_view name, List list, Syntax syntax = Syntax::kInteger,
                     std::string_view kind = {}) {
  return {.name = name, .syntax = syntax, .list = list, .handle_kind = kind};
}
constexpr Key Parts(std::string_view name, PartList parts) {
  return Key{.name = name, .syntax = Syntax::kParts, .parts = parts}.Or(0);
}

inline constexpr Key kComm = Object("comm").Or(kCommWorld);
inline constexpr Key kWin = Object("win");
inline constexpr Key kFile = Object("file");
// Without a handle they are OpenSHMEM's default context, and the team of all PEs.
inline constexpr Key kContext = Object("ctx").Or(kNullHandle);
inline constexpr Key kTeam = Object("team").Or(kNullHandle);
inline constexpr Key kSymmetric = Address("sym", &Event::offset);
inline constexpr Key kSyncArray = Address("psync", &Event::offset).Or(0);
inline constexpr Key kDescriptor = Integer("fd", &Event::descriptor);
inline constexpr Key kInode = Address("inode", &Event::inode).Or(0);
inline constexpr Key kFolder = Address("folder", &Event::folder).Or(0);
inline constexpr Key kRequest = Object("req").Named("request");
inline constexpr Key kNewRequest = New("req").Named("request");
// What a model calls the memory. A check ignores it.
inline constexpr Key kName = Text("name").OrText("");
inline constexpr Key kCall = Text("call").OrText("");
inline constexpr Key kError = Text("error", &Details::error).OrText("");
inline constexpr Key kHints = Key{"hint", Syntax::kHints}.Or(0);
inline constexpr Key kGroup = ListOf("group", &Details::group, Syntax::kRank).Or(0);
inline constexpr Key kReduction{"op", Syntax::kReduction, &Event::reduction};
inline constexpr Key kSize = Integer("size", &Event::size);
inline constexpr Key kOffset = Integer("offset", &Event::offset);
inline constexpr Key kDisplacement = Integer("disp", &Event::offset).Or(0);

inline constexpr Key kBlock = Address("addr", &Event::address);
inline constexpr Key kAddress = kBlock.OrFresh();
inline constexpr Key kCount = Integer("count", &Event::count).Or(1);
inline constexpr Key kType = Type("type", &Event::type).Or(*FindBasicType("byte"));
inline constexpr Key kReceiveAddress = Address("recv_addr", &Event::result_address).OrFresh();
inline constexpr Key kReceiveCount = Integer("recv_count", &Event::result_count).Or(1);
inline constexpr Key kReceiveType = Type("recv_type", &Event::result_type).Or(kType.constant);

inline constexpr Key kTag = Key{"tag", Syntax::kTag, &Event::tag}.Or(0);
inline constexpr Key kSource{"source", Syntax::kRank, &Event::source};
inline constexpr Key kReceiveTag = Key{"recv_tag", Syntax::kTag, &Event::source_tag}.Or(0);
inline constexpr Key kFrom =
    Key{"from", Syntax::kRank, &Event::matched_source}.OrCopyOf(&Event::source).If(flag::kHasMatch);
inline constexpr Key kGotTag = Key{"got_tag", Syntax::kTag, &Event::matched_tag}
                                   .OrCopyOf(&Event::source_tag)
                                   .If(flag::kHasMatch);
inline constexpr Key kBytes = Integer("bytes", &Event::size).If(flag::kHasSize);
inline constexpr Key kPayload = Key{"payload", Syntax::kHash, &Event::value}.If(flag::kHasValue);
inline constexpr Key kReceivePayload =
    Key{"recv_payload", Syntax::kHash, &Event::fetched}.If(flag::kHasFetched);

inline constexpr Key kValue = Key{"value", Syntax::kData, &Event::value}.If(flag::kHasValue);
inline constexpr Key kFetched =
    Key{"fetched", Syntax::kData, &Event::fetched}.If(flag::kHasFetched);

inline constexpr Key kData =
    Key{.name = "data", .syntax = Syntax::kBytes, .bytes = &Details::data}.Or(0);
inline constexpr Key kResult =
    Key{.name = "result", .syntax = Syntax::kBytes, .bytes = &Details::result}.Or(0);
inline constexpr Key kSkipped = Integer("skipped", &Event::skipped).Or(0);

}  // namespace keys
}  // namespace rmacheck
