// A model's syntax tree. The comments name each kind's children; an optional one may be kNone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/syntax/source.h"

namespace rmacheck::model {

struct Node {
  enum class Kind : std::uint8_t {
    kNone,
    kList,  // items

    kNamedType,
    kPointerType,  // pointee
    kArrayType,    // element, length

    kInteger,
    kReal,
    kString,
    kName,
    kUnary,        // operand
    kBinary,       // left, right
    kConditional,  // condition, then, otherwise
    kRange,        // first, end; `number` is 1 if the end is included
    kIndex,        // base, index or range
    kField,        // base
    kApply,        // arguments
    kAt,           // place, rank
    kCast,         // operand, type
    kLayout,       // place, application
    kAlloc,        // type, window?; `number` is 1 if exposed; `text` may be "recycled"
    kChoose,       // a range, or values
    kCall,         // list left of the arrow, list right of it, list of clauses
    kClause,       // operand?

    kBlock,   // statements
    kLet,     // type?, value, until?
    kVar,     // type, value?
    kConst,   // value
    kAssign,  // place, value, until?
    kIf,      // condition, then, otherwise?
    kWhile,   // condition?, body
    kFor,     // range, body
    kBreak,
    kContinue,
    kReturn,     // value?
    kAtomic,     // body
    kThreads,    // count, body
    kAwait,      // condition
    kAssert,     // condition, message?
    kAssume,     // condition
    kReachable,  // condition?
    kExpect,     // actual, expected
    kNote,       // message
    kCrash,

    kParam,          // default
    kRanks,          // count
    kBigEndian,      // condition
    kStruct,         // kVar for each field
    kWindow,         // type, value?, home?, window?; `number` has kOwned and kShared
    kGlobal,         // type, value?
    kFile,           // type?, value?
    kComm,           // colour
    kFunction,       // list of kVar, result type?, body
    kSetup,          // body
    kBody,           // rank or range?, body
    kFinally,        // body
    kNetwork,        // `text` says what it keeps in order
    kInvariant,      // kAssert, kFor? without a body
    kWhenever,       // list of cause and effect, kFor? without a body
    kSpecification,  // kGlobal and kFunction for each part
  };

  static constexpr std::int64_t kOwned = 1, kShared = 2;

  Kind kind = Kind::kNone;
  Position at;
  std::string text;  // a name, an operator or a string
  std::vector<Node> children;
  std::int64_t number = 0;
  int height = 0;

  explicit operator bool() const { return kind != Kind::kNone; }
  const Node& operator[](std::size_t child) const { return children[child]; }
};

}  // namespace rmacheck::model
