// Files. Their bytes are blocks of the director, and the machine says which a call reaches.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/model_state.h"
#include "traces/basic_type.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr Rank kFileArena = -4;
constexpr Handle kByte = *FindBasicType("byte");

}  // namespace

void World::ResizeFile(int file, std::int64_t size) {
  if (size < 0 || size > kLargestBlock) {
    Fail(Kind::kOutOfBounds, fmt::format("a file cannot have {} bytes", size),
         "a model's file holds up to 128 MiB");
  }
  Block& block = actors_.back().blocks[program().variables[program().files[file]].slot];
  Change(block);
  block.contents->Resize(size);
  block.size = static_cast<std::int32_t>(size);
}

bool World::UseFile(const CallSite& call) {
  const Op op = call.op;
  const Variable& file = program().variables[program().files[call.object]];
  const auto& live = state().ProcessOf(current_).handles.live;
  const auto object = live.find(FileHandle(call.object));
  const bool accesses = FamilyOf(op) == Family::kFileAccess;
  if (accesses && object != live.end()) {
    const auto [id, member] = object->second.membership;
    const bool by_shared_pointer = IsSharedAccess(op);
    if (by_shared_pointer || state().files.open.at(id).handles[member].atomic) {
      if (!TakeStep()) return false;
      Depend({.arena = kFileArena,
              .slot = call.object,
              .writes = by_shared_pointer || call.source.kind != Operand::Kind::kNone});
    }
  }
  if (op == Op::kFileOpen && object != live.end()) {
    Fail(Kind::kEpochMisuse, fmt::format("`{}` is open already", file.name),
         "a file is open when the ranks start; file_open is for after a file_close");
  }
  if (IsOrderedAccess(op)) symmetry().DissolveRanks(site());
  Event event = NewEvent(op, call.form);
  const auto argument = [&](std::size_t index) {
    const std::int64_t value = Plain(call.arguments[index]);
    if (value >= 0 && value <= kLargestBlock) return value;
    Fail(Kind::kOutOfBounds, fmt::format("{} is no place or size in a file", value),
         "a model's file holds up to 128 MiB");
  };
  event.object = FileHandle(call.object);
  if (op == Op::kFileOpen || op == Op::kFileDelete) {
    event.details = std::make_shared<Details>(Details{.text = file.name});
    event.object = op == Op::kFileOpen ? kCommWorld : kNullHandle;
    if (op == Op::kFileOpen) event.created = FileHandle(call.object);
    if (op == Op::kFileOpen) event.size = actors_.back().blocks[file.slot].size;
    if (op == Op::kFileDelete) ResizeFile(call.object, 0);
  } else if (op == Op::kFileSetAtomicity) {
    if (IsTrue(Get(call.arguments[0]))) event.flags |= flag::kAtomic;
  } else if (op == Op::kFileSetSize) {
    event.size = argument(0);
  } else if (!call.arguments.empty()) {
    event.offset = argument(0);
  }
  if (op == Op::kFileSetView) {
    if (argument(1) == 0 || argument(1) > argument(2)) {
      Fail(Kind::kTypeMismatch, "a view's block is empty, or longer than its stride",
           "give 0 < BLOCK <= STRIDE");
    }
    Event type = NewEvent(Op::kTypeContiguous);
    type.flags = flag::kHasSize;
    type.created = self().next_handle++;
    type.type = kByte;
    type.count = argument(1);
    type.size = argument(2);
    Call(type);
    Event commit = NewEvent(Op::kTypeCommit);
    commit.object = event.target_type = type.created;
    Call(commit);
    self().types.push_back(type.created);
    event.type = kByte;
    event.details = std::make_shared<Details>(Details{.text = "native"});
  }
  if (accesses) {
    const bool writes = call.source.kind != Operand::Kind::kNone;
    const Operand& operand = writes ? call.source : call.destination;
    const Span buffer = Resolve(operand);
    const Parcel data = writes ? ReadSource(operand, buffer, 1) : nullptr;
    const Argument named = NameBuffer(operand, buffer, data.get(), !writes);
    event.address = named.address;
    event.count = named.count;
    event.type = named.type;
    Pending& pending = AddPending(call, event);
    pending.data = data;
    if (!writes) pending.destination = buffer;
  }
  BeginCall(std::move(event));
  // The machine moves the shared pointer at the return, which belongs to the same step.
  if (self().status == Status::kInCall && (IsSharedAccess(op))) Return(current_);
  return true;
}

void World::BeginInFile(const sim::Access& access, const sim::Past& past) {
  int file = 0;
  for (int index = 0; index < std::ssize(program().files); ++index) {
    const auto known = state().files.by_path.find(program().variables[program().files[index]].name);
    if (known != state().files.by_path.end() &&
        (known->second.name == access.space || known->second.contents == access.space))
      file = index;
  }
  const bool by_name =
      access.manner.role == sim::Role::kFileOpen || access.manner.role == sim::Role::kFileDelete;
  if (!by_name || std::ranges::count(program().calls, Op::kFileDelete, &CallSite::op) > 0) {
    monitor_->Began(access, past, {.variable = program().files[file], .tracking = Tracking::kFull});
  }
  if (access.manner.role == sim::Role::kFileResize) {
    ResizeFile(file,
               state().files.by_path.at(program().variables[program().files[file]].name).size);
  }
  if (access.manner.role != sim::Role::kFileData) return;
  Pending& pending = *std::ranges::find_if(pending_, [&](const Pending& each) {
    return each.actor == access.place.rank && each.index == access.place.index;
  });
  MoveFileData(pending, access.bytes);
  pending.data.reset();
  pending.destination = {};
}

// A read stops at the end of the file.
void World::MoveFileData(const Pending& pending, const ByteSet& bytes) {
  const int file = pending.call->object;
  const Pointer start{director(), program().variables[program().files[file]].slot};
  if (pending.data && bytes.end() > BlockOf(start).size) ResizeFile(file, bytes.end());
  Span place{start};
  auto pieces = std::make_shared<std::vector<ByteRange>>();
  for (const ByteRange& block : bytes.Blocks(kLargestBlock).value_or(std::vector<ByteRange>())) {
    const std::int64_t end = std::min<std::int64_t>(block.end, BlockOf(start).size);
    if (block.begin >= end) break;
    pieces->push_back({block.begin, end});
    place.size += end - block.begin;
  }
  place.pieces = std::move(pieces);
  if (pending.data) return Write(place, *pending.data);
  Write(pending.destination, *Read(place));
}

}  // namespace rmacheck::model
