// The symmetric heap, and pointers into other PEs' memory.
#include "recorder/shmem/call.h"
#include "recorder/shmem/steering.h"

namespace rmacheck::recorder {
namespace {

void AddBlock(ShmemCall& call, const Event& allocation) {
  TellOfShmemCreation(allocation);
  if (allocation.address == 0) return;
  const auto start = static_cast<Word>(allocation.address);
  call.pe.objects[start] = start + allocation.size;
  call.recording.blocks.Adopt(start, allocation.size, KnownBlocks::Owner::kAllocMem);
}

// Returns its size.
std::int64_t RemoveBlock(ShmemCall& call, Word start) {
  Pe& pe = call.pe;
  TellOfShmemCreation(call.event);
  const auto object = pe.objects.extract(start);
  if (!object) return 0;
  const Range block{start, object.mapped()};
  call.recording.blocks.Release(start);
  std::erase_if(pe.seen_words, [&](const SeenWord& word) { return block.Contains(word.address); });
  std::erase_if(pe.active_sets,
                [&](const auto& set) { return block.Contains(std::get<Word>(set.first)); });
  pe.pointers.erase(pe.pointers.lower_bound({start, 0}), pe.pointers.lower_bound({start + 1, 0}));
  return static_cast<std::int64_t>(block.size());
}

}  // namespace

// A shmem_realloc is a free and then an allocation.
void RecordHeapCall(ShmemCall& call) {
  Event& event = call.event;
  const auto old = call.Get<Word>(Argument::kObject);
  const std::int64_t bytes = call.BytesToAllocate();
  // With nothing to do, these are no barriers.
  if (old == 0 && bytes == 0) return call.Forward();
  Event allocation{.op = Op::kShmemMalloc,
                   .form = Form::kShmem,
                   .site = event.site,
                   .size = bytes < 0 ? INT64_MAX : bytes,
                   .unit = call.Get(Argument::kObjectStride)};
  if (old == 0) {
    event = allocation;
  } else {
    event.op = Op::kShmemFree;
    event.address = static_cast<std::int64_t>(old);
    // It is made even if it is not valid, as the other PEs are waiting.
    call.recording.blocks.PrepareFreeMem(old);
  }
  call.TakeEntryTime();
  call.Make();
  allocation.address = static_cast<std::int64_t>(call.invocation.result);
  if (old == 0) event.address = allocation.address;
  CompleteFetches(call, call.pe.default_context);
  if (old == 0) return AddBlock(call, allocation);
  call.Finish();
  const std::int64_t old_size = RemoveBlock(call, old);
  if (bytes == 0) return;
  if (allocation.address == 0) {
    allocation.address = static_cast<std::int64_t>(old);
    allocation.size = old_size;
  }
  call.Write(allocation);
  AddBlock(call, allocation);
}

void RecordPointer(ShmemCall& call) {
  const bool is_invalid = call.Has(Argument::kTeam) && call.Get(Argument::kTeam) == 0;
  const std::shared_ptr<const Team> team = is_invalid ? nullptr : call.FindTeam();
  call.Forward();
  const auto address = call.Get<Word>(Argument::kObject);
  const std::optional<Range> object = call.pe.ObjectAt(address);
  if (team == nullptr || !object || call.invocation.result == 0) return;
  Event& event = call.event;
  event.peer = call.PeIn(*team);
  if (event.peer == call.pe.number || !call.pe.pointers.emplace(object->begin, event.peer).second)
    return;
  event.offset = static_cast<std::int64_t>(object->begin);
  event.address = static_cast<std::int64_t>(call.invocation.result - (address - object->begin));
  event.size = static_cast<std::int64_t>(object->size());
  call.Write(event);
}

}  // namespace rmacheck::recorder
