// The notes of traces/notes.h, as rmacheck reads and writes them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "traces/notes.h"

namespace rmacheck {

// By its name.
bool IsNote(const std::filesystem::path& path);

std::filesystem::path NotePath(const std::filesystem::path& folder, std::string_view kind,
                               std::string_view subject = "");

// The text of each note of one kind, by its subject. Throws InputError.
std::map<std::string, std::string> ReadNotes(const std::filesystem::path& folder,
                                             std::string_view kind);

// It appears whole or not at all. Throws InputError.
void WriteNote(const std::filesystem::path& path, std::string_view text);

// All but the claim.
void RemoveNotes(const std::filesystem::path& folder);

}  // namespace rmacheck
