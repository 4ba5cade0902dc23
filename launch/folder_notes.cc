#include "launch/folder_notes.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "traces/binary/rank_list.h"
#include "traces/trace.h"

namespace rmacheck {

namespace fs = std::filesystem;

bool IsNote(const fs::path& path) { return path.extension() == kNoteSuffix; }

fs::path NotePath(const fs::path& folder, std::string_view kind, std::string_view subject) {
  return folder / std::string(kind).append(subject).append(kNoteSuffix);
}

std::map<std::string, std::string> ReadNotes(const fs::path& folder, std::string_view kind) {
  constexpr std::size_t kLongestNote = 1 << 16;
  std::map<std::string, std::string> notes;
  std::string text(kLongestNote, '\0');
  for (const fs::path& path : binary::ListEntries(folder)) {
    const std::string name = path.stem();
    std::error_code ignored;
    if (!IsNote(path) || !name.starts_with(kind) ||
        !fs::is_regular_file(fs::symlink_status(path, ignored)))
      continue;
    std::ifstream in(path, std::ios::binary);
    if (!in) continue;
    notes[name.substr(kind.size())] = text.substr(0, in.read(text.data(), kLongestNote).gcount());
  }
  return notes;
}

void WriteNote(const fs::path& path, std::string_view text) {
  const fs::path draft = path.parent_path() / ("draft-" + path.filename().string());
  std::ofstream out(draft, std::ios::binary);
  out << text;
  out.close();
  if (!out || std::rename(draft.c_str(), path.c_str()) != 0)
    throw InputError("cannot write " + path.string() + ": " + std::strerror(errno));
}

void RemoveNotes(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : binary::ListEntries(folder)) {
    if (IsNote(path) && path != NotePath(folder, kClaimNote)) fs::remove(path, ignored);
  }
}

}  // namespace rmacheck
