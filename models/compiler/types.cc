#include "models/compiler/types.h"

#include <fmt/core.h>

#include <algorithm>

namespace rmacheck::model {

bool Type::HoldsMutex() const {
  return base().kind == Kind::kMutex || std::ranges::any_of(base().fields, [](const Field& field) {
           return field.type->HoldsMutex();
         });
}

Types::Types() {
  for (const char* name : {"byte", "short", "int", "long", "double"}) {
    const auto scalar = static_cast<Scalar>(all_.size());
    named_[name] = &Add({Type::Kind::kNumber, name, scalar, SizeOf(scalar), SizeOf(scalar)});
  }
  named_["bool"] = named_["char"] = Number(Scalar::kByte);
  integer = named_["rank"] = named_["request"] = Number(Scalar::kInt);
  named_["mutex"] = &Add({Type::Kind::kMutex, "mutex", Scalar::kInt, 4, 4});
  nothing = &Add({Type::Kind::kNothing, "nothing"});
  text = &Add({Type::Kind::kText, "text"});
}

const Type* Types::Find(const std::string& name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? nullptr : found->second;
}

const Type* Types::PointerTo(const Type* pointee) {
  const Type*& type = derived_[{pointee, -1}];
  if (type == nullptr) {
    type = &Add({Type::Kind::kPointer, pointee != nullptr ? "*" + pointee->name : "null",
                 Scalar::kPointer, 8, 8, pointee});
  }
  return type;
}

const Type* Types::ArrayOf(const Type* element, std::int64_t length) {
  const Type*& type = derived_[{element, length}];
  if (type == nullptr) {
    std::string name = element->name;
    name.insert(element->base().name.size(), fmt::format("[{}]", length));
    type = &Add({Type::Kind::kArray, name, element->scalar, element->size * length,
                 element->alignment, element, length});
  }
  return type;
}

Type& Types::NewStruct(const std::string& name) {
  Type& type = Add({.kind = Type::Kind::kStruct, .name = name, .complete = false});
  named_[name] = &type;
  return type;
}

}  // namespace rmacheck::model
