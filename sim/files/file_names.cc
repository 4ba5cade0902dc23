#include "sim/files/file_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/step.h"
#include "sim/files/file_conflict.h"
#include "traces/site.h"

namespace rmacheck::sim {
namespace {

void GiveNewFile(State& state, FileName& name) {
  name.contents = state.next_space++;
  state.files.contents[name.contents] = {.contents = name.contents, .path = name.path};
}

void NoteChange(const Step& step, FileName& name) {
  if (step.state.has_accesses) return;
  name.changed = step.now();
  name.before_change = step.self.clock;
}

}  // namespace

std::string KeyOfName(const std::string& path, std::int64_t folder) {
  return folder == 0 ? path : fmt::format("{:x}//{}", folder, BaseName(path));
}

FileName& NameAt(State& state, const std::string& path, std::int64_t folder) {
  const auto [entry, fresh] = state.files.names.try_emplace(KeyOfName(path, folder));
  if (fresh) {
    entry->second = {.path = path, .space = state.next_space++};
    GiveNewFile(state, entry->second);
  }
  return entry->second;
}

File& OpenedFile(Step& step, FileName& name) {
  Files& files = step.state.files;
  const Event& event = step.event;
  if (event.inode != 0) {
    const auto [known, is_new] = files.by_inode.try_emplace(event.inode);
    // An inode is given out again as soon as its file is gone.
    if (is_new ||
        (event.Has(flag::kNewFile) && files.contents.at(known->second).path != name.path)) {
      if (files.contents.at(name.contents).inode != 0) GiveNewFile(step.state, name);
      files.contents.at(known->second = name.contents).inode = event.inode;
    }
    name.contents = known->second;
  }
  File& file = files.contents.at(name.contents);
  const std::int64_t size = CheckedRange(0, event.size).end;
  file.size = file.opens++ == 0 && size > 0 ? size : std::max(file.size, size);
  return file;
}

void TouchName(Step& step, const FileName& name, AccessKind kind, CompletionGroup completion,
               const Clock* gathered, CompletionGroup early_completion) {
  kind.writes = kind.role != Role::kFileOpen;
  Access access = step.NewAccess(kind, {0, 1}, completion);
  access.space = name.space;
  access.early_completion = early_completion;
  step.observer.Began(access, {.issue = step.self.clock, .opened = gathered}, step.self.holds);
}

std::uint16_t TraitsOfLook(const Step& step, const FileName& name, bool found) {
  const auto precedes = [&](const auto& entry) {
    return step.self.clock.Forces({entry.first, entry.second});
  };
  const bool is_certain = step.event.Has(flag::kCreate) ||
                          (found && (name.ensured.empty() || name.ensured.contains(step.rank()) ||
                                     std::ranges::any_of(name.ensured, precedes)));
  return is_certain ? 0 : trait::kNeedsCreation;
}

void NoteCreation(Step& step, FileName& name, bool has_created) {
  if (has_created && name.ensured.empty()) NoteChange(step, name);
  if (has_created || !name.ensured.empty()) name.ensured.try_emplace(step.rank(), step.self.tick);
}

void Unlink(Step& step, FileName& name) {
  Files& files = step.state.files;
  File& file = files.contents.at(name.contents);
  if (file.opens == 0) ReportStaleTail(step, file);
  file.output = {};
  const auto known = files.by_inode.find(file.inode);
  if (known != files.by_inode.end() && known->second == file.contents) files.by_inode.erase(known);
  GiveNewFile(step.state, name);
  name.ensured.clear();
  NoteChange(step, name);
}

std::array<ByteSet, 2> AroundKnownEnd(const File& file, const Clock& clock) {
  const std::int64_t known = !file.sized || clock.Forces(*file.sized) ? file.size : 0;
  return {ByteSet(0, known), ByteSet(known, std::max(known, kWholeFile))};
}

}  // namespace rmacheck::sim
