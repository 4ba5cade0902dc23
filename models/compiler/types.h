// The types of the model language.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "models/arithmetic.h"
#include "models/syntax/source.h"

namespace rmacheck::model {

struct Type {
  enum class Kind : std::uint8_t { kNothing, kNumber, kPointer, kArray, kStruct, kMutex, kText };

  struct Field {
    std::string name;
    const Type* type = nullptr;
    std::int64_t offset = 0;
  };

  Kind kind = Kind::kNothing;
  std::string name;
  Scalar scalar = Scalar::kByte;  // what MPI moves it as
  std::int64_t size = 0;
  std::int64_t alignment = 1;
  const Type* element = nullptr;  // of an array or pointer; none for `null`
  std::int64_t length = 0;
  std::vector<Field> fields;
  bool complete = true;

  [[nodiscard]] bool is_real() const { return kind == Kind::kNumber && scalar == Scalar::kDouble; }
  [[nodiscard]] bool is_integer() const { return kind == Kind::kNumber && !is_real(); }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::kNumber || kind == Kind::kPointer; }
  // What an array of any depth is made of.
  [[nodiscard]] const Type& base() const { return kind == Kind::kArray ? element->base() : *this; }
  [[nodiscard]] bool HoldsMutex() const;
};

// Makes each type once, so that equal types are one object.
class Types {
 public:
  Types();
  Types(const Types&) = delete;

  // Null if there is none.
  [[nodiscard]] const Type* Find(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> Names() const {
    return NamesOf(named_, [](const auto& entry) { return entry.first; });
  }
  [[nodiscard]] const Type* Number(Scalar scalar) const { return &all_[static_cast<int>(scalar)]; }
  const Type* PointerTo(const Type* pointee);
  const Type* ArrayOf(const Type* element, std::int64_t length);
  Type& NewStruct(const std::string& name);

  const Type* integer;
  const Type* nothing;
  const Type* text;

 private:
  Type& Add(Type type) { return all_.emplace_back(std::move(type)); }

  std::deque<Type> all_;
  std::map<std::string, const Type*> named_;
  std::map<std::pair<const Type*, std::int64_t>, const Type*> derived_;  // length -1: a pointer
};

constexpr std::int64_t RoundUp(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace rmacheck::model
