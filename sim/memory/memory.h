// Blocks of memory, who owns and borrows them, and the buffers in them (rules 23, 33 and 34).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/access.h"

namespace rmacheck::sim {

struct Process;
struct Step;

struct Block {
  std::int64_t size = 0;
  CallInstance allocated;  // its op says which function has to free it
  std::optional<CallInstance> freed;
};

// Where a rank sees part of a shared window.
struct Alias {
  std::int64_t end = 0;
  Space space = 0;
  std::int64_t shift = 0;  // from an address to an offset in the space
};

// A window that borrows a rank's memory. A dynamic one has an empty range.
struct Loan {
  ContextId window = kNoContext;
  Member member = 0;
  ByteRange range;
};

// A stack or static variable that the calls at one site are given.
struct Variable {
  ByteRange range;
  std::string name;
};

// Memory that a window has allocated, for any of its members.
struct Segment {
  ByteRange range;
  Handle window = kNullHandle;
  CallInstance created;
  std::optional<CallInstance> freed;
};

// One rank's memory.
struct Memory {
  using Blocks = std::map<std::int64_t, Block>;

  Blocks blocks;  // freed ones too, until their addresses are used again
  std::map<std::int64_t, Alias> aliases;
  std::vector<Loan> loans;
  std::multimap<SiteId, Variable> variables;
  std::vector<Segment> segments;  // if loads are recorded; those of the latest freed windows too
  std::map<std::int64_t, std::int64_t> blank;  // ends of what nothing wrote, by their beginnings

  // Null if the address lies in no known block.
  [[nodiscard]] const Blocks::value_type* BlockAt(std::int64_t address) const;
  // Turns the owner's addresses in `access.bytes` into a space and offsets in it.
  void Locate(Rank owner, Access& access) const;
};

Location Allocation(const Block& block);

// Family::kMemory.
void EnterMemoryCall(Step& step);

// The rank whose memory the current call frees. Throws std::invalid_argument.
Process& NamedOwner(Step& step);

void Allocate(Step& step, std::int64_t address, std::int64_t size);
// Frees the block that the current call names, or reports why it cannot.
void Free(Step& step);
// Frees the block at `address` on behalf of the current call, whichever function allocated it.
void Release(Step& step, std::int64_t address);

// Reports bytes that lie in a freed block or run off the end of theirs; false in the first case.
bool CheckBlock(Step& step, const ByteSet& bytes);
// The current call reads or writes a buffer until `completion group` completes.
void TouchBuffer(Step& step, ByteSet bytes, bool writes, CompletionGroup completion,
                 EpochOpening epoch = {}, Deliveries deliveries = {});

void ReportLeakedMemory(Step& step);

// Op::kLoad and Op::kStore (rule 22; MPI 4.1, "Semantics and Correctness").
void LoadOrStore(Step& step);

}  // namespace rmacheck::sim
