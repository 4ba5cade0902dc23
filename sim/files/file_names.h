// Files and the paths that name them (rules 32 and 41).
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sim/core/access.h"
#include "sim/files/stale_tail.h"
#include "sim/messages/contexts.h"
#include "sim/order/clock.h"

namespace rmacheck::sim {

struct State;
struct Step;

struct File {
  Space contents = 0;
  std::string path;  // its latest
  std::int64_t inode = 0;
  std::int64_t size = 0;
  // When the call that gave it that size was over. Empty if it had the size before the run.
  std::optional<Stamp> sized;
  std::int32_t opens = 0;
  Output output;
};

struct FileName {
  std::string path;
  Space space = 0;
  Space contents = 0;  // of the file that it names, or will
  std::optional<Rank> deleted_by;
  // The latest call that has created, renamed or deleted it, and what preceded that.
  Stamp changed;
  Clock before_change;
  // If the run has created it: by actor, the first call that leaves it existing in any schedule.
  std::map<Rank, Tick> ensured;
  ContextId latest_open = kNoContext;  // collective
  std::shared_ptr<const Group> openers;
};

// The same for all spellings of a path, where the trace has its folder.
std::string KeyOfName(const std::string& path, std::int64_t folder);
FileName& NameAt(State& state, const std::string& path, std::int64_t folder);
// The file that the current call opens by that name.
File& OpenedFile(Step& step, FileName& name);

void TouchName(Step& step, const FileName& name, AccessKind kind, CompletionGroup completion,
               const Clock* gathered = nullptr, CompletionGroup early_completion = kNoCompletion);
// trait::kNeedsCreation, if the current call might not have found the file.
std::uint16_t TraitsOfLook(const Step& step, const FileName& name, bool found);
// The current call would have created the file, had it not been there.
void NoteCreation(Step& step, FileName& name, bool has_created);
// It names no file from now on.
void Unlink(Step& step, FileName& name);

// The bytes that a query of the size stands for: those that the file is known to have by then, and
// the rest. Unless the latest change of size is known to be over, it races with the query anyway.
std::array<ByteSet, 2> AroundKnownEnd(const File& file, const Clock& clock);

}  // namespace rmacheck::sim
