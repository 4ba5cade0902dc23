// Arrays that are indexed by `me` or `thread` keep their actors interchangeable, as long as no use
// of them tells their elements apart. All of these throw Restart.
#pragma once

#include <optional>

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

// The element that an actor's number picks, if the array has exactly one for each of its kind.
std::optional<Pointer> ElementOfActor(Interpreter& vm, Pointer array, const Instruction& indexing,
                                      Rank actor);
// For bytes that a pointer is used for. `alike` says that each element gets the same treatment.
void RequireRenamable(Interpreter& vm, Pointer pointer, ByteRange bytes, bool alike = false);
// For two pointers that are compared.
void RequireComparable(Interpreter& vm, Operation operation, Pointer a, Pointer b);

}  // namespace rmacheck::model
