// These throw InputError, naming the file and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "launch/descriptor.h"

namespace rmacheck {

// Of a baseline, or a file of suppressions.
inline constexpr std::size_t kLargestList = 16 << 20;

// By its name.
bool IsModel(const std::filesystem::path& path);

// A pipe, a terminal, or a file that is open already, as /dev/stdout is. Writing adds to it.
bool IsStream(const std::filesystem::path& path);

// The absolute path without links, also where the last one leads to a file that is yet to be made.
std::filesystem::path Resolve(const std::filesystem::path& path);

std::string ReadWholeFile(const std::filesystem::path& path, std::size_t most_bytes);

void CreateFolder(const std::filesystem::path& path);

// It changes nothing.
void RequireWritable(const std::filesystem::path& path);

// A regular file appears whole or not at all. It replaces what is there, so call it only for a path
// in a ScratchFolder, or one that RequireReplaceable allows.
void WriteWholeFile(const std::filesystem::path& path, std::string_view contents,
                    bool owner_only = false);

// Holds the folder for as long as the result lives. If another rmacheck holds it and the user has
// not `chosen` it, `folder` becomes the first free one of FOLDER.2, FOLDER.3 and so on.
Descriptor ClaimOutput(std::string& folder, bool chosen);

// A new folder, named `prefix` and six random letters. It goes with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder(const std::filesystem::path& parent, const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // It stays after all.
  void Keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

}  // namespace rmacheck
