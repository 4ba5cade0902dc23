// Files. Their bytes are blocks of the director, and the machine says which a call reaches.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"
#include "sim/memory/byte_store.h"
#include "traces/basic_type.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr Handle kByte = *FindBasicType("byte");

// A read stops at the end of the file.
void MoveFileData(Interpreter& vm, const Pending& pending, const ByteSet& bytes) {
  const int file = pending.call->object;
  const Pointer start{vm.director, vm.program.variables[vm.program.files[file]].slot};
  if (pending.data && bytes.end() > vm.BlockOf(start).size) ResizeFile(vm, file, bytes.end());
  Span place{start};
  place.pieces =
      std::make_shared<std::vector<ByteRange>>(sim::RunsWithin(bytes, vm.BlockOf(start).size));
  for (const ByteRange& run : *place.pieces) place.size += run.end - run.begin;
  if (pending.data) return Write(vm, place, *pending.data);
  Write(vm, pending.destination, *Read(vm, place));
}

}  // namespace

void ResizeFile(Interpreter& vm, int file, std::int64_t size) {
  if (size < 0 || size > kLargestBlock) {
    Fail(vm, Kind::kOutOfBounds, fmt::format("a file cannot have {} bytes", size),
         "a model's file holds up to 128 MiB");
  }
  Block& block = vm.actors.back().blocks[vm.program.variables[vm.program.files[file]].slot];
  Change(vm, block);
  block.contents->Resize(size);
  block.size = static_cast<std::int32_t>(size);
}

bool UseFile(Interpreter& vm, const CallSite& call) {
  const Op op = call.op;
  const Variable& file = vm.program.variables[vm.program.files[call.object]];
  const auto& live = vm.state.ProcessOf(vm.current).handles.live;
  const auto object = live.find(FileHandle(vm.program, call.object));
  const bool accesses = FamilyOf(op) == Family::kFileAccess;
  if (accesses && object != live.end()) {
    const auto [id, member] = object->second.membership;
    const bool by_shared_pointer = IsSharedAccess(op);
    if (by_shared_pointer || vm.state.files.open.at(id).handles[member].atomic) {
      if (!TakeStep(vm)) return false;
      Depend(vm, {.arena = sim::kFileArena,
                  .slot = call.object,
                  .writes = by_shared_pointer || call.source.kind != Operand::Kind::kNone});
    }
  }
  if (op == Op::kFileOpen && object != live.end()) {
    Fail(vm, Kind::kEpochMisuse, fmt::format("`{}` is open already", file.name),
         "a file is open when the ranks start; file_open is for after a file_close");
  }
  if (IsOrderedAccess(op)) vm.symmetry.DissolveRanks(vm.site());
  Event event = NewEvent(vm, op, call.form);
  const auto argument = [&](std::size_t index) {
    const std::int64_t value = vm.Plain(call.arguments[index]);
    if (value >= 0 && value <= kLargestBlock) return value;
    Fail(vm, Kind::kOutOfBounds, fmt::format("{} is no place or size in a file", value),
         "a model's file holds up to 128 MiB");
  };
  event.object = FileHandle(vm.program, call.object);
  if (op == Op::kFileOpen || op == Op::kFileDelete) {
    event.details = std::make_shared<Details>(Details{.text = file.name});
    event.object = op == Op::kFileOpen ? kCommWorld : kNullHandle;
    if (op == Op::kFileOpen) event.created = FileHandle(vm.program, call.object);
    if (op == Op::kFileOpen) event.size = vm.actors.back().blocks[file.slot].size;
    if (op == Op::kFileDelete) ResizeFile(vm, call.object, 0);
  } else if (op == Op::kFileSetAtomicity) {
    if (IsTrue(vm, vm.Get(call.arguments[0]))) event.flags |= flag::kAtomic;
  } else if (op == Op::kFileSetSize) {
    event.size = argument(0);
  } else if (!call.arguments.empty()) {
    event.offset = argument(0);
  }
  if (op == Op::kFileSetView) {
    if (argument(1) == 0 || argument(1) > argument(2)) {
      Fail(vm, Kind::kTypeMismatch, "a view's block is empty, or longer than its stride",
           "give 0 < BLOCK <= STRIDE");
    }
    Event type = NewEvent(vm, Op::kTypeContiguous);
    type.flags = flag::kHasSize;
    type.created = vm.self().next_handle++;
    type.type = kByte;
    type.count = argument(1);
    type.size = argument(2);
    Call(vm, type);
    Event commit = NewEvent(vm, Op::kTypeCommit);
    commit.object = event.target_type = type.created;
    Call(vm, commit);
    vm.self().types.push_back(type.created);
    event.type = kByte;
    event.details = std::make_shared<Details>(Details{.text = "native"});
  }
  if (accesses) {
    const bool writes = call.source.kind != Operand::Kind::kNone;
    const Operand& operand = writes ? call.source : call.destination;
    const Span buffer = Resolve(vm, operand);
    const SharedBytes data = writes ? ReadSource(vm, operand, buffer, 1) : nullptr;
    const Argument named = NameBuffer(vm, operand, buffer, data.get(), !writes);
    event.address = named.address;
    event.count = named.count;
    event.type = named.type;
    Pending& pending = AddPending(vm, call, event);
    pending.data = data;
    if (!writes) pending.destination = buffer;
  }
  BeginCall(vm, std::move(event));
  // The machine moves the shared pointer at the return, which belongs to the same step.
  if (vm.self().status == Status::kInCall && (IsSharedAccess(op))) Return(vm, vm.current);
  return true;
}

void BeginInFile(Interpreter& vm, const sim::Access& access, const sim::StartClocks& past) {
  int file = 0;
  for (int index = 0; index < std::ssize(vm.program.files); ++index) {
    const auto known =
        vm.state.files.names.find(vm.program.variables[vm.program.files[index]].name);
    if (known != vm.state.files.names.end() &&
        (known->second.space == access.space || known->second.contents == access.space))
      file = index;
  }
  const bool by_name = sim::IsOfFileName(access.kind.role);
  if (!by_name || std::ranges::count(vm.program.calls, Op::kFileDelete, &CallSite::op) > 0) {
    vm.monitor.Began(access, past,
                     {.variable = vm.program.files[file], .tracking = Tracking::kFull});
  }
  if (access.kind.role == sim::Role::kFileResize) {
    ResizeFile(vm, file, vm.state.files.contents.at(access.space).size);
  }
  if (access.kind.role != sim::Role::kFileData) return;
  Pending& pending = *std::ranges::find_if(
      vm.pending, [&](const Pending& each) { return each.ComesFrom(access.place); });
  MoveFileData(vm, pending, access.bytes);
  pending.data.reset();
  pending.destination = {};
}

}  // namespace rmacheck::model
