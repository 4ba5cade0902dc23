// These throw InputError, naming the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rmacheck {

// By its name.
bool IsModel(const std::filesystem::path& path);

std::string ReadWholeFile(const std::filesystem::path& path, std::size_t most_bytes);

void CreateFolder(const std::filesystem::path& path);

// Makes sure that the file can be written, and removes what a regular file of that name holds.
void ClearForWriting(const std::filesystem::path& path);

// A regular file appears whole or not at all.
void WriteWholeFile(const std::filesystem::path& path, std::string_view contents,
                    bool owner_only = false);

}  // namespace rmacheck
