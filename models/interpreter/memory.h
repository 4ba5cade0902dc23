// A model's blocks: their lives, and reading and writing them.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

Pointer PointerIn(Interpreter& vm, Value value);
Pointer AddressOf(Interpreter& vm, int index);
Rank RankIn(Interpreter& vm, Value value, std::int64_t ranks);
// `alike` is as for RequireRenamable.
void RequireInside(Interpreter& vm, const Span& span, bool alike = false);
void RequireOwnMemory(Interpreter& vm, const Span& span, bool or_shared = true);
Span ScalarAt(Interpreter& vm, Value pointer, Scalar scalar);
Span Resolve(Interpreter& vm, const Operand& operand, bool alike = false);
SharedBytes Read(Interpreter& vm, const Span& span);
SharedBytes ReadSource(Interpreter& vm, const Operand& operand, const Span& span,
                       std::int64_t count);
std::span<Cell> Change(Interpreter& vm, Block& block);
void Write(Interpreter& vm, const Span& span, const Contents& data, std::int64_t from = 0);
void EncodeInto(Interpreter& vm, Value value, std::span<Cell> cells);
Value Peek(Interpreter& vm, const Span& scalar);
Value Checked(Interpreter& vm, Value value, const Span& scalar);
void Poke(Interpreter& vm, const Span& scalar, Value value);
Watch WatchOf(Interpreter& vm, Pointer pointer);
void NoteBuffer(Interpreter& vm, const Span& span, bool writes);
void NotePoll(Interpreter& vm, const Span& span);
bool NeedsStep(Interpreter& vm, const Span& span, bool writes);
void Access(Interpreter& vm, const Span& span, bool writes, std::optional<Value> stored = {});

void EnterScope(Interpreter& vm, Rank arena, int index);
void LeaveScope(Interpreter& vm, int variable);
Value Allocate(Interpreter& vm, int variable, std::int64_t size);
// The choices that a recycling `alloc` has, and making one of them.
std::int64_t CountRecyclable(Interpreter& vm, int variable, std::int64_t size);
Value Recycle(Interpreter& vm, int variable, std::int64_t size, std::int64_t choice);
// False if it has to wait for a move.
bool Free(Interpreter& vm, Value value);
void Attach(Interpreter& vm, Value value, int window, bool attach);
void ReportLeak(Interpreter& vm, Rank arena, const Block& block);

}  // namespace rmacheck::model
