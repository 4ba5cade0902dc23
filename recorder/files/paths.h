// Which file a path or a descriptor means. A `folder` is a descriptor, or AT_FDCWD.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rmacheck::recorder {

struct FileStatus {
  std::int64_t inode = 0;  // as in an Event
  std::int64_t size = 0;
  bool is_regular = false;
};

// Nothing if there is no such file. With an empty name, it is that of the descriptor itself.
std::optional<FileStatus> StatusOf(int folder, const char* name);

struct NamedPath {
  std::string text;         // absolute, and without links
  std::int64_t folder = 0;  // as in an Event
};

// The file itself need not exist.
NamedPath Resolve(int folder, const char* name, bool follows_link);
std::string PathOf(int descriptor);

// Whether the path lies where the system and its libraries keep their files.
bool IsOfSystem(std::string_view path);

}  // namespace rmacheck::recorder
